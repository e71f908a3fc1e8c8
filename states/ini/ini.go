// Package ini edits the options and sections of INI files.
package ini

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the ini states and functions.
func Module() states.Module {
	plain := target{Separator: "="}
	define := func(name, doc string, removes bool, state func() states.State) states.Definition {
		return states.Definition{Name: name, Doc: doc, New: state, Strict: true, Edits: true, Removes: removes}
	}
	return states.Module{
		States: []states.Definition{
			define("ini.options_present", "Sets options in an INI file.", false, func() states.State { return &optionsPresent{target: plain} }),
			define("ini.options_absent", "Removes options from an INI file.", true, func() states.State { return &optionsAbsent{target: plain} }),
			define("ini.sections_present", "Adds empty sections to an INI file.", false, func() states.State { return &sectionsPresent{target: plain} }),
			define("ini.sections_absent", "Removes sections from an INI file.", true, func() states.State { return &sectionsAbsent{target: plain} }),
		},
		Functions: functions(),
	}
}

type target struct {
	Path      string `arg:"name,required" doc:"The file."`
	Separator string `arg:"separator" doc:"What stands between a key and its value."`
}

func (t *target) Manages() []states.Resource { return kit.Path(t.Path) }

func (t *target) Validate() error { return kit.Line("separator", t.Separator) }

const tookEffect = "Changes take effect"

// edit is a document that is being changed, with what to say of it.
type edit struct {
	*document
	preview []string
	changes *value.Dict
}

// plan reads the file, and lets change edit it.
func (t *target) plan(r *host.Reader, change func(*edit)) (states.Plan, error) {
	d, err := read(r, t.Path, t.Separator)
	if err != nil {
		return states.Plan{}, err
	}
	e := &edit{document: d, changes: value.NewDict(0)}
	change(e)
	preview := cmp.Or(kit.Join(e.preview), "No changes detected.")
	if e.changes.Len() == 0 {
		return states.Plan{Comment: "No anomaly detected", Preview: preview}, nil
	}
	plan := kit.Act(preview, tookEffect, e.changes, d.save().Or("Unable to write file '%s'", t.Path))
	plan.Private = d.file.Private()
	return plan, nil
}

// say adds a line to the preview. format takes the key, with its section if it has one.
func (e *edit) say(format, key, section string) {
	if section != "" {
		key += " in section " + section
	}
	e.preview = append(e.preview, fmt.Sprintf(format, key))
}

// record notes a change to an option, under its section if it has one.
func (e *edit) record(section, key string, change value.Value) {
	if section == "" {
		e.changes.Set(key, change)
	} else {
		kit.Child(e.changes, section).Set(key, change)
	}
}

func beforeAfter(before, after value.Value) *value.Dict {
	return value.DictOf(value.Pair("before", cmp.Or(before, value.None)), value.Pair("after", cmp.Or(after, value.None)))
}

type optionsPresent struct {
	target
	Sections *value.Dict `arg:"sections" doc:"Each section with a mapping of its options. A key with any other value is an option above the first section."`
	Strict   bool        `arg:"strict" doc:"Remove the other options of these sections, and those above the first section."`
}

// bySection maps each section to its options, with the nameless one first.
func (o *optionsPresent) bySection() *value.Dict {
	sections := kit.Change("", value.NewDict(0))
	for name, body := range o.Sections.All() {
		if options, ok := body.(*value.Dict); ok {
			kit.Child(sections, value.String(name)).Update(options)
		} else {
			kit.Child(sections, "").SetKey(name, body)
		}
	}
	return sections
}

func optionText(v value.Value) string {
	return strings.TrimRight(strings.TrimLeft(value.String(v), " \t"), " \t\r\n")
}

func (o *optionsPresent) Validate() error {
	for name, options := range o.bySection().All() {
		if err := kit.Line("sections", value.String(name)); err != nil {
			return err
		}
		for key, v := range options.(*value.Dict).All() {
			if err := o.checkOption(value.String(key), optionText(v)); err != nil {
				return err
			}
		}
	}
	return o.target.Validate()
}

// checkOption refuses an option that would be read back as something else.
func (o *optionsPresent) checkOption(key, text string) error {
	if key == "" || key != strings.TrimSpace(key) || isComment(key) || strings.Contains(key, o.Separator) || kit.Line("sections", key) != nil {
		return fmt.Errorf("%q cannot be a key in an INI file with the separator %q", key, o.Separator)
	}
	for _, line := range strings.Split(text, "\n")[1:] {
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == line[0] || isComment(line) || trimmed[0] == '[' {
			return fmt.Errorf("the value of '%s' has a line that would not be read as part of it: indent each line after the first", key)
		}
	}
	return kit.Without("\r\x00", "sections", text)
}

func (o *optionsPresent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	return o.plan(env.Host, func(e *edit) {
		if o.Sections.Len() == 0 {
			return
		}
		for name, options := range o.bySection().All() {
			o.converge(e, value.String(name), options.(*value.Dict))
		}
	})
}

func (o *optionsPresent) converge(e *edit, name string, options *value.Dict) {
	isNew := e.section(name) == nil
	s := e.ensure(name)
	current, wanted := s.options(), value.NewDict(options.Len())
	for key, v := range options.All() {
		wanted.Set(value.String(key), value.Str(optionText(v)))
	}
	if o.Strict && name != "" {
		prune(e, s, wanted, "Deleted key %s.")
	}
	for k, text := range wanted.All() {
		key := value.String(k)
		if current.Get(key) == text {
			e.say("Unchanged key %s.", key, name)
			continue
		}
		e.say("Changed key %s.", key, name)
		e.record(name, key, beforeAfter(current.Get(key), text))
		s.set(key, value.String(text), o.Separator)
	}
	if o.Strict && name == "" {
		prune(e, s, wanted, "Removed key %s.")
	}
	if isNew {
		e.changes.Set(name, beforeAfter(nil, wanted))
	}
}

func prune(e *edit, s *section, wanted *value.Dict, format string) {
	for k, text := range s.options().All() {
		if key := value.String(k); !wanted.Has(key) {
			e.say(format, key, s.name)
			e.record(s.name, key, beforeAfter(text, nil))
			s.remove(key)
		}
	}
}

type optionsAbsent struct {
	target
	Sections *value.Dict `arg:"sections" doc:"Each section with a list of its keys. A key with no list is an option above the first section."`
}

func (o *optionsAbsent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	return o.plan(env.Host, func(e *edit) {
		for name, body := range o.Sections.All() {
			var keys names
			if e.section(value.String(name)) == nil && !isCollection(body) {
				name, body = value.Str(""), name
			}
			keys.read(body)
			for _, key := range keys {
				removeOption(e, value.String(name), key)
			}
		}
	})
}

func isCollection(v value.Value) bool {
	_, isDict := v.(*value.Dict)
	_, isList := value.AsItems(v)
	return isDict || isList
}

func removeOption(e *edit, name, key string) {
	s := e.section(name)
	old := s.options().Get(key)
	if old == nil {
		e.say("Key %s does not exist.", key, name)
		return
	}
	e.say("Deleted key %s.", key, name)
	e.record(name, key, old)
	s.remove(key)
}

// names is a list, one name, or the keys of a mapping.
type names []string

func (n *names) DecodeArg(v value.Value) error {
	n.read(v)
	return nil
}

func (n *names) read(v value.Value) {
	if dict, ok := v.(*value.Dict); ok {
		for key := range dict.All() {
			n.read(key)
		}
	} else if items, ok := value.AsItems(v); ok {
		for _, item := range items {
			n.read(item)
		}
	} else if !value.IsNone(v) && value.String(v) != "" {
		*n = append(*n, value.String(v))
	}
}

type sectionsPresent struct {
	target
	Sections names `arg:"sections" doc:"A list of the sections."`
}

func (s *sectionsPresent) Validate() error {
	return cmp.Or(s.target.Validate(), kit.Line("sections", s.Sections...))
}

func (s *sectionsPresent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	plan, err := s.plan(env.Host, func(e *edit) {
		for _, name := range s.Sections {
			if e.section(name) != nil {
				e.say("Section unchanged %s.", name, "")
				continue
			}
			e.say("Created new section %s.", name, "")
			e.changes.Set(name, beforeAfter(nil, e.ensure(name).options()))
		}
	})
	plan.Comment = tookEffect // Salt says so even with nothing to do
	return plan, err
}

type sectionsAbsent struct {
	target
	Sections names `arg:"sections" doc:"A list of the sections."`
}

func (s *sectionsAbsent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	return s.plan(env.Host, func(e *edit) {
		for _, name := range s.Sections {
			old := e.section(name)
			if old == nil {
				e.say("Section %s does not exist.", name, "")
				continue
			}
			e.say("Deleted section %s.", name, "")
			e.changes.Set(name, old.options())
			e.sections = slices.DeleteFunc(e.sections, func(other *section) bool { return other == old })
		}
	})
}
