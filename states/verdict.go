package states

import (
	"errors"
	"slices"
	"strings"
)

// verdict is what a state's requisites say about running it.
type verdict struct {
	// failure is why it must fail, and idle why it need not run.
	failure error
	idle    string
	// withheld is the preview of a state whose prereq failed.
	withheld *Result
	// gated says that onchanges, onfail or prereq let it through.
	gated bool
	// watched says that it must react, to the triggers or to a debt.
	watched  bool
	triggers []*Node
}

// skip fills in the result of a state that is not to run.
func (v verdict) skip(result *Result) bool {
	switch {
	case v.withheld != nil:
		result.Status, result.Comment = v.withheld.Status, v.withheld.Comment
	case v.failure != nil:
		result.fail(v.failure)
	case v.idle != "":
		result.Comment = v.idle
	default:
		return false
	}
	result.Skipped = true
	return true
}

// tally counts how the targets of one kind of requisite ended.
type tally struct{ all, failed, pending, changed, ran int }

func (t *tally) add(target *Result) {
	t.all++
	switch {
	case target.Held:
		t.ran++
		return
	case target.Status == Failed:
		t.failed++
		return
	case target.Status == Pending:
		t.pending++
	}
	if target.Changed() {
		t.changed++
	}
	if !target.Skipped {
		t.ran++
	}
}

// unwell counts what onfail takes for a failure. In a preview, a pending state might be one.
func (t tally) unwell() int { return t.failed + t.pending }

// tallies holds a tally for each of edgeKinds.
type tallies [12]tally

func (t *tallies) of(kind string) *tally { return &t[slices.Index(edgeKinds, kind)] }

func (t *tallies) blocked() bool {
	for _, kind := range []string{Require, Watch, Prereq, OnChanges, Prerequired} {
		if t.of(kind).failed > 0 {
			return true
		}
	}
	requireAny, watchAny, onChangesAny := t.of(RequireAny), t.of(WatchAny), t.of(OnChangesAny)
	return requireAny.failed > 0 && requireAny.ran == 0 ||
		watchAny.failed > 0 && watchAny.ran == 0 ||
		onChangesAny.failed > 0 && onChangesAny.changed == 0
}

func (t *tallies) awaitsFailure() bool {
	one, some, every := t.of(OnFail), t.of(OnFailAny), t.of(OnFailAll)
	return one.all > 0 && one.unwell() == 0 || some.all > 0 && some.unwell() == 0 || every.unwell() < every.all
}

func (r *run) targetResult(edge Edge) *Result {
	result := r.byNode[edge.Node.index]
	if edge.Kind == Prereq || result == nil {
		return r.foreseen[edge.Node]
	}
	r.await(result)
	return result
}

func (r *run) weigh(node *Node, whole bool) verdict {
	var v verdict
	if len(node.Requisites) == 0 {
		return v
	}
	var t tallies
	var failed []*Node
	for _, edge := range node.Requisites {
		if edge.Kind == Listen || edge.Kind == Prerequired && !whole {
			continue
		}
		target := r.targetResult(edge)
		t.of(edge.Kind).add(target)
		if target.Status == Failed {
			failed = append(failed, edge.Node)
		} else if (edge.Kind == Watch || edge.Kind == WatchAny) && target.Changed() && !target.Held {
			v.triggers = append(v.triggers, edge.Node)
		}
	}
	if t.blocked() {
		if foreseen := r.foreseen[node]; whole && foreseen != nil && t.of(Prerequired).failed > 0 {
			return verdict{withheld: foreseen}
		}
		return verdict{failure: requisiteFailure(failed)}
	}
	owed := r.owed(node)
	onChanges := t.of(OnChanges).all+t.of(OnChangesAny).all > 0
	changed := onChanges && (owed || t.of(OnChanges).changed+t.of(OnChangesAny).changed > 0)
	v.watched = len(v.triggers) > 0 || owed && t.of(Watch).all+t.of(WatchAny).all > 0
	v.gated = onChanges || t.of(Prereq).all+t.of(OnFail).all+t.of(OnFailAny).all+t.of(OnFailAll).all > 0
	switch prereq := t.of(Prereq); {
	case prereq.all > 0 && prereq.pending == 0:
		v.idle = "No changes detected"
	case t.awaitsFailure() && (!changed || !v.watched):
		v.idle = "State was not run because onfail req did not change"
	case onChanges && !changed:
		v.idle = "State was not run because none of the onchanges reqs changed"
	}
	return v
}

func requisiteFailure(failed []*Node) error {
	names := make([]string, 0, len(failed))
	seen := map[string]bool{}
	for _, node := range failed {
		if name := node.Chunk.SLS + "." + node.Chunk.ID; !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return errors.New("One or more requisite failed: " + strings.Join(names, ", "))
}
