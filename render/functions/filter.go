package functions

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

// filterOptions are what grains.filter_by and pillar.filter_by share.
type filterOptions struct {
	Merge   value.Value `arg:"merge" doc:"A dict to merge over the choice."`
	Default value.Value `arg:"default" doc:"The key to choose if none matches; \"default\" if not given."`
	Base    value.Value `arg:"base" doc:"The key of an entry to merge the choice over."`
}

func (o filterOptions) choose(table *value.Dict, selector value.Value) (value.Value, error) {
	chosen := firstMatch(table, selector)
	if chosen == nil {
		chosen = table.GetKey(either(o.Default, value.Str("default")))
	}
	var base value.Value
	if value.Truthy(o.Base) {
		base = table.GetKey(o.Base)
	}
	if value.IsNone(chosen) {
		chosen = base
	} else if base, ok := base.(*value.Dict); ok {
		over, ok := chosen.(*value.Dict)
		if !ok {
			return nil, errors.New("filter_by can merge only a dictionary over its base")
		}
		base = data.Clone(base)
		data.Update(base, over, false)
		chosen = base
	}
	return mergeIntoChoice(chosen, o.Merge, false)
}

// firstMatch returns the entry whose key, as a glob, matches the selector or the earliest of its items.
func firstMatch(table *value.Dict, selector value.Value) value.Value {
	var candidates []value.Value
	if list, ok := selector.(*value.List); ok {
		candidates = list.Items
	} else if selector != nil {
		candidates = []value.Value{selector}
	}
	for _, candidate := range candidates {
		text := value.String(candidate)
		i := slices.IndexFunc(table.Entries(), func(e value.Entry) bool { return regex.Glob(value.String(e.Key), text) })
		if i >= 0 && !value.IsNone(table.Entries()[i].Value) {
			return table.Entries()[i].Value
		}
	}
	return nil
}

// mergeIntoChoice changes chosen in place, and so the table that it came from, as Salt does.
func mergeIntoChoice(chosen, merge value.Value, mergeLists bool) (value.Value, error) {
	if !value.Truthy(merge) {
		return either(chosen, value.None), nil
	}
	over, ok := merge.(*value.Dict)
	if !ok {
		return nil, errors.New("filter_by merge argument must be a dictionary")
	}
	if value.IsNone(chosen) {
		return over, nil
	}
	dict, ok := chosen.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("filter_by cannot merge into the chosen %s: it must be a dictionary", chosen.Type())
	}
	data.Update(dict, data.Clone(over), mergeLists)
	return dict, nil
}
