package yaml

// Forget frees the texts parsed so far, for a process that is about to rest.
func Forget() {
	trees.mu.Lock()
	defer trees.mu.Unlock()
	trees.trees, trees.bytes = nil, 0
}
