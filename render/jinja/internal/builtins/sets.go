package builtins

import (
	"slices"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// addSets adds Salt's set filters. They give a list, unless no operand is a list, dict or set.
func addSets(t py.Table) {
	operation := func(name string, combine func(c py.Call, a, b value.Value) []value.Value) {
		t.Add(name, "lst2", func(c py.Call) value.Value {
			return distinct(c, combine(c, rereadable(c, c.Self), rereadable(c, c.Args[0])), isMutable(c.Self) || isMutable(c.Args[0]))
		})
	}
	t.Add("unique", "", func(c py.Call) value.Value { return distinct(c, c.Items(c.Self), isMutable(c.Self)) })
	operation("union", together)
	operation("intersect", func(c py.Call, a, b value.Value) []value.Value { return keepItems(c.Items(a), memberOf(c, b)) })
	operation("difference", without)
	operation("symmetric_difference", func(c py.Call, a, b value.Value) []value.Value {
		inA, inB := memberOf(c, a), memberOf(c, b)
		return keepItems(together(c, a, b), func(item value.Value) bool { return inA(item) != inB(item) })
	})
	t.Add("compare_lists", "new", func(c py.Call) value.Value {
		before, after, changes := rereadable(c, c.Self), rereadable(c, c.Args[0]), &value.Dict{}
		if added := without(c, after, before); added != nil {
			changes.Set("new", value.NewList(added...))
		}
		if removed := without(c, before, after); removed != nil {
			changes.Set("old", value.NewList(removed...))
		}
		return changes
	})
}

// bag is a set that can also hold what is not hashable.
type bag struct {
	*py.Runtime
	hashed value.Dict
	others []value.Value
}

// memberOf is Python's `in`, without a scan for each question.
func memberOf(c py.Call, container value.Value) func(value.Value) bool {
	if isString(container) {
		return func(item value.Value) bool { return c.Contains(container, item) }
	}
	b := &bag{Runtime: c.Runtime}
	for _, item := range c.Items(container) {
		b.add(item)
	}
	return b.has
}

func rereadable(c py.Call, v value.Value) value.Value {
	if is[*py.Iterator](v) {
		return value.NewList(c.Items(v)...)
	}
	return v
}

func (b *bag) add(v value.Value) {
	if value.Hashable(b.Finite(v)) {
		b.hashed.SetKey(b.Key(v), value.None)
	} else {
		b.others = append(b.others, v)
	}
}

func (b *bag) has(v value.Value) bool {
	if value.Hashable(b.Finite(v)) {
		return b.Contains(&b.hashed, v)
	}
	return b.Index(b.others, v) >= 0
}

// together returns the items of both. A list joins only another list, so that a name is not taken for its letters.
func together(c py.Call, a, b value.Value) []value.Value {
	if isMutable(c.Self) || isMutable(c.Args[0]) {
		return c.Items(py.Arithmetic("+").Apply(c.Runtime, a, b))
	}
	return slices.Concat(c.Items(a), c.Items(b))
}

func without(c py.Call, items, unwanted value.Value) []value.Value {
	isUnwanted := memberOf(c, unwanted)
	return keepItems(c.Items(items), func(item value.Value) bool { return !isUnwanted(item) })
}

func distinct(c py.Call, items []value.Value, asList bool) value.Value {
	if !asList {
		return c.NewSet(inHashOrder(c.Items(c.NewSet(items))))
	}
	seen := &bag{Runtime: c.Runtime}
	return value.NewList(keepItems(items, func(item value.Value) bool {
		if seen.has(item) {
			return false
		}
		seen.add(item)
		return true
	})...)
}
