package pkgrepo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const repoFolder = "/etc/yum.repos.d/"

// section is one repository's lines in a .repo file, from its heading up to the next.
type section struct {
	file       *kit.File
	start, end int
}

func isHeading(line string) bool { return strings.HasPrefix(line, "[") }

// findSection returns a section with no file if the repository is not configured.
func findSection(h *host.Reader, id string) (section, error) {
	files, err := readAll(h, repoFolder+"*.repo")
	for _, file := range files {
		start := slices.IndexFunc(file.Lines, func(line string) bool { return strings.TrimSpace(line) == "["+id+"]" })
		if start < 0 {
			continue
		}
		if next := slices.IndexFunc(file.Lines[start+1:], isHeading); next >= 0 {
			return section{file, start, start + 1 + next}, nil
		}
		return section{file, start, len(file.Lines)}, nil
	}
	return section{}, err
}

// replaced returns the file's lines with others in place of the section's.
func (s section) replaced(lines []string) []string {
	return slices.Concat(s.file.Lines[:s.start], lines, s.file.Lines[s.end:])
}

// findOption returns an option's value and its lines, which go on for as long as they are indented.
func findOption(lines []string, name string) (text string, start, end int) {
	for start, line := range lines {
		if key, text, ok := strings.Cut(line, "="); ok && strings.TrimRight(key, " \t") == name {
			for end = start + 1; end < len(lines) && strings.TrimSpace(lines[end]) != "" && strings.ContainsAny(lines[end][:1], " \t"); end++ {
				text += " " + lines[end]
			}
			return oneLine(text), start, end
		}
	}
	end = len(lines)
	for strings.TrimSpace(lines[end-1]) == "" || lines[end-1][0] == '#' {
		end--
	}
	return "", end, end
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func optionText(v value.Value) string {
	if items, ok := value.AsItems(v); ok {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = optionText(item)
		}
		return strings.Join(texts, " ")
	}
	switch v {
	case value.Bool(true):
		return "1"
	case value.Bool(false):
		return "0"
	case value.None:
		return ""
	}
	return oneLine(value.String(v))
}

// meaning gives dnf's several spellings of a boolean one form.
func meaning(text string) string {
	return cmp.Or(map[string]string{"true": "1", "yes": "1", "false": "0", "no": "0"}[strings.ToLower(text)], text)
}

// wantedOptions has the section's options. An empty one must not be there.
func (m *managed) wantedOptions() (*value.Dict, error) {
	options := kit.Texts("name", cmp.Or(m.Title, m.Name))
	options.Update(m.Options)
	options.Set("enabled", value.Bool(m.enabled()))
	switch fixed, mirrored := value.Truthy(options.Get("baseurl")), value.Truthy(options.Get("mirrorlist")); {
	case fixed && mirrored:
		return nil, errors.New("Only one of 'mirrorlist' and 'baseurl' can be specified")
	case fixed:
		options.Set("mirrorlist", value.None)
	case mirrored:
		options.Set("baseurl", value.None)
	}
	for name := range options.All() {
		if err := cmp.Or(kit.Word("option", value.String(name)), kit.Without("=[", "option", value.String(name))); err != nil {
			return nil, err
		}
	}
	return options, cmp.Or(kit.Word("name", m.Name), kit.Without("/[]", "name", m.Name))
}

// edit returns a section's lines with the options and comments, and what that changes.
func (m *managed) edit(lines []string, options *value.Dict) ([]string, *value.Dict) {
	changes := value.NewDict(0)
	for key, wanted := range options.All() {
		name, text := value.String(key), optionText(wanted)
		current, start, end := findOption(lines, name)
		if meaning(current) == meaning(text) {
			continue
		}
		if lines = slices.Delete(lines, start, end); text != "" {
			lines = slices.Insert(lines, start, name+"="+text)
		}
		if name == "password" || name == "proxy_password" {
			current, text = "(old password hidden)", "(password hidden)"
		}
		noteChange(changes, name, value.Str(current), value.Str(text))
	}
	for _, comment := range m.Comments {
		comment = strings.TrimSpace(strings.TrimLeft(comment, "#"))
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(strings.TrimLeft(line, "#")) == comment }) {
			lines = append(lines, "# "+comment)
			changes.Set("comments", value.Strs(m.Comments))
		}
	}
	return lines, changes
}

func (m *managed) planDNF(env *states.Env) (states.Plan, error) {
	options, err := m.wantedOptions()
	if err != nil {
		return states.Plan{}, fmt.Errorf("Failed to configure repo '%s': %w", m.Name, err)
	}
	found, err := findSection(env.Host, m.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if found.file == nil {
		return m.planNewSection(env.Host, options)
	}
	current := found.file.Lines[found.start:found.end]
	if text, _, _ := findOption(current, "enabled"); text == "" && m.enabled() {
		options.Delete("enabled") // dnf's default
	}
	lines, changes := m.edit(slices.Clone(current), options)
	if changes.Len() == 0 {
		return m.alreadyConfigured(), nil
	}
	return m.configuring(changes, found.file.Save(found.replaced(lines)), kit.Steps()), nil
}

func (m *managed) planNewSection(h *host.Reader, options *value.Dict) (states.Plan, error) {
	if !slices.ContainsFunc([]string{"baseurl", "mirrorlist", "metalink"}, func(name string) bool { return value.Truthy(options.Get(name)) }) {
		return states.Plan{}, fmt.Errorf("Failed to configure repo '%s': it is new, so it needs a baseurl, a mirrorlist or a metalink", m.Name)
	}
	file, err := kit.Read(h, repoFolder+m.Name+".repo")
	if err != nil {
		return states.Plan{}, err
	}
	lines, _ := m.edit([]string{"[" + m.Name + "]"}, options)
	return m.configuring(kit.Texts("repo", m.Name), file.Create(slices.Concat(file.Lines, lines)), kit.Steps()), nil
}

func (a *absent) planDNF(env *states.Env) (states.Plan, error) {
	found, err := findSection(env.Host, a.Name)
	if found.file == nil {
		return a.alreadyAbsent(), err
	}
	lines := found.replaced(nil)
	return a.removing(kit.Texts("repo", a.Name), saveOrDelete(found.file, lines, slices.ContainsFunc(lines, isHeading)), kit.Steps()), nil
}
