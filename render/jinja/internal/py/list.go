package py

import (
	"slices"

	"github.com/brine/brine/render/value"
)

func tupleMethods() Table {
	t := Table{}
	t.Add("count", "value", func(c Call) value.Value {
		count := 0
		for _, item := range c.Items(c.Self) {
			if c.Equal(item, c.Args[0]) {
				count++
			}
		}
		return value.Int(count)
	})
	t.Add("index", "value start? stop?", func(c Call) value.Value {
		items := c.Items(c.Self)
		from, to := clamp(c.Int(1, 0), len(items)), clamp(c.Int(2, len(items)), len(items))
		return value.Int(from + c.mustIndex(items[from:max(from, to)]))
	})
	return t
}

func (c Call) mustIndex(items []value.Value) int {
	i := c.Index(items, c.Args[0])
	if i < 0 {
		panic(c.Errorf("the value is not in the %s", c.Self.Type()))
	}
	return i
}

// clamp turns an index that may be negative or too large into a place from 0 to length.
func clamp(i, length int) int {
	if i < 0 {
		i += length
	}
	return max(0, min(i, length))
}

func listMethods() Table {
	t := tupleMethods()
	change := func(name, params string, changed func(c Call, items []value.Value) []value.Value) {
		t.Add(name, params, func(c Call) value.Value {
			list := c.Self.(*value.List)
			list.Items = changed(c, list.Items)
			CheckItems(len(list.Items))
			return value.None
		})
	}
	change("append", "object", func(c Call, items []value.Value) []value.Value { return append(items, c.Storable(c.Self, c.Args[0])) })
	change("extend", "iterable", func(c Call, items []value.Value) []value.Value {
		for _, item := range c.Items(c.Args[0]) {
			items = append(items, c.Storable(c.Self, item))
		}
		return items
	})
	change("clear", "", func(Call, []value.Value) []value.Value { return nil })
	change("reverse", "", func(_ Call, items []value.Value) []value.Value { return Reversed(items) })
	change("insert", "index object", func(c Call, items []value.Value) []value.Value {
		return slices.Insert(items, clamp(c.Int(0, 0), len(items)), c.Storable(c.Self, c.Args[1]))
	})
	change("remove", "value", func(c Call, items []value.Value) []value.Value {
		i := c.mustIndex(items)
		return slices.Delete(items, i, i+1)
	})
	change("sort", "key? reverse?", func(c Call, items []value.Value) []value.Value {
		if !c.Has(0) {
			return c.Sorted(items, Itself, c.Flag(1, false))
		}
		key, ok := c.Args[0].(Function)
		if !ok {
			panic(c.Mismatch("a method as the key", c.Args[0]))
		}
		return c.Sorted(slices.Clone(items), func(item value.Value) value.Value {
			return key.Invoke(c.Runtime, key.Self, value.Args{Positional: []value.Value{item}})
		}, c.Flag(1, false))
	})
	t.Add("copy", "", func(c Call) value.Value { return value.NewList(slices.Clone(itemsOf(c.Self))...) })
	t.Add("pop", "index?", listPop)
	return t
}

// Reversed returns a reversed copy of items.
func Reversed(items []value.Value) []value.Value { return pick(items, len(items)-1, len(items), -1) }

func listPop(c Call) value.Value {
	list, i := c.Self.(*value.List), c.Int(0, -1)
	if i < 0 {
		i += len(list.Items)
	}
	if i < 0 || i >= len(list.Items) {
		panic(c.Errorf("index out of range"))
	}
	item := list.Items[i]
	list.Items = slices.Delete(list.Items, i, i+1)
	return item
}
