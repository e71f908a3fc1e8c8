package states

import (
	"fmt"
	"time"

	"github.com/brine/brine/render"
)

// runListeners gives each state that heard a change one reaction, after all the states.
func (r *run) runListeners() {
	r.halted = false // changes made before a failhard still need their reactions
	fired := map[*Node]bool{}
	var lost []Reference
	for _, pair := range r.graph.listens {
		switch {
		case r.ended():
			return
		case pair.target == nil || pair.listener == nil && r.heard(pair.target):
			lost = append(lost, pair.lost)
		case pair.listener != nil && !fired[pair.listener] && (r.heard(pair.target) || r.owed(pair.listener)):
			fired[pair.listener] = true
			r.runListener(pair.listener)
		}
	}
	for _, ref := range lost {
		result := r.report(nil, &render.Chunk{
			Module: "Listen_Error", Function: "Listen_Error", ID: "listen_" + ref.Target, Name: "listen_" + ref.Module,
		})
		result.fail(fmt.Errorf("Referenced state %s: %s does not exist", ref.Module, ref.Target))
		r.finish(result)
	}
}

func (r *run) heard(target *Node) bool {
	result := r.byNode[target.index]
	return result != nil && result.Changed() && result.Status != Failed && !result.Held
}

func (r *run) runListener(node *Node) {
	chunk := *node.Chunk
	chunk.ID, chunk.Function = "listener_"+chunk.ID, "mod_watch"
	result := r.report(node, &chunk)
	result.Held, result.Triggered, result.Reaction = r.held(node), true, true
	r.retry(result, attempt{preview: r.Preview || result.Held, react: true})
	r.finish(result)
}

func (r *run) report(node *Node, chunk *render.Chunk) *Result {
	result := &Result{Node: node, Chunk: chunk, Listener: true, Started: time.Now()}
	r.results = append(r.results, result)
	return result
}
