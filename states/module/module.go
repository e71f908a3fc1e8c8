// Package module calls execution functions from a state.
package module

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Module returns the module states.
func Module() states.Module {
	waiting := func() states.State { return &wait{} }
	unsupported := []string{"returner"}
	return states.Module{States: []states.Definition{
		{
			Name: "module.run", Forwards: true, Unsupported: unsupported, New: func() states.State { return &run{} },
			Doc: "Calls functions. Write `module.function: [arguments]` for each; or give one as `name`, with its arguments beside it and `m_name` for its own `name`.",
		},
		{Name: "module.wait", Doc: "Calls functions when a watched state changed.", Forwards: true, Unsupported: unsupported, New: waiting},
		{Name: "module.watch", Doc: "Another name for module.wait.", Forwards: true, Unsupported: unsupported, New: waiting},
	}}
}

type run struct {
	Name  string      `arg:"name" doc:"The function, in the older form."`
	Runas string      `arg:"runas" doc:"The user to run the functions' commands as."`
	Rest  *value.Dict `arg:"**"`
}

type wait struct{ run }

func (*wait) Plan(context.Context, *states.Env) (states.Plan, error) { return states.Plan{}, nil }

func (s *run) React(ctx context.Context, env *states.Env) (states.Plan, error) {
	return s.Plan(ctx, env)
}

// keyed reports whether every argument names a function, which is the newer form.
func (s *run) keyed() bool {
	return s.Rest.Len() > 0 && !slices.ContainsFunc(s.Rest.Entries(), func(e value.Entry) bool {
		return !strings.Contains(value.String(e.Key), ".")
	})
}

// Calls lists the functions that the state calls.
func (s *run) Calls() []string {
	if !s.keyed() {
		return []string{s.Name}
	}
	var names []string
	for key := range s.Rest.All() {
		name, _, _ := strings.Cut(value.String(key), ":") // a suffix lets one function be named twice
		names = append(names, name)
	}
	return names
}

func (s *run) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	names := s.Calls()
	absent := slices.DeleteFunc(slices.Clone(names), env.Render.HasFunction)
	preview, call := "Module function "+s.Name+" is set to execute", s.callNamed
	switch {
	case len(absent) > 0 && s.keyed():
		return states.Plan{}, fmt.Errorf("Unavailable function: %s.", strings.Join(absent, ", "))
	case len(absent) > 0:
		return states.Plan{}, fmt.Errorf("Module function %s is not available", s.Name)
	case s.keyed():
		preview, call = "Function "+strings.Join(names, ", ")+" to be executed.", s.callKeyed
	}
	return states.Plan{Preview: preview, Motive: env.CommandMotive(), Do: func(ctx context.Context, _ *host.Writer) (states.Outcome, error) {
		return call(host.WithUser(ctx, s.Runas), env.Render)
	}}, nil
}

func (s *run) callNamed(ctx context.Context, renderer *render.Renderer) (states.Outcome, error) {
	given, err := s.namedArguments(renderer)
	if err != nil {
		return states.Outcome{}, err
	}
	answer, err := renderer.Call(ctx, s.Name, given)
	if missing, ok := errors.AsType[args.MissingError](err); ok {
		return states.Outcome{}, errors.New("The following arguments are missing: " + spelling(missing.Name))
	} else if err != nil {
		return states.Outcome{}, fmt.Errorf("Module function %s threw an exception. Exception: %w", s.Name, err)
	}
	outcome := states.Outcome{Comment: "Module function " + s.Name + " executed", Changes: value.DictOf(value.Pair("ret", answer))}
	if failed(answer) || reportsFailure(answer) {
		return outcome, errors.New(outcome.Comment)
	}
	return outcome, nil
}

// spelling is what the older form calls a function's argument, which may clash with the state's own.
func spelling(name string) string {
	if slices.Contains([]string{"name", "names", "fun", "state", "saltenv"}, name) {
		return "m_" + name
	}
	return name
}

// namedArguments picks those that the function takes, since Salt drops the others.
func (s *run) namedArguments(renderer *render.Renderer) (value.Args, error) {
	given := value.Args{Keywords: value.NewDict(s.Rest.Len())}
	function := renderer.Function(s.Name)
	for _, param := range function.Params() {
		for _, name := range append([]string{param.Name}, param.Aliases...) {
			if v := s.Rest.Get(spelling(name)); v != nil {
				given.Keywords.Set(name, v)
			}
		}
	}
	if more := s.Rest.Get("kwargs"); more != nil {
		dict, ok := more.(*value.Dict)
		if !ok {
			return given, errors.New("'kwargs' must be a dict.")
		}
		given.Keywords.Update(dict)
	}
	if more := s.Rest.Get("args"); more != nil && !given.Keywords.Has("args") {
		// Extra positional arguments follow the named ones, which must then be positional too.
		for _, param := range function.Params() {
			if v := given.Keywords.Delete(param.Name); v != nil {
				given.Positional = append(given.Positional, v)
			}
		}
		items, _ := value.AsItems(more)
		given.Positional = append(given.Positional, items...)
	}
	return given, nil
}

func (s *run) callKeyed(ctx context.Context, renderer *render.Renderer) (states.Outcome, error) {
	changes := value.NewDict(s.Rest.Len())
	var failures, successes []string
	for i, name := range s.Calls() {
		entry := s.Rest.Entries()[i]
		key := value.String(entry.Key)
		answer, err := renderer.Call(ctx, name, keyedArguments(entry.Value))
		switch {
		case err != nil:
			failures = append(failures, fmt.Sprintf("'%s' failed: %v", key, err))
		case answer == value.Bool(false):
			failures = append(failures, fmt.Sprintf("'%s': False", key))
		case failed(answer):
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", key, summary(answer, "(error message N/A)")))
		default:
			successes = append(successes, key+": "+summary(answer, "Success"))
			changes.Set(key, answer)
		}
	}
	outcome := states.Outcome{Comment: strings.Join(slices.Concat(failures, successes), ", "), Changes: changes}
	if len(failures) > 0 {
		return outcome, errors.New(outcome.Comment)
	}
	return outcome, nil
}

// keyedArguments takes each mapping of a list as keywords, and anything else as positional.
func keyedArguments(declared value.Value) value.Args {
	given := value.Args{Keywords: value.NewDict(0)}
	items, isList := value.AsItems(declared)
	if !isList && !value.IsNone(declared) {
		items = []value.Value{declared}
	}
	for _, item := range items {
		if dict, ok := item.(*value.Dict); ok {
			given.Keywords.Update(dict)
		} else {
			given.Positional = append(given.Positional, item)
		}
	}
	return given
}

func summary(answer value.Value, fallback string) string {
	dict, ok := answer.(*value.Dict)
	switch {
	case !ok:
		return value.String(answer)
	case dict.Has("comment"):
		return value.String(dict.Get("comment"))
	}
	return fallback
}

func failed(answer value.Value) bool {
	dict, _ := answer.(*value.Dict)
	return answer == value.Bool(false) || value.Truthy(dict.Get("retcode"))
}

// reportsFailure looks for `result: False` at any depth.
func reportsFailure(answer value.Value) bool {
	dict, _ := answer.(*value.Dict)
	if result, ok := dict.Get("result").(value.Bool); ok {
		return !bool(result)
	}
	return slices.ContainsFunc(dict.Entries(), func(e value.Entry) bool { return reportsFailure(e.Value) })
}
