// Package render turns snapshots and grains into a list of states. It never
// writes, and knows nothing of git.
package render

// Renderer is one node's view of a tree.
type Renderer struct{}
