package yaml

import (
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// treeCache holds the syntax trees of small texts, which formulas load over and over.
// Trees are never changed once they are in it.
type treeCache struct {
	mu    sync.Mutex
	trees map[string]*yaml.Node
	bytes int
}

// A tree takes about twenty times the memory of its text.
const (
	maxCachedText  = 32 << 10
	maxCachedBytes = 192 << 10
)

var trees treeCache

func (c *treeCache) parse(text string) (*yaml.Node, error) {
	if len(text) > maxCachedText {
		return parse(text)
	}
	c.mu.Lock()
	root := c.trees[text]
	c.mu.Unlock()
	if root != nil {
		return root, nil
	}
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trees == nil || c.bytes > maxCachedBytes {
		c.trees, c.bytes = map[string]*yaml.Node{}, 0
	}
	c.trees[strings.Clone(text)] = root
	c.bytes += len(text) + 16 // even an empty text has a node
	return root, nil
}

// Forget frees the texts parsed so far, for a process that is about to rest.
func Forget() {
	trees.mu.Lock()
	defer trees.mu.Unlock()
	trees.trees, trees.bytes = nil, 0
}
