package states

import (
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

// The kinds of Edge.
const (
	Require      = "require"
	RequireAny   = "require_any"
	Watch        = "watch"
	WatchAny     = "watch_any"
	Prereq       = "prereq"
	OnFail       = "onfail"
	OnFailAny    = "onfail_any"
	OnFailAll    = "onfail_all"
	OnChanges    = "onchanges"
	OnChangesAny = "onchanges_any"
	// Prerequired is Prereq seen from its target.
	Prerequired = "prerequired"
	Listen      = "listen"
)

// edgeKinds is in the order in which a state's requisites run.
var edgeKinds = []string{
	Require, RequireAny, Watch, WatchAny, Prereq, OnFail, OnFailAny, OnFailAll, OnChanges, OnChangesAny, Prerequired, Listen,
}

// Graph is a run's states, with their arguments decoded and their requisites resolved.
type Graph struct {
	Nodes    []*Node
	registry *Registry
	// listens pairs each listener with what it hears, in the order declared.
	listens []listening
}

// Node is one state of a Graph.
type Node struct {
	Chunk *render.Chunk
	// Definition is nil for a function that brine lacks.
	Definition *Definition
	// State is nil when Fault is set, and while an argument waits for a slot.
	State State
	// Fault is why the declaration cannot run.
	Fault error
	// Unknown lists the arguments that the function does not have.
	Unknown []string
	// Resources is what the state manages.
	Resources []Resource
	// Requisites lists the states that this one depends on.
	Requisites []Edge
	// Dependents lists the same edges from their other end.
	Dependents []Edge
	// Lost lists the requisites that name no state.
	Lost []Reference

	index int
}

// Edge is a requisite, with the state at its other end. A watch by a state
// that cannot react is a Require.
type Edge struct {
	Kind string
	Node *Node
}

// Reactive reports whether a change of the edge's target sets its dependent off.
func (e Edge) Reactive() bool {
	switch e.Kind {
	case Watch, WatchAny, OnChanges, OnChangesAny, Listen:
		return true
	}
	return false
}

// Reference is a requisite as written, such as {watch file /etc/motd}.
type Reference struct{ Kind, Module, Target string }

type listening struct {
	listener, target *Node
	// lost is the end that names no state.
	lost Reference
}

// Graph decodes chunks and resolves their requisites. Faults stay with their
// nodes, since each fails only that state and its dependents.
func (r *Registry) Graph(chunks []*render.Chunk) *Graph {
	g := &Graph{Nodes: make([]*Node, 0, len(chunks)), registry: r}
	nodes := make([]Node, len(chunks))
	for i, chunk := range chunks {
		node := &nodes[i]
		node.Chunk, node.Definition, node.index = chunk, r.Definition(chunk.FullFunction()), i
		if node.Definition == nil || !hasSlots(chunk.Args) {
			node.decode(chunk.Args)
		}
		g.Nodes = append(g.Nodes, node)
	}
	index := newNodeIndex(g.Nodes)
	for _, node := range g.Nodes {
		g.link(node, index)
	}
	return g
}

func (g *Graph) link(node *Node, index *nodeIndex) {
	for _, ref := range references(node) {
		targets := index.find(ref)
		if len(targets) == 0 {
			node.Lost = append(node.Lost, ref)
		}
		switch ref.Kind {
		case Listen, listenIn:
			g.linkListeners(node, ref, targets)
		default:
			for _, target := range targets {
				connect(node, ref.Kind, target)
			}
		}
	}
}

const listenIn = "listen_in"

// referenceKinds adds the one _in form that the compiler leaves as it is written.
var referenceKinds = append(slices.Clip(edgeKinds), listenIn)

func (g *Graph) linkListeners(node *Node, ref Reference, others []*Node) {
	if len(others) == 0 && ref.Module != "id" {
		others = []*Node{nil}
	}
	for _, other := range others {
		pair := listening{listener: node, target: other, lost: ref}
		if ref.Kind == listenIn {
			pair.listener, pair.target = other, node
		}
		if other != nil {
			connect(pair.listener, Listen, pair.target)
		}
		g.listens = append(g.listens, pair)
	}
}

func connect(node *Node, kind string, target *Node) {
	node.Requisites = append(node.Requisites, Edge{kind, target})
	target.Dependents = append(target.Dependents, Edge{kind, node})
}

// references lists a state's requisites in the order in which they run.
func references(node *Node) []Reference {
	var refs []Reference
	for _, arg := range node.Chunk.Args.Entries() {
		kind, _ := value.AsString(arg.Key)
		items, isList := value.AsItems(arg.Value)
		if !isList || !slices.Contains(referenceKinds, kind) {
			continue
		}
		for _, item := range items {
			ref := Reference{Kind: kind, Module: "id"}
			if dict, ok := item.(*value.Dict); ok && dict.Len() > 0 {
				first := dict.Entries()[0]
				ref.Module, _, _ = strings.Cut(value.String(first.Key), ".")
				item = first.Value
			}
			ref.Target = value.String(item)
			refs = append(refs, ref)
		}
	}
	byKind := func(a, b Reference) int {
		return slices.Index(referenceKinds, a.Kind) - slices.Index(referenceKinds, b.Kind)
	}
	slices.SortStableFunc(refs, byKind)
	if len(refs) > 0 && !node.reacts() {
		for i, ref := range refs {
			refs[i].Kind = strings.Replace(ref.Kind, Watch, Require, 1)
		}
		slices.SortStableFunc(refs, byKind)
	}
	return refs
}

func (n *Node) reacts() bool {
	state := n.State
	if state == nil && n.Definition != nil {
		state = n.Definition.New()
	}
	_, ok := state.(Reactor)
	return ok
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

// nodeIndex finds a requisite's targets without a scan, unless it is a glob.
type nodeIndex struct {
	all           []*Node
	byName, bySLS map[string][]*Node
	globbed       map[Reference][]*Node
}

func newNodeIndex(nodes []*Node) *nodeIndex {
	index := &nodeIndex{
		all: nodes, byName: make(map[string][]*Node, len(nodes)), bySLS: map[string][]*Node{}, globbed: map[Reference][]*Node{},
	}
	add := func(table map[string][]*Node, key string, node *Node) {
		if listed := table[key]; len(listed) == 0 || listed[len(listed)-1] != node {
			table[key] = append(listed, node)
		}
	}
	for _, node := range nodes {
		add(index.byName, node.Chunk.ID, node)
		add(index.byName, node.Chunk.Name, node)
		add(index.bySLS, node.Chunk.SLS, node)
		for _, sls := range node.Chunk.IncludedFrom {
			add(index.bySLS, sls, node)
		}
	}
	return index
}

func (x *nodeIndex) find(ref Reference) []*Node {
	if ref.Kind == Listen || ref.Kind == listenIn { // Salt gives these neither globs nor files
		return slices.DeleteFunc(slices.Clone(x.byName[ref.Target]), func(n *Node) bool { return !ref.takes(n.Chunk.Module) })
	}
	if !strings.ContainsAny(ref.Target, "*?[") {
		if ref.Module == "sls" {
			return x.bySLS[ref.Target]
		}
		return ref.filter(x.byName[ref.Target])
	}
	ref.Kind = ""
	found, ok := x.globbed[ref]
	if !ok {
		found = ref.filter(x.all)
		x.globbed[ref] = found
	}
	return found
}

func (ref Reference) takes(module string) bool { return ref.Module == "id" || ref.Module == module }

func (ref Reference) filter(nodes []*Node) []*Node {
	matches := func(text string) bool { return text == ref.Target || regex.Glob(ref.Target, text) }
	var found []*Node
	for _, node := range nodes {
		c := node.Chunk
		if ref.Module == "sls" && matches(c.SLS) ||
			ref.takes(c.Module) && (matches(c.Name) || matches(c.ID)) {
			found = append(found, node)
		}
	}
	return found
}
