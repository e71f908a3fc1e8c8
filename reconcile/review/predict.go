package review

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// predict returns one node's outcome. Where templates ask the machine, it tries
// other answers too, and marks the changes that those alter.
func predict(ctx context.Context, from, to *revision, node inventory.Node) *Group {
	under := func(guess guess) *comparison {
		return compare(ctx, from.compile(ctx, node, guess), to.compile(ctx, node, guess))
	}
	first := under(present)
	if first.before.machine.questioned || first.after.machine.questioned {
		first.weigh(&under(absent).Group, true)
	}
	if len(first.Changes) > 0 && len(first.before.machine.invented)+len(first.after.machine.invented) > 0 {
		first.weigh(&under(numeric).Group, false)
	}
	outcome := first.Group // a copy, which keeps neither highstate alive
	return &outcome
}

// weigh marks the changes that another guess does not repeat. With adopt, it also takes those that only the other has.
func (g *Group) weigh(other *Group, adopt bool) {
	theirs := make(map[string]*Change, len(other.Changes))
	for _, c := range other.Changes {
		theirs[c.key()] = c
	}
	for _, c := range g.Changes {
		twin := theirs[c.key()]
		c.Machine = c.Machine || twin == nil || editsOf(twin.text) != editsOf(c.text)
		delete(theirs, c.key())
	}
	if !adopt {
		return
	}
	for _, c := range other.Changes {
		if theirs[c.key()] != nil {
			c.Machine, g.Changes = true, append(g.Changes, c)
		}
	}
	for _, line := range slices.Concat(g.Faults, other.Faults) {
		if !slices.Contains(g.Faults, line) || !slices.Contains(other.Faults, line) {
			g.Notes = append(g.Notes, "on some machines the new revision may not render: "+line)
		}
	}
	g.Faults = slices.DeleteFunc(g.Faults, func(line string) bool { return !slices.Contains(other.Faults, line) })
}

// comparison is a node's two highstates, and what differs between them.
type comparison struct {
	Group
	before, after *highstate
	// earlier pairs a new state with the old one that it continues, and kept holds those old ones.
	earlier map[*states.Node]*states.Node
	kept    map[*states.Node]bool
	// acting holds the new states that would change the machine.
	acting  map[*states.Node]bool
	changes map[*states.Node]*Change
}

func compare(ctx context.Context, before, after *highstate) *comparison {
	c := &comparison{before: before, after: after, acting: map[*states.Node]bool{}, changes: map[*states.Node]*Change{}}
	c.Changes = []*Change{}
	if c.noteFaults(); len(c.Faults) > 0 {
		return c
	}
	c.pair()
	for _, node := range after.graph.Nodes {
		c.compareState(ctx, node)
	}
	c.react()
	for _, node := range after.graph.Nodes {
		if change := c.changes[node]; change != nil {
			c.Changes = append(c.Changes, change)
		}
	}
	for _, node := range before.graph.Nodes {
		if !c.kept[node] {
			c.Changes = append(c.Changes, newChange(Removed, node.Chunk, ""))
		}
	}
	return c
}

func (c *comparison) noteFaults() {
	for _, failure := range c.after.faults {
		f := c.after.renderFault(failure)
		line := strings.TrimPrefix(f.Place().String()+": ", ": ") + f.Message
		switch {
		case errors.Is(failure, render.ErrNoMatch) && unassigned(c.before): // it had no states, and gets none
		case f.Severity == Fault:
			c.Faults = append(c.Faults, line)
		case c.before.revision.Commit == "" || c.before.revision.Commit != c.after.revision.Commit:
			c.Notes = append(c.Notes, line)
		}
	}
	if !unassigned(c.before) && slices.ContainsFunc(c.before.faults, func(failure *render.Error) bool { return !c.before.invented(failure) }) {
		c.Notes = append(c.Notes, "the old revision does not render, so the states of its broken files count as added")
	}
}

func unassigned(h *highstate) bool {
	return len(h.faults) == 1 && errors.Is(h.faults[0], render.ErrNoMatch)
}

// pair matches the old states with the new. A state stays the same one under
// another ID, and under another name unless that is the thing that it manages.
func (c *comparison) pair() {
	c.earlier = make(map[*states.Node]*states.Node, len(c.after.graph.Nodes))
	c.kept = make(map[*states.Node]bool, len(c.before.graph.Nodes))
	type identity [3]string
	for _, identify := range []func(*states.Node) identity{
		func(n *states.Node) identity { return identity{n.Chunk.Module, n.Chunk.ID, n.Chunk.Name} },
		func(n *states.Node) identity { return identity{n.Chunk.Module, n.Chunk.Function, n.Chunk.Name} },
		func(n *states.Node) identity {
			if len(n.Resources) > 0 {
				return identity{n.Chunk.Module, n.Chunk.ID, n.Chunk.Name}
			}
			return identity{n.Chunk.Module, n.Chunk.ID}
		},
	} {
		unpaired := map[identity][]*states.Node{}
		for _, node := range c.before.graph.Nodes {
			if !c.kept[node] {
				unpaired[identify(node)] = append(unpaired[identify(node)], node)
			}
		}
		for _, node := range c.after.graph.Nodes {
			if old := unpaired[identify(node)]; c.earlier[node] == nil && len(old) > 0 {
				c.earlier[node], c.kept[old[0]], unpaired[identify(node)] = old[0], true, old[1:]
			}
		}
	}
}

func newChange(kind Kind, c *render.Chunk, text string) *Change {
	return &Change{
		Kind: kind, Function: c.FullFunction(), ID: c.ID, Name: c.Name, File: c.File, Line: c.Line,
		Machine: strings.Contains(c.Name+editsOf(text), placeholderMark), text: text,
	}
}

// react follows the requisites from each state that acts to those that it sets off.
func (c *comparison) react() {
	queue := slices.DeleteFunc(slices.Clone(c.after.graph.Nodes), func(node *states.Node) bool { return !c.acting[node] })
	for ; len(queue) > 0; queue = queue[1:] {
		for _, edge := range queue[0].Dependents {
			if !edge.Reactive() && edge.Kind != states.Prereq {
				continue
			}
			node := edge.Node
			if c.changes[node] == nil {
				c.changes[node] = newChange(reaction(node), node.Chunk, "")
			}
			change := c.changes[node]
			if last := len(change.After) - 1; last < 0 || change.After[last] != queue[0].Chunk.ID {
				change.After = append(change.After, queue[0].Chunk.ID)
			}
			// A listener acts at the end of the run, when nothing watches it any more.
			if edge.Kind != states.Listen && change.Kind != Fails && !c.acting[node] {
				c.acting[node], queue = true, append(queue, node)
			}
		}
	}
}

func reaction(node *states.Node) Kind {
	switch c := node.Chunk; {
	case c.FullFunction() != "service.running" || gated(node) && !c.Args.Has(states.Watch) && !c.Args.Has(states.Listen):
		return Runs
	case value.Truthy(c.Args.Get("reload")):
		return Reloads
	}
	return Restarts
}
