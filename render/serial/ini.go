package serial

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render/value"
)

// defaultSection holds the options that every other section inherits.
const defaultSection = "DEFAULT"

func writeINI(v value.Value) (string, error) {
	sections, ok := v.(*value.Dict)
	if !ok {
		return "", fmt.Errorf("configparser can only write a dict, not this %s", v.Type())
	}
	ordered := &value.Dict{}
	if defaults := sections.Get(defaultSection); defaults != nil {
		ordered.Set(defaultSection, defaults)
	}
	ordered.Update(sections)
	var out strings.Builder
	for name, section := range ordered.All() {
		options, ok := section.(*value.Dict)
		if !ok {
			return "", fmt.Errorf("the section %s must be a dict, not this %s", value.String(name), section.Type())
		}
		out.WriteString("[" + value.String(name) + "]\n")
		for key, option := range options.All() {
			if value.IsNone(option) {
				return "", fmt.Errorf("the option %s of the section %s has no value", value.String(key), value.String(name))
			}
			out.WriteString(strings.ToLower(value.String(key)) + " = " + strings.ReplaceAll(value.String(option), "\n", "\n\t") + "\n")
		}
		out.WriteString("\n")
	}
	return out.String(), nil
}

// iniReader reads one line at a time. A deeper line continues the value before it.
type iniReader struct {
	sections, section *value.Dict
	key               string
	lines             []string
	indent            int
}

func readINI(text string) (value.Value, error) {
	r := iniReader{sections: &value.Dict{}}
	for i, line := range strings.Split(text, "\n") {
		if err := r.read(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	r.endOption()
	defaults, _ := r.sections.Delete(defaultSection).(*value.Dict)
	for i, entry := range r.sections.Entries() {
		own, _ := entry.Value.(*value.Dict)
		section := defaults.Copy()
		section.Update(own)
		r.sections.Entries()[i].Value = section
	}
	return r.sections, nil
}

func (r *iniReader) read(line string) error {
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	line = strings.TrimSpace(line)
	switch {
	case strings.HasPrefix(line, "#"), strings.HasPrefix(line, ";"):
		return nil
	case line == "", r.key != "" && indent > r.indent:
		r.lines = append(r.lines, line)
		return nil
	}
	r.endOption()
	if end := strings.LastIndexByte(line, ']'); line[0] == '[' && end > 1 {
		if r.sections.Has(line[1:end]) {
			return fmt.Errorf("the section %s appears twice", line[:end+1])
		}
		r.section = &value.Dict{}
		r.sections.Set(line[1:end], r.section)
		return nil
	}
	cut := strings.IndexAny(line, "=:")
	if cut < 1 || r.section == nil {
		return errors.New("expected a [section], or key = value inside one")
	}
	r.key, r.indent = strings.ToLower(strings.TrimSpace(line[:cut])), indent
	r.lines = []string{strings.TrimSpace(line[cut+1:])}
	if r.section.Has(r.key) {
		return fmt.Errorf("the option %s appears twice", r.key)
	}
	return nil
}

func (r *iniReader) endOption() {
	if r.key != "" {
		r.section.Set(r.key, value.Str(strings.TrimRight(strings.Join(r.lines, "\n"), "\n")))
	}
	r.key, r.lines = "", nil
}
