package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

type call struct {
	Cmd value.Value `arg:"cmd,required" doc:"The command, as text or as a list of words."`
	settings
	PythonShell bool `arg:"python_shell" doc:"Run the text through the shell, instead of splitting it into words."`
	lineTemplate
	Root     string      `arg:"root" doc:"Not supported."`
	RaiseErr bool        `arg:"raise_err" doc:"Make a failing command an error."`
	Others   *value.Dict `arg:"**"`
}

type lineTemplate struct {
	Template source.Engine `arg:"template" doc:"jinja renders the command first."`
}

func (t lineTemplate) render(ctx context.Context, renderer *render.Renderer, line string) (string, error) {
	if t.Template == "" {
		return line, nil
	}
	return renderer.Template(ctx, render.Template{Text: line, Name: "cmd"})
}

// of returns the settings for a function, which module.run may call as another user.
func (s settings) of(ctx context.Context, caller states.Caller) settings {
	s.Runas = cmp.Or(s.Runas, host.UserFrom(ctx))
	return s.withShell(caller.Render.Grains())
}

func (c *call) run(ctx context.Context, caller states.Caller) (ending, error) {
	if c.Root != "" {
		return ending{}, errors.New("brine does not support the argument 'root'")
	}
	how := c.of(ctx, caller)
	line := value.String(c.Cmd)
	if _, isList := value.AsItems(c.Cmd); isList {
		var argv words
		_ = argv.DecodeArg(c.Cmd)
		return how.runArgs(ctx, caller.Host, line, argv)
	}
	line, err := c.render(ctx, caller.Render, line)
	if err != nil {
		return ending{}, err
	}
	if c.PythonShell {
		return how.runLine(ctx, caller.Host, line)
	}
	argv, err := shellquote.Split(line)
	if err != nil {
		return ending{}, fmt.Errorf("the command cannot be split into words: %w", err)
	}
	return how.runArgs(ctx, caller.Host, line, argv)
}

type scriptCall struct {
	scriptFile
	settings
}

type codeCall struct {
	Lang string `arg:"lang,required" doc:"The interpreter."`
	Code string `arg:"code,required" doc:"The program's text."`
	settings
}

type programCall struct {
	Cmd string `arg:"cmd,required" doc:"The program."`
}

type programsCall struct {
	Cmds []string `arg:"cmds,required" doc:"The programs."`
}

func stdout(end ending) value.Value  { return value.Str(end.Stdout) }
func stderr(end ending) value.Value  { return value.Str(end.Stderr) }
func retcode(end ending) value.Value { return value.Int(end.Code) }
func whole(end ending) value.Value   { return end.dict() }

func commandFunction(name, doc string, defaults call, pick func(ending) value.Value) states.Function {
	return states.Func(name, doc, defaults, func(ctx context.Context, caller states.Caller, c *call) (value.Value, error) {
		if c.RedirectStderr == nil && (name == "cmd.run" || name == "cmd.shell") {
			c.RedirectStderr = new(true)
		}
		end, err := c.run(ctx, caller)
		if err == nil && c.RaiseErr && end.Code != 0 {
			err = errors.New(cmp.Or(end.Stdout, "the command failed"))
		}
		return pick(end), err
	})
}

func scriptFunction(name, doc string, pick func(ending) value.Value) states.Function {
	return states.Func(name, doc, scriptCall{}, func(ctx context.Context, caller states.Caller, c *scriptCall) (value.Value, error) {
		env := &states.Env{Host: caller.Host.Reader, Render: caller.Render, Chunk: &render.Chunk{Env: caller.Render.Env()}}
		file, err := c.load(ctx, env, c.Source)
		if err != nil {
			return nil, err
		}
		how := c.of(ctx, caller)
		end, err := how.runScript(ctx, caller.Host, file, c.arguments())
		return pick(end), err
	})
}

func codeFunction(name, doc string, pick func(ending) value.Value) states.Function {
	return states.Func(name, doc, codeCall{}, func(ctx context.Context, caller states.Caller, c *codeCall) (value.Value, error) {
		how := c.of(ctx, caller)
		program, err := kit.Hand(caller.Host, how.Runas, "code", strings.NewReader(c.Code))
		if err != nil {
			return nil, err
		}
		end, err := how.runArgs(ctx, caller.Host, c.Lang, []string{c.Lang, program})
		return pick(end), err
	})
}

func firstProgram(caller states.Caller, names ...string) value.Value {
	for _, name := range names {
		if path, found := caller.Host.LookPath(name); found {
			return value.Str(path)
		}
	}
	return value.None
}

func functions() []states.Function {
	return []states.Function{
		commandFunction("cmd.run", "Runs a command and returns its output.", call{}, stdout),
		commandFunction("cmd.shell", "Runs a line of shell and returns its output.", call{PythonShell: true}, stdout),
		commandFunction("cmd.run_stdout", "Runs a command and returns its standard output.", call{}, stdout),
		commandFunction("cmd.run_stderr", "Runs a command and returns its standard error.", call{}, stderr),
		commandFunction("cmd.retcode", "Runs a command and returns its exit status.", call{}, retcode),
		commandFunction("cmd.run_all", "Runs a command and returns its pid, retcode, stdout and stderr.", call{}, whole),
		commandFunction("cmd.run_bg", "Starts a command and returns its pid.", call{settings: settings{Background: true}},
			func(end ending) value.Value { return value.DictOf(value.Pair("pid", value.Int(end.PID))) }),
		scriptFunction("cmd.script", "Runs a script and returns its pid, retcode, stdout and stderr.", whole),
		scriptFunction("cmd.script_retcode", "Runs a script and returns its exit status.", retcode),
		codeFunction("cmd.exec_code", "Runs code with an interpreter and returns its standard output.", stdout),
		codeFunction("cmd.exec_code_all", "Runs code with an interpreter and returns its pid, retcode, stdout and stderr.", whole),
		states.Func("cmd.which", "Returns a program's path, or None.", programCall{},
			func(_ context.Context, caller states.Caller, c *programCall) (value.Value, error) {
				return firstProgram(caller, c.Cmd), nil
			}),
		states.Func("cmd.which_bin", "Returns the path of the first program that exists, or None.", programsCall{},
			func(_ context.Context, caller states.Caller, c *programsCall) (value.Value, error) {
				return firstProgram(caller, c.Cmds...), nil
			}),
		states.Func("cmd.has_exec", "Says whether a program exists.", programCall{},
			func(_ context.Context, caller states.Caller, c *programCall) (value.Value, error) {
				return value.Bool(firstProgram(caller, c.Cmd).Truth()), nil
			}),
		states.Func("cmd.shells", "Lists the shells in /etc/shells.", struct{}{}, listShells),
	}
}

func listShells(_ context.Context, caller states.Caller, _ *struct{}) (value.Value, error) {
	text, err := caller.Host.ReadFile("/etc/shells")
	shells := value.NewList()
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "/") {
			shells.Items = append(shells.Items, value.Str(strings.TrimSpace(line)))
		}
	}
	return shells, err
}
