package builtins

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

func addSequences(t py.Table) {
	t.Add("default d", "default_value? boolean?", func(c py.Call) value.Value {
		if py.IsUndefined(c.Self) || c.Flag(1, false) && !c.Self.Truth() {
			return c.Or(0, value.Str(""))
		}
		return c.Self
	})
	t.Add("attr", "name", func(c py.Call) value.Value {
		if found := c.Attribute(c.Self, c.Str(0), py.MethodsNamed(c.Str(0))); found != nil {
			return found
		}
		return c.Missing(c.Self, c.Args[0])
	})
	t.Add("length count", "", func(c py.Call) value.Value { return value.Int(py.Len(c.Self)) })
	t.Add("list", "", func(c py.Call) value.Value { return value.NewList(slices.Clone(c.Items(c.Self))...) })
	t.Add("items", "", func(c py.Call) value.Value {
		if py.IsUndefined(c.Self) {
			return py.NewIterator(nil)
		}
		return py.NewIterator(py.Pairs(c.MustDict(c.Self)))
	})
	t.Add("first", "", first)
	t.Add("last", "", func(c py.Call) value.Value { return pickOne(c, func(count int) int { return count - 1 }) })
	t.Add("reverse", "", reverse)
	t.Add("join", "d? attribute?", func(c py.Call) value.Value {
		get := getter(c, c.Arg(1), nil)
		parts := mapItems(c.Items(c.Self), func(item value.Value) string { return c.String(get(item)) })
		return value.Str(py.Join(parts, c.String(c.Or(0, value.Str("")))))
	})
	t.Add("sum", "attribute? start?", func(c py.Call) value.Value {
		return sum(c, c.Or(1, value.Int(0)), mapItems(c.Items(c.Self), getter(c, c.Arg(0), nil)))
	})
	t.Add("min max", "", extreme)
	t.Add("sort", "reverse? case_sensitive? attribute?", sortItems)
	t.Add("dictsort", "case_sensitive? by? reverse?", dictSort)
	t.Add("groupby", "attribute default? case_sensitive?", groupBy)
	t.Add("batch", "linecount fill_with?", batch)
	t.Add("slice", "slices fill_with?", columns)
}

func first(c py.Call) value.Value {
	if it, ok := c.Self.(*py.Iterator); ok {
		if item := it.Next(); item != nil {
			return item
		}
		return c.Hint("No first item, sequence was empty.")
	}
	return pickOne(c, func(int) int { return 0 })
}

func pickOne(c py.Call, place func(count int) int) value.Value {
	if is[*py.Iterator](c.Self) {
		panic(c.Errorf("cannot pick from a generator: put |list before it"))
	}
	items := c.Items(c.Self)
	if len(items) == 0 {
		return c.Hint("No " + c.Builtin.Name + " item, sequence was empty.")
	}
	return items[place(len(items))]
}

func reverse(c py.Call) value.Value {
	if s, ok := value.AsString(c.Self); ok {
		return c.Like(py.Backwards(s))
	}
	items := py.Reversed(c.Items(c.Self))
	if is[*py.Iterator](c.Self) || is[*value.Set](c.Self) {
		return value.NewList(items...)
	}
	return py.NewIterator(items)
}

func sum(c py.Call, total value.Value, items []value.Value) value.Value {
	if isString(total) {
		panic(c.Errorf("cannot add strings: use join"))
	}
	add := py.Arithmetic("+")
	for _, item := range items {
		total = add.Apply(c.Runtime, total, item)
	}
	return total
}

func extreme(c py.Call) value.Value {
	items := c.Items(c.Self)
	if len(items) == 0 {
		panic(c.Errorf("the sequence is empty"))
	}
	if c.Builtin.Name == "min" {
		return slices.MinFunc(items, c.Compare)
	}
	return slices.MaxFunc(items, c.Compare)
}

func sortItems(c py.Call) value.Value {
	attributes := []value.Value{c.Arg(2)}
	if isString(attributes[0]) {
		attributes = value.Strs(strings.SplitN(c.Str(2), ",", 100)).Items
	}
	keys := mapItems(attributes, func(attribute value.Value) func(value.Value) value.Value {
		return folded(getter(c, attribute, nil), c.Flag(1, false))
	})
	// Even one key goes in a tuple, so that equal values need not be orderable.
	key := func(item value.Value) value.Value {
		parts := make([]value.Value, len(keys))
		for i, key := range keys {
			parts[i] = c.Account(key(item))
		}
		return value.NewTuple(parts...)
	}
	return value.NewList(c.Sorted(c.Items(c.Self), key, c.Flag(0, false))...)
}

func dictSort(c py.Call) value.Value {
	place := slices.Index([]string{"key", "value"}, c.StrOr(1, "key"))
	if place < 0 {
		panic(c.Errorf("sorts by either 'key' or 'value'"))
	}
	key := folded(func(pair value.Value) value.Value { return pair.(*value.Tuple).Items[place] }, c.Flag(0, false))
	return value.NewList(c.Sorted(py.Pairs(c.MustDict(c.Self)), key, c.Flag(2, false))...)
}

func groupBy(c py.Call) value.Value {
	get := getter(c, c.Args[0], c.Arg(1))
	key := folded(get, c.Flag(2, false))
	groups, members := &value.List{}, &value.List{}
	for i, item := range c.Sorted(c.Items(c.Self), key, false) {
		if i == 0 || !c.Equal(key(item), key(members.Items[0])) {
			members = &value.List{}
			groups.Items = append(groups.Items, py.Group{Tuple: value.NewTuple(get(item), members)})
		}
		members.Items = append(members.Items, item)
	}
	return groups
}

func positiveCount(c py.Call) int {
	count := c.Int(0, 0)
	if count <= 0 {
		panic(c.Errorf("the count must be positive"))
	}
	py.CheckItems(count)
	return count
}

func batch(c py.Call) value.Value {
	var rows []value.Value
	size := positiveCount(c)
	for row := range slices.Chunk(slices.Clone(c.Items(c.Self)), size) {
		for c.Has(1) && len(row) < size {
			row = append(row, c.Args[1])
		}
		rows = append(rows, value.NewList(row...))
	}
	return py.NewIterator(rows)
}

func columns(c py.Call) value.Value {
	items, all := c.Items(c.Self), make([]value.Value, positiveCount(c))
	size, longer := len(items)/len(all), len(items)%len(all)
	for i := range all {
		count := size
		if i < longer {
			count++
		}
		column := slices.Clone(items[:count])
		if items = items[count:]; c.Has(1) && i >= longer {
			column = append(column, c.Args[1])
		}
		all[i] = value.NewList(column...)
	}
	return py.NewIterator(all)
}
