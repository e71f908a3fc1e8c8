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
	text, ok := value.AsChars(v)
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
