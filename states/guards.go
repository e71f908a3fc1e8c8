package states

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

// guardSettings are the arguments of a state that its guards run with.
var guardSettings = []string{"cwd", "root", "runas", "env", "prepend_path", "umask", "timeout", "success_retcodes", "shell"}

func hasGuards(given *value.Dict) bool {
	return given.Has("onlyif") || given.Has("unless") || given.Has("creates")
}

// Creates lists the paths of the state's creates guard.
func (n *Node) Creates() (paths []string) {
	for _, path := range listOf(n.Chunk.Args.Get("creates")) {
		paths = append(paths, value.String(path))
	}
	return paths
}

// askGuards reports whether a guard finds nothing to do. All kinds are asked, as in Salt.
func (r *run) askGuards(node *Node) (comment string, idle bool, err error) {
	given := node.Chunk.Args
	var answers []string
	for _, kind := range []string{"onlyif", "unless"} {
		conditions := listOf(given.Get(kind))
		if len(conditions) == 0 {
			continue
		}
		holds, err := r.allHold(conditions, given)
		if err != nil {
			return "", false, fmt.Errorf("%s could not be checked: %w", kind, err)
		}
		idle = idle || holds == (kind == "unless")
		answers = append(answers, fmt.Sprintf("%s condition is %t", kind, holds))
	}
	if creates := given.Get("creates"); !value.IsNone(creates) {
		absent := func(path string) bool { return !r.Host.Exists(path) }
		answer := "Creates files not found"
		if !slices.ContainsFunc(node.Creates(), absent) {
			idle, answer = true, "All files in creates exist"
			if path, lone := value.AsString(creates); lone {
				answer = path + " exists"
			}
		}
		answers = append(answers, answer)
	}
	return strings.Join(answers, "\n"), idle, nil
}

// allHold stops at the first condition that is false. given may be nil.
func (r *run) allHold(conditions []value.Value, given *value.Dict) (bool, error) {
	for _, condition := range conditions {
		var holds bool
		var err error
		switch condition := condition.(type) {
		case value.Bool:
			holds = bool(condition)
		case *value.Dict:
			holds, err = r.functionHolds(condition)
		case value.Str, value.Markup:
			holds, err = r.commandHolds(condition, given)
		default:
			err = fmt.Errorf("it must be a command, a boolean or a mapping with 'fun', not this %s", condition.Type())
		}
		if !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r *run) commandHolds(command value.Value, given *value.Dict) (bool, error) {
	if strings.TrimSpace(value.String(command)) == "" { // a shell would call it true
		return false, errors.New("the command is empty")
	}
	keywords := value.DictOf(value.Pair("python_shell", value.Bool(true)))
	excluded := listOf(given.Get("cmd_opts_exclude"))
	for _, name := range guardSettings {
		if v := given.Get(name); v != nil && !slices.Contains(excluded, value.Value(value.Str(name))) {
			keywords.Set(name, v)
		}
	}
	// The shell of user.present is the account's, and may be one that runs nothing.
	if shell := value.String(keywords.Get("shell")); strings.HasSuffix(shell, "/nologin") || strings.HasSuffix(shell, "/false") {
		keywords.Delete("shell")
	}
	code, err := r.Render.Call(r.ctx, "cmd.retcode", value.Args{Positional: []value.Value{command}, Keywords: keywords})
	return err == nil && !code.Truth(), err
}

func (r *run) functionHolds(call *value.Dict) (bool, error) {
	keywords, err := r.fillSlots(call)
	if err != nil {
		return false, err
	}
	function, positional, pick := keywords.Delete("fun"), keywords.Delete("args"), keywords.Delete("get_return")
	if function == nil {
		return false, errors.New("a mapping needs 'fun', the function to call; quote a command that holds ': '")
	}
	answer, failed, err := CallCommand(r.ctx, r.Render, value.String(function), value.Args{Positional: listOf(positional), Keywords: keywords})
	if err == nil && value.Truthy(pick) {
		answer = data.Traverse(answer, value.String(pick), ":")
	}
	return value.Truthy(answer) && !failed, err
}

// askCheckCmd lets check_cmd overrule a result, unless the state uses that argument itself.
func (r *run) askCheckCmd(result *Result) {
	commands := listOf(result.Node.Chunk.Args.Get("check_cmd"))
	if len(commands) == 0 || args.Has(result.Node.Definition.New(), "check_cmd") {
		return
	}
	switch holds, err := r.allHold(commands, nil); {
	case err != nil:
		result.fail(fmt.Errorf("check_cmd could not be checked: %w", err))
	case holds:
		result.Status, result.Comment = Succeeded, "check_cmd determined the state succeeded"
	default:
		result.fail(errors.New("check_cmd determined the state failed"))
	}
}
