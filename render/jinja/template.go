// Package jinja renders Jinja templates as Salt does. It knows no files, pillar
// or grains, only a Loader and variables.
//
// Parse compiles a template to a tree of closures, in which each variable is a
// numbered slot and each filter and method is already looked up.
package jinja

import (
	"fmt"
	"strings"
	"sync"

	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

// Options are the settings of Salt's jinja_env. The zero value is Jinja's defaults.
type Options = syntax.Options

// OptionsFrom reads jinja_env or jinja_sls_env. As in Salt, unknown keys are ignored.
func OptionsFrom(settings *value.Dict) Options {
	var o Options
	texts := map[string]*string{
		"block_start_string": &o.BlockStart, "block_end_string": &o.BlockEnd,
		"variable_start_string": &o.VariableStart, "variable_end_string": &o.VariableEnd,
		"comment_start_string": &o.CommentStart, "comment_end_string": &o.CommentEnd,
		"line_statement_prefix": &o.LineStatementPrefix, "line_comment_prefix": &o.LineCommentPrefix,
		"newline_sequence": &o.NewlineSequence,
	}
	flags := map[string]*bool{
		"trim_blocks": &o.TrimBlocks, "lstrip_blocks": &o.LstripBlocks, "keep_trailing_newline": &o.KeepTrailingNewline,
	}
	for key, setting := range settings.All() {
		name := strings.ToLower(value.String(key))
		if text := texts[name]; text != nil {
			*text, _ = value.AsString(setting)
		} else if flag := flags[name]; flag != nil {
			*flag = setting.Truth()
		}
	}
	return o
}

// Template is a parsed template. It never changes, so goroutines may share it.
type Template struct {
	name, source string
	lines        func() []string
	root         function
	top          *scope
	exported     map[string]bool
	blocks       map[string]*block
	freeNames    int
}

// Parse compiles source. Name is its path, as errors show it. An error is an *Error.
func Parse(name, source string, o Options) (_ *Template, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			cause := fmt.Errorf("%w: %v", errInternal, failure)
			err = &Error{Place: Place{File: name, Line: 1}, Message: cause.Error(), Err: cause}
		}
	}()
	source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	t := &Template{name: name, source: source}
	t.lines = sync.OnceValue(func() []string { return strings.Split(source, "\n") })
	tree, fault := syntax.Parse(source, o)
	if fault == nil {
		fault = compile(t, tree)
	}
	if fault != nil {
		return nil, &Error{Place: t.place(fault.Line), Message: "Jinja syntax error: " + fault.Message}
	}
	return t, nil
}

func (t *Template) place(line int) Place {
	p := Place{File: t.name, Line: line}
	if lines := t.lines(); line >= 1 && line <= len(lines) {
		p.Excerpt = lines[line-1]
	}
	return p
}
