package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/states"
)

// ErrRender means that a node's states do not compile.
var ErrRender = errors.New("the states do not render")

// Graph is a node's states, in the order of their declaration, and their requisites.
type Graph struct {
	Node   string   `json:"node"`
	States []Vertex `json:"states"`
	Edges  []Edge   `json:"edges"`
}

// Vertex is a state.
type Vertex struct {
	Function string `json:"function"`
	ID       string `json:"id"`
	Name     string `json:"name"`
	SLS      string `json:"sls"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// Edge leads from a state to one that names it as a requisite. Both are indexes of States.
type Edge struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Kind string `json:"kind"`
	// Reactive says that a change of From sets To off.
	Reactive bool `json:"reactive"`
}

// Graph returns the requisites of the scope's one node in the working tree.
func (r *Repository) Graph(ctx context.Context, scope Scope) (*Graph, error) {
	tree, err := r.revision(ctx, WorkTree, scope)
	if err != nil {
		return nil, err
	}
	listed, err := inventory.Load(tree.FS)
	if err != nil {
		return nil, err
	}
	nodes, err := scope.choose(listed)
	if err != nil {
		return nil, err
	}
	if len(nodes) > 1 {
		return nil, fmt.Errorf("%s/ has %d such nodes; name one, as in `brine graph %s`", inventory.Folder, len(nodes), nodes[0].ID)
	}
	h := tree.compile(ctx, nodes[0], present)
	if len(h.faults) > 0 {
		return nil, fmt.Errorf("%w: %w", ErrRender, h.faults[0])
	}
	return graphOf(nodes[0].ID, h.graph), nil
}

func graphOf(id string, graph *states.Graph) *Graph {
	g, index := &Graph{Node: id, States: []Vertex{}, Edges: []Edge{}}, map[*states.Node]int{}
	for i, node := range graph.Nodes {
		c := node.Chunk
		index[node], g.States = i, append(g.States, Vertex{c.FullFunction(), c.ID, c.Name, c.SLS, c.File, c.Line})
	}
	for i, node := range graph.Nodes {
		for _, edge := range node.Requisites {
			if edge.Kind != states.Prerequired { // it is a prereq, seen from the other end
				g.Edges = append(g.Edges, Edge{index[edge.Node], i, edge.Kind, edge.Reactive() || edge.Kind == states.Prereq})
			}
		}
	}
	g.Edges = slices.Compact(g.Edges)
	return g
}
