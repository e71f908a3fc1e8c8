package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// scriptFile is the arguments that name a script.
type scriptFile struct {
	Source string      `arg:"source" doc:"The script: a salt:// or http(s):// URL, or a local path."`
	Args   value.Value `arg:"args" doc:"Its arguments, as shell text."`
	source.Templating
	Variables *value.Dict `arg:"**"`
}

func (f *scriptFile) load(ctx context.Context, env *states.Env, url string) (*source.File, error) {
	file, err := source.Find(env, url)
	if err != nil {
		return nil, err
	}
	return f.Render(ctx, env, file, f.Variables.Copy())
}

// arguments returns Args as shell text. A list's items stay whole.
func (f *scriptFile) arguments() string {
	if items, ok := value.AsItems(f.Args); ok {
		var list words
		_ = list.DecodeArg(value.NewList(items...))
		return shellquote.Join(list...)
	}
	if value.IsNone(f.Args) {
		return ""
	}
	return value.String(f.Args)
}

func (s *settings) runScript(ctx context.Context, w *host.Writer, file *source.File, arguments string) (ending, error) {
	content, err := file.Open(ctx)
	if err != nil {
		return ending{}, err
	}
	defer content.Close()
	address, _, _ := strings.Cut(file.URL, "?")
	program, err := kit.Hand(w, s.Runas, "script"+path.Ext(address), content)
	if err != nil {
		return ending{}, err
	}
	return s.runLine(ctx, w, shellquote.Join(program)+" "+arguments)
}

type script struct {
	Name string `arg:"name,required" doc:"The script if there is no source, and its arguments if there are no args."`
	scriptFile
	command
}

func (s *script) url() string {
	first, _, _ := strings.Cut(s.Name, " ")
	return cmp.Or(s.Source, first)
}

func (s *script) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	// A local script may be an earlier state's, so only running it can fail.
	file, loadErr := s.load(ctx, env, s.url())
	how := s.withShell(env.Render.Grains())
	plan := s.plan(env, s.Name, func(ctx context.Context, w *host.Writer, name string) (ending, string, error) {
		if loadErr != nil {
			return ending{}, "", loadErr
		}
		_, inName, _ := strings.Cut(name, " ")
		end, err := how.runScript(ctx, w, file, cmp.Or(s.arguments(), inName))
		return end, "Command '" + name + "' run", err
	})
	if !s.Stateful.on {
		plan.Preview = "Command '" + s.Name + "' would have been executed"
	}
	if _, absent := errors.AsType[*states.Missing](loadErr); absent || host.IsAbsent(loadErr) {
		plan.Do = func(context.Context, *host.Writer) (states.Outcome, error) {
			changes := ending{Output: host.Output{Code: 1}}.dict()
			changes.Set("cache_error", value.Bool(true))
			return states.Outcome{Changes: changes},
				fmt.Errorf("Unable to cache script %s from saltenv '%s'", source.Redact(s.url()), source.Saltenv(env))
		}
	}
	if loadErr != nil || !strings.HasPrefix(s.url(), "salt://") {
		return plan, nil //nolint:nilerr // Do reports it
	}
	var err error
	plan.Content, err = file.ID(ctx)
	return plan, err
}

func (s *script) React(ctx context.Context, env *states.Env) (states.Plan, error) {
	return s.Plan(ctx, env)
}

func (s *script) Produce(ctx context.Context, env *states.Env) ([]states.Product, error) {
	file, err := s.load(ctx, env, s.url())
	if err != nil {
		return nil, err
	}
	return []states.Product{{Path: s.url(), Open: func() (io.ReadCloser, error) { return file.Open(ctx) }}}, nil
}

type waitScript struct{ script }

func (*waitScript) Plan(context.Context, *states.Env) (states.Plan, error) { return states.Plan{}, nil }
