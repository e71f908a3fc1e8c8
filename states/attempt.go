package states

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
)

// attempt says how to run a state once.
type attempt struct {
	preview bool
	// react plans the state's reaction instead of the state.
	react    bool
	triggers []*Node
}

type retryPolicy struct {
	Attempts, Interval, Splay int
	Until                     bool
}

// retrySetting reads one setting. As in Salt, one of the wrong type keeps its default.
func retrySetting[T value.Value](log *slog.Logger, settings *value.Dict, name string, fallback T) T {
	given, ok := settings.Get(name).(T)
	if ok {
		return given
	}
	if settings.Has(name) {
		log.Warn("a retry setting has the wrong type, so its default applies", "setting", name, "default", value.String(fallback))
	}
	return fallback
}

func (r *run) retryPolicy(declared value.Value) retryPolicy {
	settings, _ := declared.(*value.Dict)
	number := func(name string, fallback value.Int) int {
		return int(retrySetting(r.Render.Log(), settings, name, fallback))
	}
	return retryPolicy{
		Attempts: number("attempts", 2), Interval: number("interval", 30), Splay: number("splay", 0),
		Until: bool(retrySetting(r.Render.Log(), settings, "until", value.Bool(true))),
	}
}

// retry attempts a state as often as its retry argument asks.
func (r *run) retry(result *Result, try attempt) {
	declared := result.Node.Chunk.Args.Get("retry")
	if declared == nil {
		r.attempt(result, try)
		return
	}
	policy, history := r.retryPolicy(declared), ""
	for n := 1; ; n++ {
		r.attempt(result, try)
		if try.preview || (result.Status == Succeeded) == policy.Until || n >= policy.Attempts || !r.pause(policy) {
			break
		}
		history += fmt.Sprintf("Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n", n, result.Status, result.Comment)
	}
	result.Comment = history + result.Comment
	if try.preview {
		result.Comment += fmt.Sprintf(
			"  The state would be retried every %d seconds (with a splay of up to %d seconds) a maximum of %d times or until a result of %s is returned",
			policy.Interval, policy.Splay, policy.Attempts, value.String(value.Bool(policy.Until)))
	}
}

// pause waits between two attempts. It is false if the run was stopped meanwhile.
func (r *run) pause(policy retryPolicy) bool {
	seconds := policy.Interval + rand.IntN(max(policy.Splay, 0)+1)
	r.yield(func() {
		select {
		case <-time.After(time.Duration(seconds) * time.Second):
		case <-r.stop.Done():
		}
	})
	r.Host.Forget()
	return r.stop.Err() == nil
}

// attempt asks the guards, plans, and acts. It leaves the outcome in result.
func (r *run) attempt(result *Result, try attempt) {
	defer func() {
		if fault := recover(); fault != nil {
			result.fail(fmt.Errorf("brine failed inside this state, which is a bug: %v", fault))
		}
	}()
	node := result.Node
	result.Status, result.Comment, result.Changes, result.Guarded = Succeeded, "", nil, false
	if err := node.Check(r.Render); err != nil {
		result.fail(err)
		return
	}
	var err error
	result.Comment, result.Guarded, err = r.askGuards(node)
	if err == nil && !result.Guarded {
		err = r.planAndAct(result, try)
	}
	if missing, ok := errors.AsType[*Missing](err); ok && try.preview && r.promised.covers(node, missing.Resource) {
		result.Status, result.Acted, result.Comment = Pending, true, missing.Message+"\nAn earlier state may supply it."
		if !result.Changed() && !node.Definition.Edits { // Salt previews most edits with no changes
			result.Changes = value.DictOf(value.Pair("waits for", value.Str(string(missing.Kind)+" "+missing.Name)))
		}
	} else if err != nil {
		result.fail(err)
	}
	if !try.preview {
		r.askCheckCmd(result)
	}
}

func (r *run) planAndAct(result *Result, try attempt) error {
	env, state, err := r.prepare(result.Node)
	if err != nil {
		return err
	}
	if declared := env.Chunk.Args.Get("umask"); !value.IsNone(declared) && !args.Has(state, "umask") {
		var mask host.Mode
		if err := mask.DecodeArg(declared); err != nil {
			return fmt.Errorf("argument 'umask': %w", err)
		}
		defer r.Host.Umask(mask)()
	}
	if r.Mock {
		result.Comment = "Not called, mocked"
		return nil
	}
	planner := state.Plan
	if try.react {
		reactor, ok := state.(Reactor)
		if !ok {
			return notFound(result.Chunk)
		}
		env.Triggers, planner = try.triggers, reactor.React
	}
	plan, err := planner(r.ctx, env)
	result.Changes, result.Motive, result.Private, result.Incidental = plan.Changes, plan.Motive, plan.Private, plan.Incidental
	if err != nil {
		return err
	}
	if r.Supervisor != nil && !try.react {
		result.Fingerprint.Content, result.Parts = contentDigest(plan.Content), plan.Parts
	}
	result.Acted = result.Acted || plan.Do != nil
	if try.preview && !plan.Inert {
		return r.preview(result, plan)
	}
	return r.act(result, plan)
}

// prepare returns what a state plans with, once its slots are filled.
func (r *run) prepare(node *Node) (*Env, State, error) {
	chunk, state := node.Chunk, node.State
	if hasSlots(chunk.Args) {
		filled, err := r.fillSlots(chunk.Args)
		if err != nil {
			return nil, nil, err
		}
		copied := *chunk
		copied.Args, copied.Name = filled, value.String(filled.Get("name"))
		decoded := Node{Chunk: &copied, Definition: node.Definition}
		decoded.decode(filled)
		if err := decoded.Check(r.Render); err != nil {
			return nil, nil, err
		}
		chunk, state = &copied, decoded.State
		node.State, node.Resources = state, decoded.Resources
	}
	if saltenv, ok := value.AsString(chunk.Args.Get("saltenv")); ok {
		copied := *chunk
		copied.Env, chunk = saltenv, &copied
	}
	return &Env{Host: r.Host.Reader, Render: r.Render, Chunk: chunk, Node: node, Graph: r.graph, Stopping: r.stop.Done()}, state, nil
}

func (r *run) preview(result *Result, plan Plan) error {
	result.Comment = cmp.Or(plan.Preview, plan.Comment)
	if plan.Rehearse != nil {
		outcome, err := plan.Rehearse(r.ctx, r.Host)
		if result.adopt(outcome); result.Changed() {
			result.Status = Pending
		}
		return err
	}
	if plan.Do != nil {
		result.Status = Pending
	}
	return nil
}

func (r *run) act(result *Result, plan Plan) error {
	if result.Comment = plan.Comment; plan.Do == nil {
		return nil
	}
	if r.Supervisor != nil && !plan.Inert {
		r.fingerprint(result)
		if err := r.Supervisor.Changing(result); err != nil {
			result.Changes = nil
			return err
		}
	}
	var outcome Outcome
	var err error
	do := func() { outcome, err = plan.Do(r.ctx, r.Host) }
	if result.Node.Definition.Concurrent {
		r.yield(do)
	} else {
		do()
	}
	result.adopt(outcome)
	return err
}

func (r *Result) adopt(outcome Outcome) {
	r.Comment, r.Changes = outcome.Comment, outcome.Changes
	if outcome.Differed {
		r.Motive = Differs
	}
}
