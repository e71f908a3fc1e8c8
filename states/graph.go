package states

import "github.com/brine/brine/render"

// Graph is a run's states, with their arguments decoded and their requisites resolved.
type Graph struct {
	Nodes []*Node
}

// Node is one state of a Graph.
type Node struct {
	Chunk *render.Chunk
	// Definition is nil for a function that brine lacks.
	Definition *Definition
	// State is nil when Fault is set.
	State State
	// Fault is why the declaration cannot run.
	Fault error
	// Resources is what the state manages.
	Resources []Resource
	// Requisites lists the states that this one depends on.
	Requisites []Edge
	// Dependents lists the same edges from their other end.
	Dependents []Edge
}

// Edge is a requisite, such as "watch", with the state at its other end.
type Edge struct {
	Kind string
	Node *Node
}

// Managed lists the names of the run's resources of one kind.
func (g *Graph) Managed(kind Kind) []string {
	var names []string
	for _, node := range g.Nodes {
		for _, resource := range node.Resources {
			if resource.Kind == kind {
				names = append(names, resource.Name)
			}
		}
	}
	return names
}
