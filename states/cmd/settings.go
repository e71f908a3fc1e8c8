// Package cmd runs the commands and scripts that a tree names, for states, guards and templates alike.
package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// settings are the arguments that say how a command runs.
type settings struct {
	Cwd            string     `arg:"cwd" doc:"The working directory. It defaults to the user's home."`
	Stdin          *string    `arg:"stdin" doc:"Text for standard input, in which \\n is a newline."`
	Runas          string     `arg:"runas" doc:"The user to run as, with that user's groups and login environment."`
	Group          string     `arg:"group" doc:"The group to run as."`
	Shell          string     `arg:"shell" doc:"The shell. It defaults to the grain of that name."`
	Env            variables  `arg:"env" doc:"Environment variables: a mapping, or a list of them."`
	CleanEnv       bool       `arg:"clean_env" doc:"Start with no variables but those of env."`
	PrependPath    string     `arg:"prepend_path" doc:"Folders to search before PATH."`
	Umask          *host.Mode `arg:"umask" doc:"The umask, in octal."`
	Timeout        float64    `arg:"timeout" doc:"Seconds after which the command and its children are ended. It defaults to an hour."`
	Background     bool       `arg:"bg" doc:"Start the command, and do not wait for it."`
	HideOutput     bool       `arg:"hide_output" doc:"Report no output."`
	LogLevel       string     `arg:"output_loglevel" doc:"quiet keeps the output out of logs and history."`
	RawNewlines    bool       `arg:"stdin_raw_newlines" doc:"Leave \\n in stdin as it is."`
	ResetLocale    *bool      `arg:"reset_system_locale" doc:"False keeps the locale instead of using C."`
	Rstrip         *bool      `arg:"rstrip" doc:"False keeps the white space that ends the output."`
	RedirectStderr *bool      `arg:"redirect_stderr" doc:"Mix standard error into standard output."`
	IgnoreCode     bool       `arg:"ignore_retcode" doc:"A failing command does not fail the call of a cmd function."`
	SuccessCodes   words      `arg:"success_retcodes" doc:"Further exit statuses that count as success."`
	SuccessStdout  words      `arg:"success_stdout" doc:"Texts that mean success when standard output holds one."`
	SuccessStderr  words      `arg:"success_stderr" doc:"Texts that mean success when standard error holds one."`
}

// variables holds NAME=value entries.
type variables []string

func (vs *variables) DecodeArg(v value.Value) error {
	for _, mapping := range value.Listed(v) {
		dict, ok := mapping.(*value.Dict)
		if !ok {
			return errors.New("must be a mapping, or a list of them")
		}
		for name, text := range dict.All() {
			if value.IsNone(text) {
				text = value.Str("")
			}
			*vs = append(*vs, value.String(name)+"="+value.String(text))
		}
	}
	return nil
}

// words is a list, or one text with commas.
type words []string

func (ws *words) DecodeArg(v value.Value) error {
	items, isList := value.AsItems(v)
	for _, item := range items {
		*ws = append(*ws, value.String(item))
	}
	if !isList {
		for word := range strings.SplitSeq(value.String(v), ",") {
			*ws = append(*ws, strings.TrimSpace(word))
		}
	}
	return nil
}

func (ws words) anyIn(text string) bool {
	return slices.ContainsFunc(ws, func(word string) bool { return strings.Contains(text, word) })
}

// ending is how a command ended, as Salt reports it.
type ending struct {
	host.Output
	timedOut, background bool
}

func (e ending) dict() *value.Dict {
	code := value.Value(value.Int(e.Code))
	if e.background {
		code = value.None
	}
	return value.DictOf(value.Pair("pid", value.Int(e.PID)), value.Pair("retcode", code),
		value.Pair("stdout", value.Str(e.Stdout)), value.Pair("stderr", value.Str(e.Stderr)))
}

// withShell returns the settings with the node's shell as the default.
func (s settings) withShell(facts *grains.Grains) settings {
	if s.Shell == "" {
		s.Shell, _ = value.AsString(facts.Get("shell"))
	}
	s.Shell = cmp.Or(s.Shell, "/bin/sh")
	return s
}

// runLine runs a line of shell.
func (s *settings) runLine(ctx context.Context, w *host.Writer, line string) (ending, error) {
	if words := s.plainWords(w.Reader, line); words != nil {
		// If the program cannot start, the shell is the one to say why, or to run it as a script.
		if end, err := s.runArgs(ctx, w, line, words); err == nil || end.PID != 0 {
			return end, err
		}
	}
	return s.runArgs(ctx, w, line, []string{s.Shell, "-c", line})
}

// runArgs runs a program. title is what a timeout's message calls it.
func (s *settings) runArgs(ctx context.Context, w *host.Writer, title string, argv []string) (ending, error) {
	command, err := s.command(ctx, w, argv)
	if err != nil {
		return ending{}, err
	}
	out, err := w.Run(ctx, command)
	if errors.Is(err, host.ErrTimeout) {
		seconds := cmp.Or(command.Timeout, host.DefaultTimeout).Seconds()
		return ending{timedOut: true, Output: host.Output{
			PID: out.PID, Code: 1, Stdout: fmt.Sprintf("%s : Timed out after %v seconds", title, seconds),
		}}, nil
	}
	if err != nil {
		return ending{Output: out}, fmt.Errorf("Unable to run command '%s': %w", title, err)
	}
	if s.Rstrip == nil || *s.Rstrip {
		out.Stdout, out.Stderr = strings.TrimRightFunc(out.Stdout, unicode.IsSpace), strings.TrimRightFunc(out.Stderr, unicode.IsSpace)
	}
	if slices.Contains(s.SuccessCodes, strconv.Itoa(out.Code)) || s.SuccessStdout.anyIn(out.Stdout) || s.SuccessStderr.anyIn(out.Stderr) {
		out.Code = 0
	}
	if out.Code != 0 && !s.IgnoreCode {
		states.NoteCommandFailed(ctx)
	}
	if s.HideOutput {
		out.Stdout, out.Stderr = "", ""
	}
	return ending{Output: out, background: s.Background}, nil
}

func (s *settings) command(ctx context.Context, w *host.Writer, argv []string) (host.Command, error) {
	command := host.Command{
		Args: argv, User: s.Runas, Group: s.Group, Umask: s.Umask, Background: s.Background, OwnLocale: true, CleanEnv: s.CleanEnv,
		MergeStderr: s.RedirectStderr != nil && *s.RedirectStderr, Timeout: time.Duration(s.Timeout * float64(time.Second)),
	}
	if _, found := w.LookPath(s.Shell); !found {
		return command, kit.Missing(states.KindProgram, s.Shell, "The shell %s is not available", s.Shell)
	}
	var err error
	if command.Dir, err = s.directory(w.Reader); err != nil {
		return command, err
	}
	if s.Stdin != nil && s.RawNewlines {
		command.Stdin = strings.NewReader(*s.Stdin)
	} else if s.Stdin != nil {
		command.Stdin = strings.NewReader(strings.ReplaceAll(*s.Stdin, `\n`, "\n"))
	}
	command.Env, err = s.environment(ctx, w)
	command.Env = append(command.Env, "PWD="+command.Dir)
	return command, err
}

func (s *settings) directory(machine *host.Reader) (string, error) {
	home, _ := machine.Getenv("HOME")
	if s.Runas != "" || home == "" {
		user, err := machine.User(cmp.Or(s.Runas, strconv.Itoa(machine.UID())))
		if user != nil {
			home = user.Home
		} else if s.Runas != "" {
			return "", cmp.Or(err, kit.Missing(states.KindUser, s.Runas, "User '%s' is not available", s.Runas))
		}
	}
	info, _ := machine.Stat(cmp.Or(s.Cwd, home))
	switch {
	case s.Cwd == "" && info.IsDir():
		return home, nil
	case s.Cwd == "":
		return "/", nil
	case !info.IsDir():
		return "", kit.Missing(states.KindPath, s.Cwd, `Desired working directory "%s" is not available`, s.Cwd)
	case !path.IsAbs(s.Cwd):
		return "", fmt.Errorf("Specified cwd '%s' either not absolute or does not exist", s.Cwd)
	}
	return s.Cwd, nil
}
