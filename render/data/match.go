package data

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

// maxMatchSteps ends the search of data that holds itself.
const maxMatchSteps = 1_000_000

// MatchOptions say how Matches reads an expression. The zero value means globs, and ":".
type MatchOptions struct {
	Delimiter    string
	Regex, Exact bool
}

// Matches reports whether root has a value as expr describes it, such as "roles:web*".
// Any delimiter may be the one that ends the path. Values are compared in lower case.
func Matches(root value.Value, expr string, o MatchOptions) (bool, error) {
	m := matcher{MatchOptions: o}
	matched := m.path(root, expr, cmp.Or(o.Delimiter, Delimiter))
	if matched {
		return true, nil
	}
	return false, m.err
}

type matcher struct {
	MatchOptions
	steps int
	err   error
}

func (m *matcher) path(root value.Value, expr, delimiter string) bool {
	for end := strings.LastIndex(expr, delimiter); end >= 0; end = strings.LastIndex(expr[:end], delimiter) {
		found, pattern := root, expr
		if key := expr[:end]; key != "*" {
			found, pattern = Traverse(root, key, delimiter), expr[end+len(delimiter):]
		}
		if m.found(found, pattern) {
			return true
		}
	}
	return false
}

func (m *matcher) found(v value.Value, pattern string) bool {
	if dict, ok := v.(*value.Dict); ok {
		return dict.Len() > 0 && m.dict(dict, pattern)
	}
	if items, ok := value.AsItems(v); ok {
		return slices.ContainsFunc(items, func(item value.Value) bool {
			dict, ok := item.(*value.Dict)
			return ok && m.dict(dict, pattern) || m.leaf(item, pattern)
		})
	}
	return v != nil && m.leaf(v, pattern)
}

// dict matches a key's name, a path below d, or after "*:" any of its values.
func (m *matcher) dict(d *value.Dict, pattern string) bool {
	if m.steps++; m.steps > maxMatchSteps {
		return false
	}
	pattern, anyKey := strings.CutPrefix(pattern, "*:")
	if pattern == "*" || d.Has(pattern) || m.path(d, pattern, Delimiter) {
		return true
	}
	return anyKey && slices.ContainsFunc(d.Entries(), func(entry value.Entry) bool {
		switch v := entry.Value.(type) {
		case *value.Dict:
			return m.dict(v, pattern)
		case *value.List:
			return slices.ContainsFunc(v.Items, func(item value.Value) bool { return m.leaf(item, pattern) })
		}
		return m.leaf(entry.Value, pattern)
	})
}

func (m *matcher) leaf(v value.Value, pattern string) bool {
	text, pattern := strings.ToLower(value.String(v)), strings.ToLower(pattern)
	switch {
	case m.Regex:
		return m.err == nil && m.matchRegex(text, pattern)
	case m.Exact:
		return text == pattern
	}
	return regex.Glob(pattern, text)
}

func (m *matcher) matchRegex(text, pattern string) bool {
	re, err := regex.Compile(pattern, 0)
	if err != nil {
		// A delimiter inside a group splits the pattern into invalid halves; another split may be right.
		return false
	}
	var found *regex.Match
	found, m.err = re.Match(text)
	return found != nil
}
