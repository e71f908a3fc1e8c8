package mount

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const defaultTable = "/etc/fstab"

// entry is a line of fstab, with its escapes undone.
type entry [6]string

// The fields of an entry.
const (
	deviceField = iota
	pointField
	typeField
	optionsField
	dumpField
	passField
)

// fieldNames are what match_on calls them.
var fieldNames = entry{"device", "name", "fstype", "opts", "dump", "pass_num"}

func newEntry(device, point, fstype string, options []string, dump, pass int) entry {
	joined := cmp.Or(strings.Join(kit.Commas(options...), ","), "defaults")
	return entry{unescape(device), cleanPoint(point), fstype, unescape(joined), strconv.Itoa(dump), strconv.Itoa(pass)}
}

func cleanPoint(point string) string { return cmp.Or(strings.TrimRight(unescape(point), "/"), point) }

// unescape reads the octal escapes of fstab and /proc, and the `\ ` that Salt trees write.
func unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	return strings.NewReplacer(`\040`, " ", `\ `, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(field)
}

func parseEntry(line string) (e entry, ok bool) {
	fields := strings.Fields(line)
	if len(fields) <= typeField || fields[0][0] == '#' {
		return e, false
	}
	e = entry{optionsField: "defaults", dumpField: "0", passField: "0"}
	for i, field := range fields[:min(len(fields), len(e))] {
		if field[0] == '#' {
			break
		}
		e[i] = unescape(field)
	}
	e[pointField] = cleanPoint(e[pointField])
	return e, true
}

func (e entry) String() string {
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, `\`, `\134`)
	for i := range e {
		e[i] = escape.Replace(e[i])
	}
	return e[deviceField] + "\t\t" + strings.Join(e[pointField:passField], "\t") + " " + e[passField]
}

func (e entry) options() []string { return kit.Commas(e[optionsField]) }

func (e entry) bind() bool {
	return slices.Contains(e.options(), "bind") || slices.Contains(e.options(), "rbind")
}

func (e entry) check() error {
	for i, field := range e[:dumpField] {
		if strings.HasPrefix(field, "#") {
			return fmt.Errorf("argument '%s' must not start with #, which would make the rest of its line a comment", fieldNames[i])
		}
	}
	return cmp.Or(kit.Operand("device", e[deviceField]), kit.Operand("name", e[pointField]),
		kit.Word("fstype", e[typeField]), kit.Line("opts", e[optionsField]))
}

// agrees compares some fields. The order of options does not count.
func (e entry) agrees(other entry, fields ...int) bool {
	sorted := func(e entry) []string { return slices.Sorted(slices.Values(e.options())) }
	return !slices.ContainsFunc(fields, func(i int) bool {
		return e[i] != other[i] && (i != optionsField || !slices.Equal(sorted(e), sorted(other)))
	})
}

// identity returns the fields that tell which line is the entry's own.
func (e entry) identity(matchOn []string) ([]int, error) {
	if len(matchOn) == 0 || slices.Equal(matchOn, []string{"auto"}) {
		// One such "device" serves many mount points.
		shared := []string{
			"none", "tmpfs", "ramfs", "sysfs", "proc", "fusectl", "debugfs", "securityfs", "devtmpfs",
			"cgroup", "cgroup2", "hugetlbfs", "overlay", "nfs", "nfs4", "glusterfs", "btrfs",
		}
		if slices.Contains(shared, e[typeField]) {
			return []int{pointField}, nil
		}
		return []int{deviceField}, nil
	}
	fields := make([]int, len(matchOn))
	for i, name := range matchOn {
		if fields[i] = slices.Index(fieldNames[:], name); fields[i] < 0 {
			return nil, fmt.Errorf("Unrecognized key in match_on: %q. Use auto, or some of %s", name, strings.Join(fieldNames[:], ", "))
		}
	}
	return fields, nil
}

// record is how a table stands to a wanted entry.
type record struct {
	// old is the entry's line as it is, or nil.
	old *entry
	// save is nil if the table is right.
	save kit.Action
}

func (e entry) recordIn(r *host.Reader, path string, matchOn []string) (record, error) {
	fields, err := e.identity(matchOn)
	if err != nil {
		return record{}, err
	}
	table, err := kit.Read(r, path)
	if err != nil {
		return record{}, err
	}
	if !table.Info.Exists() {
		return record{}, kit.Missing(states.KindPath, path, "Bad config file %q: it does not exist", path)
	}
	var found record
	lines := slices.Clone(table.Lines)
	for i, line := range lines {
		if old, ok := parseEntry(line); ok && e.agrees(old, fields...) {
			if found.old = &old; !e.agrees(old, deviceField, pointField, typeField, optionsField, dumpField, passField) {
				lines[i] = e.String()
			}
		}
	}
	if found.old == nil {
		lines = append(lines, e.String())
	}
	if !slices.Equal(lines, table.Lines) {
		found.save = table.Save(lines)
	}
	return found, nil
}

// purge returns the action that removes a mount point's lines, or nil if there are none. An empty device means any.
func purge(r *host.Reader, path, point, device string) (kit.Action, error) {
	table, err := kit.Read(r, path)
	if err != nil {
		return nil, err
	}
	lines := table.Without(func(line string) bool {
		e, ok := parseEntry(line)
		return ok && e[pointField] == cleanPoint(point) && (device == "" || e[deviceField] == unescape(device))
	})
	if len(lines) == len(table.Lines) {
		return nil, nil
	}
	return table.Save(lines), nil
}
