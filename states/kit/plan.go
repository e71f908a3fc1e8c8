// Package kit holds what state modules share: editing a text file by lines,
// building plans and changes, and checking arguments.
package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Action changes the machine.
type Action func(ctx context.Context, w *host.Writer) error

// Settled is the plan of a state with nothing to do.
func Settled(format string, a ...any) states.Plan {
	return states.Plan{Comment: fmt.Sprintf(format, a...)}
}

// Act is the plan of a state whose outcome is known beforehand.
func Act(preview, done string, changes *value.Dict, action Action) states.Plan {
	return states.Plan{Preview: preview, Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if err := action(ctx, w); err != nil {
			return states.Outcome{}, err
		}
		return states.Outcome{Comment: done, Changes: changes}, nil
	}}
}

// Foretell is Act for a state whose preview shows its changes too.
func Foretell(preview, done string, changes *value.Dict, action Action) states.Plan {
	plan := Act(preview, done, changes, action)
	plan.Changes = changes
	return plan
}

// OnTrust is the plan of a state that lacks something. Like Salt's, its preview
// takes it that the thing will be there, so only a real run fails.
func OnTrust(preview string, lack error) states.Plan {
	return Act(preview, "", nil, func(context.Context, *host.Writer) error { return lack })
}

// LacksUser reports whether err is that of a user who does not exist.
func LacksUser(err error) bool {
	missing, ok := errors.AsType[*states.Missing](err)
	return ok && missing.Kind == states.KindUser
}

// Run is the Action of running one program, which must succeed.
func Run(argv ...string) Action { return Do(host.Argv(argv...)) }

// Do is Run for any command. Its error is the program's own complaint, which is what Salt reports.
func Do(command host.Command) Action {
	return func(ctx context.Context, w *host.Writer) error {
		out, err := w.Run(ctx, command)
		if err != nil || out.Code == 0 {
			return err
		}
		return errors.New(cmp.Or(strings.TrimSpace(out.Stderr), fmt.Sprintf("%s exited with status %d", command.Args[0], out.Code)))
	}
}

// RunIfInstalled is Run for a program that not every machine has or needs.
func RunIfInstalled(argv ...string) Action {
	return func(ctx context.Context, w *host.Writer) error {
		if _, ok := w.LookPath(argv[0]); !ok {
			return nil
		}
		return Run(argv...)(ctx, w)
	}
}

// Steps is the Action of doing several in turn, up to the first that fails.
func Steps(actions ...Action) Action {
	return func(ctx context.Context, w *host.Writer) error {
		for _, action := range actions {
			if err := action(ctx, w); err != nil {
				return err
			}
		}
		return nil
	}
}

// Or puts a summary in front of the action's error.
func (a Action) Or(format string, args ...any) Action {
	return func(ctx context.Context, w *host.Writer) error {
		if err := a(ctx, w); err != nil {
			return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
		}
		return nil
	}
}

// Apply converges state at once, for an execution function that does a state's work.
func Apply(ctx context.Context, c states.Caller, state states.State) (outcome states.Outcome, acted bool, err error) {
	if validator, ok := state.(states.Validator); ok {
		if err := validator.Validate(); err != nil {
			return outcome, false, err
		}
	}
	plan, err := state.Plan(ctx, &states.Env{Host: c.Host.Reader, Render: c.Render})
	if err != nil || plan.Do == nil {
		return states.Outcome{Comment: plan.Comment}, false, err
	}
	outcome, err = plan.Do(ctx, c.Host)
	return outcome, true, err
}

// Ensure is Apply for a function that returns True when it succeeds.
func Ensure(ctx context.Context, c states.Caller, state states.State) (value.Value, error) {
	_, _, err := Apply(ctx, c, state)
	return value.Bool(err == nil), err
}

// Ensuring returns a function that takes a state's own arguments, and does its work.
func Ensuring[A any, S interface {
	*A
	states.State
}](name, doc string, defaults A) states.Function {
	return states.Func(name, doc, defaults, func(ctx context.Context, c states.Caller, a *A) (value.Value, error) {
		return Ensure(ctx, c, S(a))
	})
}

// Change is a mapping of one key.
func Change(key string, v value.Value) *value.Dict { return value.DictOf(value.Pair(key, v)) }

// Texts is a mapping of text, from keys and values in turn.
func Texts(pairs ...string) *value.Dict {
	dict := value.NewDict(len(pairs) / 2)
	for i := 0; i+1 < len(pairs); i += 2 {
		dict.Set(pairs[i], value.Str(pairs[i+1]))
	}
	return dict
}

// Child returns the mapping under key, adding an empty one if there is none.
func Child(parent *value.Dict, key string) *value.Dict {
	child, ok := parent.Get(key).(*value.Dict)
	if !ok {
		child = value.NewDict(1)
		parent.Set(key, child)
	}
	return child
}

// Path lists one path, for Manages.
func Path(path string) []states.Resource {
	return []states.Resource{{Kind: states.KindPath, Name: path}}
}
