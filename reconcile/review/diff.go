package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/reconcile/inventory"
)

// Diff is what would happen to a fleet if a branch moved.
type Diff struct {
	// From and To are commits, or "" for the working tree.
	From string `json:"from"`
	To   string `json:"to"`
	// Nodes counts those that were compared, and Changed those in Groups.
	Nodes   int `json:"nodes"`
	Changed int `json:"changed"`
	// ThisMachine says that the repository lists no nodes, so this machine's grains were used.
	ThisMachine bool `json:"this_machine"`
	// Groups has the largest first.
	Groups []*Group `json:"groups"`
}

// Group is the nodes on which the same states change in the same way.
type Group struct {
	Nodes []string `json:"nodes"`
	// Faults say why the new revision does not render. These nodes would apply none of it.
	Faults []string `json:"faults,omitempty"`
	// Notes say what could not be compared.
	Notes   []string  `json:"notes,omitempty"`
	Changes []*Change `json:"changes"`
}

// Kind is what becomes of a state.
type Kind string

// The kinds of Change.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
	// Fails is for a state whose new declaration, source or template is broken.
	Fails Kind = "fails"
	// Restarts, Reloads and Runs are for a state that another's change sets off.
	Restarts Kind = "restarts"
	Reloads  Kind = "reloads"
	Runs     Kind = "runs"
)

// Change is what becomes of one state.
type Change struct {
	Kind     Kind   `json:"kind"`
	Function string `json:"function"`
	ID       string `json:"id"`
	Name     string `json:"name"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	// After lists the IDs of the states that set it off.
	After []string `json:"after,omitempty"`
	// Machine says that it depends on what a machine would answer, on chance or on the time.
	Machine bool `json:"depends_on_machine"`
	// Details holds the first few versions of the change. The nodes in Unlisted have yet others.
	Details  []*Detail `json:"details,omitempty"`
	Unlisted []string  `json:"unlisted,omitempty"`

	// text is one node's version.
	text string
}

// Detail is a change as some nodes have it: lines of arguments, then a unified
// diff of each file. The unchanged lines are those of the first node.
type Detail struct {
	Nodes []string `json:"nodes"`
	Text  string   `json:"text"`

	edits string
}

// maxDetails bounds the versions that are kept of a change that differs from node to node.
const maxDetails = 3

// Diff compares two revisions, either of which may be WorkTree, for every node of the scope.
func (r *Repository) Diff(ctx context.Context, from, to string, scope Scope) (*Diff, error) {
	before, err := r.revision(ctx, from, scope)
	if err != nil {
		return nil, err
	}
	after, err := r.revision(ctx, to, scope)
	if err != nil {
		return nil, err
	}
	after.origin = before.origin
	listed, err := listedIn(before, after)
	if err != nil {
		return nil, err
	}
	nodes, err := scope.choose(listed)
	if err != nil {
		return nil, err
	}
	d := &Diff{From: before.Commit, To: after.Commit, Nodes: len(nodes), ThisMachine: len(listed) == 0, Groups: []*Group{}}
	groups := map[string]*Group{}
	err = eachNode(ctx, nodes, func(node inventory.Node) *Group { return predict(ctx, before, after, node) },
		func(node inventory.Node, outcome *Group) {
			shape := outcome.shape()
			if shape == "" {
				return
			}
			if groups[shape] == nil {
				groups[shape], d.Groups = outcome, append(d.Groups, outcome)
			}
			groups[shape].admit(node.ID, outcome)
			d.Changed++
		})
	slices.SortStableFunc(d.Groups, func(a, b *Group) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return d, err
}

// listedIn returns the nodes of both revisions, each as the newer describes it:
// editing or deleting a node's file does nothing to the node.
func listedIn(before, after *revision) ([]inventory.Node, error) {
	nodes, err := inventory.Load(after.FS)
	known := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		known[node.ID] = true
	}
	older, _ := inventory.Load(before.FS) // the change may be what mends a file
	return append(nodes, slices.DeleteFunc(older, func(node inventory.Node) bool { return known[node.ID] })...), err
}

// shape is equal for outcomes that belong in one group, and empty if nothing happens.
func (g *Group) shape() string {
	var shape strings.Builder
	for _, line := range slices.Concat(g.Faults, g.Notes) {
		fmt.Fprintf(&shape, "%q\n", line)
	}
	for _, c := range g.Changes {
		fmt.Fprintf(&shape, "%s %q %t\n", c.key(), c.After, c.Machine)
	}
	return shape.String()
}

func (c *Change) key() string { return fmt.Sprintf("%s %s %q %q", c.Kind, c.Function, c.ID, c.Name) }

// admit adds a node whose outcome has the group's shape.
func (g *Group) admit(node string, outcome *Group) {
	g.Nodes = append(g.Nodes, node)
	for i, c := range g.Changes {
		text := outcome.Changes[i].text
		edits := editsOf(text)
		switch same := slices.IndexFunc(c.Details, func(d *Detail) bool { return d.edits == edits }); {
		case text == "":
		case same >= 0:
			c.Details[same].Nodes = append(c.Details[same].Nodes, node)
		case len(c.Details) < maxDetails:
			c.Details = append(c.Details, &Detail{Nodes: []string{node}, Text: text, edits: edits})
		default:
			c.Unlisted = append(c.Unlisted, node)
		}
	}
}

// editsOf drops a diff's unchanged lines and line numbers, which may differ between nodes that get the same edit.
func editsOf(text string) string {
	var edits strings.Builder
	for line := range strings.Lines(text) {
		if line[0] != ' ' && line[0] != '@' {
			edits.WriteString(line)
		}
	}
	return edits.String()
}
