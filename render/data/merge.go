package data

import (
	"fmt"
	"slices"

	"github.com/brine/brine/render/value"
)

// Merge returns src merged over dest by one of Salt's strategies. The result shares values
// with src. As in Salt, "overwrite" also changes dest, and "list" keeps only dest's keys.
func Merge(dest, src *value.Dict, strategy string, mergeLists bool) (*value.Dict, error) {
	switch strategy {
	case "", "smart", "recurse":
	case "none":
		mergeLists = false
	case "overwrite":
		for key, v := range src.All() {
			if dest.GetKey(key) != nil {
				dest.SetKey(key, v)
			}
		}
	case "list":
		return pairUp(dest, src), nil
	case "aggregate":
		// Below the top level only yamlex tags aggregate, and brine has none.
		merged := dest.Copy()
		merged.Update(src)
		return merged, nil
	default:
		return nil, fmt.Errorf("unknown merge strategy %q: use smart, recurse, overwrite, aggregate, list or none", strategy)
	}
	merged := Clone(dest)
	Update(merged, src, mergeLists)
	return merged, nil
}

// Clone returns a deep copy of d.
func Clone(d *value.Dict) *value.Dict {
	clone, _ := value.DeepCopy(d).(*value.Dict)
	return clone
}

func pairUp(dest, src *value.Dict) *value.Dict {
	paired := value.NewDict(dest.Len())
	for key, v := range dest.All() {
		if other := src.GetKey(key); other != nil {
			v = value.NewList(v, other)
		}
		paired.SetKey(key, v)
	}
	return paired
}

// Update merges src into dest in place, recursively. Values of src are shared, not copied.
// With mergeLists, a list gains the items that it lacks instead of being replaced.
func Update(dest, src *value.Dict, mergeLists bool) {
	updater{mergeLists: mergeLists}.update(dest, src)
}

type updater struct {
	mergeLists bool
	open       []*value.Dict // the sources being merged, to end the walk of one that holds itself
}

func (u updater) update(dest, src *value.Dict) {
	if dest == src || slices.Contains(u.open, src) {
		return
	}
	u.open = append(u.open, src)
	for _, entry := range src.Entries() {
		merged := entry.Value
		switch old := dest.GetKey(entry.Key).(type) {
		case *value.Dict:
			if newer, ok := merged.(*value.Dict); ok {
				u.update(old, newer)
				continue
			}
		case *value.List:
			if newer, ok := merged.(*value.List); ok && u.mergeLists {
				merged = Union(old, newer)
			}
		}
		dest.SetKey(entry.Key, merged)
	}
}

// Union returns a deep copy of old, followed by the items of newer that old lacks.
func Union(old, newer *value.List) *value.List {
	merged, _ := value.DeepCopy(old).(*value.List)
	var scalars value.Dict
	var containers []value.Value
	for _, item := range old.Items {
		if value.Hashable(item) {
			scalars.SetKey(item, value.None)
		} else {
			containers = append(containers, item)
		}
	}
	for _, item := range newer.Items {
		var present bool
		if value.Hashable(item) {
			present = scalars.GetKey(item) != nil
		} else {
			present = slices.ContainsFunc(containers, func(other value.Value) bool { return value.Equal(item, other) })
		}
		if !present {
			merged.Items = append(merged.Items, item)
		}
	}
	return merged
}
