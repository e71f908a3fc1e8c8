package ini

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// entry is an option or, with no key, a line that is kept as it is.
type entry struct{ indent, key, text string }

// section with no name holds the options above the first heading.
type section struct {
	name    string
	entries []entry
}

// document is an INI file. A state parses its own, and may change it.
type document struct {
	file      *kit.File
	separator string
	sections  []*section
}

func read(r *host.Reader, path, separator string) (*document, error) {
	file, err := kit.Read(r, path)
	if err != nil {
		return nil, err
	}
	current := &section{}
	d := &document{file: file, separator: separator, sections: []*section{current}}
	for _, line := range file.Lines {
		line = strings.TrimSuffix(line, "\r")
		if heading := strings.TrimSpace(line); len(heading) > 2 && heading[0] == '[' && heading[len(heading)-1] == ']' {
			current.trim()
			current = d.ensure(heading[1 : len(heading)-1])
		} else if len(current.entries) > 0 || heading != "" {
			current.add(line, separator)
		}
	}
	current.trim()
	return d, nil
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";")
}

func parseOption(line, separator string) (entry, bool) {
	rest := strings.TrimLeft(line, " \t")
	key, text, found := strings.Cut(rest, separator)
	return entry{line[:len(line)-len(rest)], strings.TrimSpace(key), strings.TrimSpace(text)}, found && key != ""
}

// add takes a line that is indented further than the option above it as more of that option's value.
func (s *section) add(line, separator string) {
	option, isOption := parseOption(line, separator)
	last := len(s.entries) - 1
	switch {
	case isComment(line) || strings.TrimSpace(line) == "":
		s.entries = append(s.entries, entry{text: line})
	case last >= 0 && s.entries[last].key != "" && len(option.indent) > len(s.entries[last].indent):
		s.entries[last].text += "\n" + line
	case isOption:
		s.entries = append(s.entries, option)
	default:
		s.entries = append(s.entries, entry{text: line})
	}
}

// trim drops the blank lines at the section's end.
func (s *section) trim() {
	for len(s.entries) > 0 {
		if last := s.entries[len(s.entries)-1]; last.key != "" || strings.TrimSpace(last.text) != "" {
			return
		}
		s.entries = s.entries[:len(s.entries)-1]
	}
}

// section returns nil if there is none.
func (d *document) section(name string) *section {
	for _, s := range d.sections {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (d *document) ensure(name string) *section {
	s := d.section(name)
	if s == nil {
		s = &section{name: name}
		d.sections = append(d.sections, s)
	}
	return s
}

// options maps each key to its last value. A nil section has none.
func (s *section) options() *value.Dict {
	options := value.NewDict(0)
	if s == nil {
		return options
	}
	for _, e := range s.entries {
		if e.key != "" {
			options.Set(e.key, value.Str(e.text))
		}
	}
	return options
}

// set puts the option where it was, or in place of a "#" comment that sets it, or else last.
func (s *section) set(key, text, separator string) {
	at := slices.IndexFunc(s.entries, func(e entry) bool { return e.key == key })
	if at < 0 {
		at = slices.IndexFunc(s.entries, func(e entry) bool {
			disabled, ok := parseOption(strings.TrimLeft(e.text, "#"), separator)
			return e.key == "" && strings.HasPrefix(e.text, "#") && ok && disabled.key == key
		})
	}
	if at < 0 {
		at, s.entries = len(s.entries), append(s.entries, entry{})
	}
	option := entry{s.indentAt(at), key, text}
	s.entries[at].key = key
	s.remove(key)
	s.entries = slices.Insert(s.entries, at, option)
}

// indentAt is that of the nearest option, so that neither line reads as more of the other's value.
func (s *section) indentAt(at int) string {
	for _, e := range s.entries[at:] {
		if e.key != "" {
			return e.indent
		}
	}
	for _, e := range slices.Backward(s.entries[:at]) {
		if e.key != "" {
			return e.indent
		}
	}
	return ""
}

func (s *section) remove(key string) {
	s.entries = slices.DeleteFunc(s.entries, func(e entry) bool { return e.key == key })
}

// save writes Salt's layout: a space on each side of the separator, and a blank line before each heading.
func (d *document) save() kit.Action {
	separator := " " + d.separator + " "
	if d.separator == " " {
		separator = " "
	}
	var lines []string
	for _, s := range d.sections {
		if s.name != "" && lines != nil {
			lines = append(lines, "")
		}
		if s.name != "" {
			lines = append(lines, "["+s.name+"]")
		}
		for _, e := range s.entries {
			if e.key != "" {
				e.text = e.indent + e.key + separator + e.text
			}
			lines = append(lines, e.text)
		}
	}
	return d.file.Save(lines)
}
