package states

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
)

// Engine runs a Graph. It is the only thing that carries a plan out.
type Engine struct {
	Host   *host.Writer
	Render *render.Renderer
	// Preview plans every state and changes nothing.
	Preview bool
	// Mock makes a preview weigh requisites and ask guards, but plan nothing.
	Mock bool
	// Supervisor may be nil.
	Supervisor Supervisor
	// Held says which states may only plan, because they are paused. To its
	// dependents such a state is an unchanged success. It may be nil.
	Held func(*Node) bool
}

// Supervisor follows a run. Its methods are never called concurrently.
type Supervisor interface {
	// Owed reports whether a state must react although nothing that it
	// watches, listens to or has in onchanges changed in this run.
	Owed(*Node) bool
	// Changing comes just before a plan is carried out, with the planned
	// changes in the result. An error fails the state instead.
	Changing(*Result) error
	// Finished comes once for each result.
	Finished(*Result)
}

var errRecursive = errors.New("Recursive requisite found")

// run is the state of one Engine.Run.
type run struct {
	*Engine
	graph *Graph
	// stop ends the run between states. The states get ctx, which never ends.
	stop, ctx context.Context

	results  []*Result
	byNode   []*Result
	foreseen map[*Node]*Result // the previews that prereq asked for
	active   []bool
	halted   bool
	promised promises

	// turn is held by whichever goroutine runs engine or renderer code. A
	// parallel state lets go of it only while it waits.
	turn sync.Mutex
}

// Run converges the graph, and returns the results in the order in which the
// states began. When ctx ends, it finishes the current state and returns.
func (e *Engine) Run(ctx context.Context, graph *Graph) []*Result {
	return e.RunOnly(ctx, graph, graph.Nodes)
}

// RunOnly is Run for some of the graph's states, and those that they depend on.
func (e *Engine) RunOnly(ctx context.Context, graph *Graph, nodes []*Node) []*Result {
	count := len(graph.Nodes)
	r := &run{
		Engine: e, graph: graph, stop: ctx, ctx: context.WithoutCancel(ctx),
		results: make([]*Result, 0, count), byNode: make([]*Result, count), active: make([]bool, count),
		foreseen: map[*Node]*Result{},
	}
	e.Host.Expect(graph.Managed(KindPath))
	r.turn.Lock()
	defer r.turn.Unlock()
	for _, node := range nodes {
		r.visit(node)
	}
	for _, result := range r.results {
		r.await(result)
	}
	r.runListeners()
	return r.results
}

func (r *run) ended() bool { return r.halted || r.stop.Err() != nil }

// visit runs a state once, after its requisites.
func (r *run) visit(node *Node) {
	if r.byNode[node.index] != nil || r.ended() {
		return
	}
	r.begin(node, r.satisfy(node, true))
}

// begin gives a state its turn, unless it had one while its requisites ran.
func (r *run) begin(node *Node, found verdict) {
	if r.ended() || r.byNode[node.index] != nil {
		return
	}
	result := &Result{Node: node, Chunk: node.Chunk, Started: time.Now()}
	r.byNode[node.index] = result
	r.results = append(r.results, result)
	if found.skip(result) {
		r.finish(result)
		return
	}
	if !value.Truthy(node.Chunk.Args.Get("parallel")) || r.Preview {
		r.converge(result, found)
		r.finish(result)
		return
	}
	result.done = make(chan struct{})
	go func() { // takes over the turn
		defer r.turn.Unlock()
		defer close(result.done)
		r.converge(result, found)
		r.finish(result)
	}()
	r.turn.Lock()
}

// satisfy runs a state's requisites and weighs their results. whole is false
// for a prereq's look ahead, which must not wait for the state that asked.
func (r *run) satisfy(node *Node, whole bool) verdict {
	if err := lostRequisites(node); err != nil {
		return verdict{failure: err}
	}
	wasActive := r.active[node.index]
	r.active[node.index] = true
	defer func() { r.active[node.index] = wasActive }()
	for _, edge := range node.Requisites {
		target := edge.Node
		switch {
		case edge.Kind == Listen || edge.Kind == Prerequired && !whole:
		case edge.Kind == Prereq || !whole && r.awaitsAsker(target):
			r.foresee(target)
		case r.byNode[target.index] == nil && r.active[target.index]:
			return verdict{failure: errRecursive}
		default:
			r.visit(target)
		}
		if r.ended() {
			return verdict{}
		}
	}
	return r.weigh(node, whole)
}

// foresee previews a prereq's target, once.
func (r *run) foresee(node *Node) {
	if r.foreseen[node] != nil {
		return
	}
	result := &Result{Node: node, Chunk: node.Chunk, Status: Failed} // what a cycle of prereqs finds
	r.foreseen[node] = result
	ready := !slices.ContainsFunc(node.Requisites, r.outstanding)
	found := r.satisfy(node, false)
	if result.Status = Succeeded; found.skip(result) {
		// If its fate was already sealed, Salt reports it before the state that asked.
		if ready || errors.Is(found.failure, errRecursive) && !r.active[node.index] {
			r.begin(node, found)
		}
		return
	}
	if r.ended() || r.held(node) {
		return
	}
	r.attempt(result, attempt{preview: true})
	// Salt foresees a reaction only when the look ahead itself ran the watched state.
	if found.watched && !ready && !result.Guarded && !result.Changed() {
		result.Status = Pending
	}
}

// awaitsAsker reports whether a state is the target of a prereq that is still
// looking ahead. It cannot run yet, so the look ahead makes do with its preview.
func (r *run) awaitsAsker(node *Node) bool {
	return r.byNode[node.index] == nil && slices.ContainsFunc(node.Requisites, func(edge Edge) bool {
		return edge.Kind == Prerequired && r.active[edge.Node.index]
	})
}

// outstanding reports whether a look ahead has yet to learn of an edge's target.
func (r *run) outstanding(edge Edge) bool {
	switch edge.Kind {
	case Listen, Prerequired:
		return false
	case Prereq:
		return r.foreseen[edge.Node] == nil
	}
	return r.byNode[edge.Node.index] == nil
}

func (r *run) held(node *Node) bool { return r.Held != nil && r.Held(node) }

func (r *run) owed(node *Node) bool { return r.Supervisor != nil && r.Supervisor.Owed(node) }

// converge runs a state whose requisites allow it, and then its reaction.
func (r *run) converge(result *Result, found verdict) {
	result.Held = r.held(result.Node)
	result.Triggered, result.Reaction = found.watched || found.gated, found.gated
	try := attempt{preview: r.Preview || result.Held}
	r.retry(result, try)
	if found.watched && !result.Changed() && !result.Guarded && result.Node.State != nil {
		own := *result
		result.Reaction = result.Reaction || own.Status != Pending
		try.react, try.triggers = true, found.triggers
		if r.retry(result, try); own.Status == Pending && result.Status == Succeeded {
			*result = own
		}
	}
	if result.Status == Succeeded && result.Changed() && !try.preview {
		if err := r.reload(result.Chunk.Args); err != nil {
			result.fail(err)
		}
	}
}

// reload lets later templates and guards see what a state did to the grains or to the pillar's sources.
func (r *run) reload(given *value.Dict) error {
	if value.Truthy(given.Get("reload_grains")) {
		if err := r.Render.ReloadGrains(); err != nil {
			return fmt.Errorf("reload_grains: %w", err)
		}
	}
	if value.Truthy(given.Get("reload_pillar")) {
		if err := r.Render.ReloadPillar(r.ctx); err != nil {
			return fmt.Errorf("reload_pillar: %w", err)
		}
	}
	return nil
}

func (r *run) finish(result *Result) {
	result.Duration = time.Since(result.Started)
	if result.Status == Pending && result.Node != nil {
		r.promised.add(result.Node)
	}
	if result.Status == Failed && !r.Preview {
		failhard := result.Chunk.Args.Get("failhard")
		if failhard == nil {
			failhard = r.Render.Options().Get("failhard")
		}
		r.halted = r.halted || value.Truthy(failhard)
	}
	if r.Supervisor != nil {
		r.fingerprint(result)
		r.Supervisor.Finished(result)
	}
}

func (r *run) fingerprint(result *Result) {
	if result.Fingerprint.Definition == 0 && result.Node != nil {
		result.Fingerprint.Definition = DefinitionDigest(result.Node.Chunk)
	}
}

// await waits for a parallel state.
func (r *run) await(result *Result) {
	if result != nil && result.done != nil {
		r.yield(func() { <-result.done })
	}
}

// yield lets parallel states go on while wait blocks.
func (r *run) yield(wait func()) {
	r.turn.Unlock()
	defer r.turn.Lock()
	wait()
}

func lostRequisites(node *Node) error {
	var text strings.Builder
	kind := ""
	for _, ref := range node.Lost {
		if strings.HasPrefix(ref.Kind, Listen) {
			continue
		}
		if ref.Kind != kind {
			kind = ref.Kind
			fmt.Fprintf(&text, "%19s%s:\n", "", kind)
		}
		fmt.Fprintf(&text, "%23s%s: %s\n", "", ref.Module, ref.Target)
	}
	if text.Len() == 0 {
		return nil
	}
	return errors.New("The following requisites were not found:\n" + text.String())
}
