package hosts

import (
	"context"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const defaultPath = "/etc/hosts"

// entry is an address with its names. A line that is all comment has no address, and keeps its "#".
type entry struct {
	address string
	names   []string
	comment string
}

func parseEntry(line string) entry {
	text, comment, _ := strings.Cut(line, "#")
	fields := strings.Fields(text)
	if len(fields) == 0 {
		return entry{comment: strings.TrimSpace(line)}
	}
	return entry{fields[0], slices.Clip(fields[1:]), strings.TrimSpace(comment)}
}

func (e entry) String() string {
	if e.address == "" {
		return e.comment
	}
	line := e.address + "\t\t" + strings.Join(e.names, " ")
	if e.comment != "" {
		line += "\t\t# " + e.comment
	}
	return line
}

// table is the hosts file, with all the lines of an address joined in one entry.
type table struct {
	*kit.File
	entries   []entry
	byAddress map[string]int
	byName    map[string][]string
}

func load(ctx context.Context, r *host.Reader, renderer *render.Renderer) (*table, error) {
	path, err := kit.Option(ctx, renderer, "hosts.file", defaultPath)
	if err != nil {
		return nil, err
	}
	return kit.Parse(r, "hosts", path, parse)
}

func parse(file *kit.File) *table {
	t := &table{File: file, byAddress: map[string]int{}, byName: map[string][]string{}}
	for _, line := range file.Lines {
		e := parseEntry(line)
		for _, name := range e.names {
			if !slices.Contains(t.byName[name], e.address) {
				t.byName[name] = append(t.byName[name], e.address)
			}
		}
		switch at, seen := t.byAddress[e.address]; {
		case seen:
			first := &t.entries[at]
			first.names = append(first.names, e.names...)
			first.comment = strings.TrimSpace(first.comment + " " + e.comment)
		case e.address != "":
			t.byAddress[e.address] = len(t.entries)
			t.entries = append(t.entries, e)
		case e.comment != "":
			t.entries = append(t.entries, e)
		}
	}
	return t
}

func (t *table) entry(address string) entry {
	if at, ok := t.byAddress[address]; ok {
		return t.entries[at]
	}
	return entry{}
}

// has reports whether address has each of the space-separated names.
func (t *table) has(address, names string) bool {
	for name := range strings.FieldsSeq(names) {
		if !slices.Contains(t.byName[name], address) {
			return false
		}
	}
	return true
}

func (t *table) addressesOf(name string) []string { return slices.Clone(t.byName[name]) }

// withName returns the whole file in Salt's layout, with a name added to some
// addresses and a comment set on some.
func (t *table) withName(names string, added []string, comment string, commented []string) []string {
	entries := slices.Clone(t.entries)
	for _, address := range added {
		if t.entry(address).address == "" {
			entries = append(entries, entry{address: address})
		}
	}
	lines := make([]string, len(entries))
	for i, e := range entries {
		for name := range strings.FieldsSeq(names) {
			if slices.Contains(added, e.address) && !t.has(e.address, name) {
				e.names = append(slices.Clip(e.names), name)
			}
		}
		if slices.Contains(commented, e.address) {
			e.comment = comment
		}
		lines[i] = e.String()
	}
	return lines
}

// withoutName drops a line that is left with no name. The others end each name with a space, as Salt's do.
func withoutName(lines []string, address, names string) []string {
	unwanted := strings.Fields(names)
	kept := make([]string, 0, len(lines))
	for _, line := range lines {
		if e := parseEntry(line); e.address == address {
			left := slices.DeleteFunc(e.names, func(name string) bool { return slices.Contains(unwanted, name) })
			if len(left) == 0 {
				continue
			}
			if line = address + "\t\t" + strings.Join(left, " ") + " "; e.comment != "" {
				line += "# " + e.comment
			}
		}
		kept = append(kept, line)
	}
	return kept
}
