package mask

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

// Value returns a copy of v with its secrets masked. Data is masked before it is
// serialised, so that JSON stays JSON.
func (s *Set) Value(v value.Value) value.Value {
	if s.Empty() {
		return v
	}
	return s.copyOf(v, false)
}

// Changes is Value for a state's changes. It also hides what a secret replaces,
// which is likely to be an older secret that the Set never knew.
func (s *Set) Changes(changes *value.Dict) *value.Dict {
	if s.Empty() || changes == nil {
		return changes
	}
	return s.copyOfDict(changes, true)
}

func (s *Set) copyOf(v value.Value, isChange bool) value.Value {
	if dict, ok := v.(*value.Dict); ok {
		return s.copyOfDict(dict, isChange)
	}
	if items, ok := value.AsItems(v); ok {
		masked := make([]value.Value, len(items))
		for i, item := range items {
			masked[i] = s.copyOf(item, isChange)
		}
		return value.NewList(masked...)
	}
	switch v.(type) {
	case nil, value.Bool, value.NoneType:
		return v
	}
	text, ok := textOf(v)
	if !ok {
		text = value.String(v) // YAML may have read a secret as a number
	}
	if masked := s.Text(text); masked != text {
		return value.Str(strings.ToValidUTF8(masked, "\uFFFD"))
	}
	return v
}

// successors names, for each key that modules give a former value, the key of the value that replaces it.
var successors = map[string]string{"old": "new", "before": "after"}

func (s *Set) copyOfDict(dict *value.Dict, isChange bool) *value.Dict {
	masked, repeats := value.NewDict(dict.Len()), map[string]int{}
	masked.Ordered = dict.Ordered
	for key, v := range dict.All() {
		name := value.String(key)
		text, isText := value.AsString(v)
		switch successor, isFormer := successors[name]; {
		case isChange && isText && name == "diff":
			v = value.Str(s.Diff(text))
		case isChange && isFormer && v.Truth() && slices.ContainsFunc(textsOf(true, dict.Get(successor)), s.Holds):
			v = value.Str(Stars)
		default:
			v = s.copyOf(v, isChange)
		}
		if shown := s.Text(name); shown != name {
			key = value.Str(Lengthen(shown, repeats[shown]))
			repeats[shown]++
		}
		masked.SetKey(key, v)
	}
	return masked
}

// Lengthen adds stars to a masked name, to keep it apart from others that masking has made alike.
func Lengthen(masked string, stars int) string {
	return strings.Replace(masked, Stars, Stars+strings.Repeat("*", stars), 1)
}

// Diff is Text for a diff. If the change involves a secret, each removed line keeps
// only the start that it shares with an added one. A Set with no Memory of older
// secrets does so even if a secret is only near the change.
func (s *Set) Diff(diff string) string {
	if s.Empty() {
		return diff
	}
	lines := strings.Split(diff, "\n")
	var added []string
	wary, involved := !s.remembers(), false
	for i, line := range lines {
		margin, text := cutMargin(line)
		masked := s.Text(text)
		involved = involved || masked != text && (wary || margin != " ")
		if lines[i] = margin + masked; strings.HasSuffix(margin, "+") {
			added = append(added, masked)
		}
	}
	slices.Sort(added)
	for i, line := range lines {
		if margin, text := cutMargin(line); involved && strings.HasSuffix(margin, "-") && strings.TrimSpace(text) != "" && line != "--- " {
			lines[i] = margin + sharedLabel(text, added) + Stars
		}
	}
	return strings.Join(lines, "\n")
}

// cutMargin splits a line of a diff after its sign, before which a comment may have indented it.
func cutMargin(line string) (margin, text string) {
	text = strings.TrimLeft(line, "\r\t")
	if text != "" && strings.Contains("+- ", text[:1]) {
		text = text[1:]
	}
	return line[:len(line)-len(text)], text
}

// sharedLabel returns the longest start of a line, such as "password = ", that one of the sorted others has too.
func sharedLabel(line string, others []string) string {
	at, _ := slices.BinarySearch(others, line)
	longest := 0
	for _, other := range others[max(at-1, 0):min(at+1, len(others))] {
		shared := 0
		for shared < min(len(line), len(other)) && line[shared] == other[shared] {
			shared++
		}
		longest = max(longest, shared)
	}
	label, _, _ := strings.Cut(line[:longest], Stars)
	return label[:strings.LastIndexAny(label, " \t=:\"'>")+1]
}
