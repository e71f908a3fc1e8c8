package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// flags is Python's re flags: a number, a name or a list of names.
type flags regex.Flags

func (f *flags) DecodeArg(v value.Value) error {
	if number, ok := v.(value.Int); ok {
		*f = flags(number)
		return nil
	}
	*f = 0
	for _, name := range texts(v) {
		flag, known := regex.FlagNamed(name)
		if !known {
			return fmt.Errorf("Invalid re flag given: %s", name)
		}
		*f |= flags(flag)
	}
	return nil
}

// substitution is the arguments of file.replace, in the order of the function of that name.
type substitution struct {
	Pattern           string      `arg:"pattern,required" doc:"A Python regular expression, matched against the whole file."`
	Repl              value.Value `arg:"repl,required" doc:"What takes each match's place. It may name groups, as \\1 or \\g<name>."`
	Count             int         `arg:"count" doc:"Replace only the first so many matches."`
	Flags             flags       `arg:"flags" doc:"Python's re flags, as a number or a list of names. 8 is MULTILINE."`
	AppendIfNotFound  bool        `arg:"append_if_not_found" doc:"If nothing matches, add a line at the end."`
	PrependIfNotFound bool        `arg:"prepend_if_not_found" doc:"If nothing matches, add a line at the start."`
	NotFoundContent   *string     `arg:"not_found_content" doc:"That line. By default, repl."`
	IgnoreIfMissing   bool        `arg:"ignore_if_missing" doc:"Succeed if the file is absent."`
	BackslashLiteral  bool        `arg:"backslash_literal" doc:"Take backslashes in repl as they are."`
	backup
	diffShown
}

func defaultSubstitution() substitution {
	return substitution{Flags: flags(regex.Multiline), backup: defaultBackup(), diffShown: diffShown{true}}
}

type replaced struct {
	target
	substitution
}

func newReplaced() *replaced { return &replaced{substitution: defaultSubstitution()} }

func (r *replaced) Validate() error {
	if r.AppendIfNotFound && r.PrependIfNotFound {
		return errors.New("Only one of append and prepend_if_not_found is permitted")
	}
	_, err := compileBytes(r.Pattern, regex.Flags(r.Flags))
	return cmp.Or(r.target.Validate(), err)
}

func (r *replaced) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	doc, err := r.read(env.Host)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !doc.Exists() && r.IgnoreIfMissing:
		return states.Plan{Comment: noChanges}, nil
	case !doc.Exists():
		return states.Plan{}, doc.notFound()
	}
	text, err := r.apply(doc.text)
	if err != nil {
		return states.Plan{}, err
	}
	doc.backupIsLinked = true
	return r.planText(doc, text, "Changes would have been made", r.Backup), nil
}

func (s *substitution) apply(text string) (string, error) {
	pattern, err := compileBytes(s.Pattern, regex.Flags(s.Flags))
	if err != nil {
		return "", err
	}
	repl := value.String(s.Repl)
	template := repl
	if s.BackslashLiteral {
		template = strings.ReplaceAll(repl, `\`, `\\`)
	}
	updated, matches, err := pattern.Sub(widen(template), widen(text), s.Count)
	switch {
	case err != nil:
		return "", err
	case matches > 0:
		return narrow(updated)
	case !s.AppendIfNotFound && !s.PrependIfNotFound:
		return text, nil
	}
	return s.addLine(text, *cmp.Or(s.NotFoundContent, &repl))
}

// addLine adds line, unless an earlier run did.
func (s *substitution) addLine(text, line string) (string, error) {
	flags := regex.Flags(s.Flags)&regex.IgnoreCase | regex.Multiline
	if present, err := search(text, "^"+regex.Escape(line)+`\r?$`, flags); present || err != nil {
		return text, err
	}
	if s.PrependIfNotFound {
		return line + "\n" + text, nil
	}
	return terminated(text, "\n") + line + "\n", nil
}
