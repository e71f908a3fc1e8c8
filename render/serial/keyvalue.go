package serial

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

type keyValueOptions struct {
	Separator  string `arg:"separator"`
	LineEnding string `arg:"line_ending"`
	// Quoting adds shell quotes on writing if true, and strips quotes on reading if false.
	Quoting *bool `arg:"quoting"`
}

func defaultKeyValue() keyValueOptions { return keyValueOptions{Separator: "=", LineEnding: "\n"} }

func (o keyValueOptions) write(v value.Value) (string, error) {
	entries, err := pairs(v)
	lines := make([]string, len(entries))
	for i, entry := range entries {
		text := value.String(entry.Value)
		if o.Quoting != nil && *o.Quoting {
			text = data.ShellQuote(text)
		}
		lines[i] = value.String(entry.Key) + o.Separator + text
	}
	return strings.Join(lines, o.LineEnding), err
}

func pairs(v value.Value) ([]value.Entry, error) {
	if dict, ok := v.(*value.Dict); ok {
		return dict.Entries(), nil
	}
	items, ok := value.AsItems(v)
	var entries []value.Entry
	for _, item := range items {
		if pair, _ := value.AsItems(item); len(pair) == 2 {
			entries = append(entries, value.Entry{Key: pair[0], Value: pair[1]})
		}
	}
	if !ok || len(entries) < len(items) {
		return nil, errors.New("keyvalue can only write a dict, or a list of pairs")
	}
	return entries, nil
}

func (o keyValueOptions) read(text string) (value.Value, error) {
	dict, number := &value.Dict{}, 0
	for line := range strings.Lines(text) {
		number++
		key, v, found := strings.Cut(strings.TrimRight(line, "\r\n"), o.Separator)
		if !found {
			return nil, fmt.Errorf("line %d has no %q", number, o.Separator)
		}
		if o.Quoting != nil && !*o.Quoting && len(v) > 1 && v[0] == v[len(v)-1] && (v[0] == '"' || v[0] == '\'') {
			v = v[1 : len(v)-1]
		}
		dict.Set(key, value.Str(v))
	}
	return dict, nil
}
