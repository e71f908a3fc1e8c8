package cmd

import (
	"context"
	"errors"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Module returns the cmd states and functions.
func Module() states.Module {
	define := func(name, doc string, create func() states.State) states.Definition {
		return states.Definition{
			Name: name, Doc: doc, New: create, Concurrent: true,
			Unsupported: []string{"root", "password"},
			Ignored:     []string{"use_vt", "python_shell", "output_encoding"},
		}
	}
	waiting := func() states.State { return &wait{} }
	return states.Module{
		States: []states.Definition{
			define("cmd.run", "Runs a shell command, on every run unless a guard or a requisite says otherwise.",
				func() states.State { return &run{} }),
			define("cmd.wait", "Runs a shell command when a watched state changed.", waiting),
			define("cmd.watch", "Another name for cmd.wait.", waiting),
			define("cmd.script", "Fetches a script and runs it.", func() states.State { return &script{} }),
			define("cmd.wait_script", "Runs a script when a watched state changed.", func() states.State { return &waitScript{} }),
		},
		Functions: functions(),
	}
}

// command is what the states share.
type command struct {
	settings
	Stateful      stateful `arg:"stateful" doc:"The command says whether it changed anything: changed=yes on its last line, or as JSON. A list with test_name names the command for previews."`
	IgnoreTimeout bool     `arg:"ignore_timeout" doc:"Count a timeout as success."`
}

// runner carries out a command of the given name.
type runner func(ctx context.Context, w *host.Writer, name string) (end ending, comment string, err error)

func (c *command) plan(env *states.Env, name string, start runner) states.Plan {
	do := func(name string) func(context.Context, *host.Writer) (states.Outcome, error) {
		return func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			end, comment, err := start(ctx, w, name)
			if err != nil {
				return states.Outcome{}, err
			}
			return c.outcome(end, comment)
		}
	}
	plan := states.Plan{Do: do(name), Motive: env.CommandMotive(), Private: c.LogLevel == "quiet"}
	if c.Stateful.testName != "" {
		plan.Rehearse = do(c.Stateful.testName)
	}
	return plan
}

func (c *command) outcome(end ending, comment string) (states.Outcome, error) {
	if end.timedOut && c.IgnoreTimeout {
		end.Code = 0
	}
	outcome := states.Outcome{Comment: comment, Changes: end.dict()}
	if c.Stateful.on {
		var err error
		if outcome, err = statefulOutcome(end); err != nil {
			return outcome, err
		}
	}
	if end.Code != 0 {
		return outcome, errors.New(outcome.Comment)
	}
	return outcome, nil
}

type run struct {
	Name string `arg:"name,required" doc:"The command."`
	command
	lineTemplate
}

func (s *run) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	rendered, err := s.render(ctx, env.Render, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	how := s.withShell(env.Render.Grains())
	plan := s.plan(env, s.Name, func(ctx context.Context, w *host.Writer, name string) (ending, string, error) {
		line := name
		if name == s.Name {
			line = rendered
		}
		end, err := how.runLine(ctx, w, line)
		return end, `Command "` + name + `" run`, err
	})
	if !s.Stateful.on {
		plan.Preview, plan.Changes = `Command "`+s.Name+`" would have been executed`, value.DictOf(value.Pair("cmd", value.Str(s.Name)))
	}
	return plan, nil
}

func (s *run) React(ctx context.Context, env *states.Env) (states.Plan, error) {
	return s.Plan(ctx, env)
}

type wait struct{ run }

func (*wait) Plan(context.Context, *states.Env) (states.Plan, error) { return states.Plan{}, nil }
