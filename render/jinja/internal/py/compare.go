package py

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

// Comparison returns the function of a comparison operator.
func Comparison(op string) func(r *Runtime, a, b value.Value) bool {
	switch op {
	case "==":
		return (*Runtime).Equal
	case "!=":
		return func(r *Runtime, a, b value.Value) bool { return !r.Equal(a, b) }
	case "in":
		return func(r *Runtime, a, b value.Value) bool { return r.Contains(b, a) }
	case "not in":
		return func(r *Runtime, a, b value.Value) bool { return !r.Contains(b, a) }
	}
	wanted, orEqual := -1, len(op) == 2
	if op[0] == '>' {
		wanted = 1
	}
	return func(r *Runtime, a, b value.Value) bool {
		order := r.order(op, a, b)
		return order == wanted || orEqual && order == 0
	}
}

// Equal is Python's ==.
func (r *Runtime) Equal(a, b value.Value) bool {
	if x, ok := a.(value.Str); ok {
		if y, ok := b.(value.Str); ok {
			r.Spend(len(x))
			return x == y
		}
	}
	if x, y := isBlank(a), isBlank(b); x || y {
		return x && y
	}
	if length, sized := size(a); sized {
		if other, sized := size(b); !sized || length != other {
			return false
		}
		a, b = r.comparable(r.Finite(a)), r.comparable(b)
	}
	return value.Equal(a, b)
}

// comparable turns the collections that only this package knows into ones that value.Equal does.
func (r *Runtime) comparable(v value.Value) value.Value {
	switch v := v.(type) {
	case Group:
		return v.Tuple
	case *View:
		if v.part == "items" {
			return value.NewTuple(value.Bytes(v.part), v.dict)
		}
		if v.part == "keys" {
			return r.NewSet(v.items())
		}
	}
	return v
}

// Contains is Python's `item in container`.
func (r *Runtime) Contains(container, item value.Value) bool {
	switch c := container.(type) {
	case value.Str, value.Markup:
		part, ok := value.AsString(item)
		if !ok {
			panic(Errorf("'in <string>' requires string as left operand, not %s", Defined(item).Type()))
		}
		s, _ := value.AsString(c)
		r.Spend(len(s))
		return strings.Contains(s, part)
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			r.Spend(len(c))
			return strings.Contains(string(c), string(part))
		}
	case *value.Dict:
		return c.GetKey(r.Key(item)) != nil
	case *value.Set:
		return r.Contains(&c.Members, item)
	case *View:
		if c.part == "keys" {
			return r.Contains(c.dict, item)
		}
	case *Iterator:
		for next := c.Next(); next != nil; next = c.Next() {
			if r.Spend(ItemCost); r.Equal(next, item) {
				return true
			}
		}
	case Group:
	case Object:
		name, ok := value.AsString(item)
		return ok && c.Attr(name) != nil
	}
	return r.Index(r.Items(container), item) >= 0
}

// Index returns the place of the first item equal to wanted, or -1.
func (r *Runtime) Index(items []value.Value, wanted value.Value) int {
	return slices.IndexFunc(items, func(item value.Value) bool { return r.Equal(item, wanted) })
}

// unordered is the order of a NaN, and of two sets when neither holds the other.
const unordered = 2

// Compare orders two values as Python's sorting does.
func (r *Runtime) Compare(a, b value.Value) int {
	r.Spend(ItemCost)
	return r.order("<", a, b) % unordered
}

func (r *Runtime) order(op string, a, b value.Value) int {
	if x, ok := value.AsString(a); ok {
		if y, ok := value.AsString(b); ok {
			r.Spend(min(len(x), len(y)))
			return strings.Compare(x, y)
		}
	}
	if IsNumber(a) && IsNumber(b) {
		return orderNumbers(a, b)
	}
	if a.Type() == b.Type() {
		switch a := a.(type) {
		case value.Bytes:
			return cmp.Compare(a, b.(value.Bytes))
		case *value.List, *value.Tuple, Group:
			return r.orderItems(op, itemsOf(a), itemsOf(b))
		case *value.Set:
			return r.orderSets(a, b.(*value.Set))
		}
	}
	panic(Errorf("'%s' not supported between instances of '%s' and '%s'", op, Defined(a).Type(), Defined(b).Type()))
}

func orderNumbers(a, b value.Value) int {
	if x, y, ok := bothInts(a, b); ok {
		return cmp.Compare(x, y)
	}
	if x, y := AsBig(a), AsBig(b); x != nil && y != nil {
		return x.Cmp(y)
	}
	x, _ := value.AsFloat(a)
	y, _ := value.AsFloat(b)
	if math.IsNaN(x) || math.IsNaN(y) {
		return unordered
	}
	return cmp.Compare(x, y)
}

func (r *Runtime) orderItems(op string, a, b []value.Value) int {
	for i := range min(len(a), len(b)) {
		// Finite bounds this recursion, which Equal may not when lengths differ.
		if !r.Equal(r.Finite(a[i]), b[i]) {
			return r.order(op, a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (r *Runtime) orderSets(a, b *value.Set) int {
	shared := r.intersection(a, b).Members.Len()
	if shared < min(a.Members.Len(), b.Members.Len()) {
		return unordered
	}
	return cmp.Compare(a.Members.Len(), b.Members.Len())
}

// Sorted returns items in the order of their keys. Equal ones keep their order.
func (r *Runtime) Sorted(items []value.Value, key func(value.Value) value.Value, reverse bool) []value.Value {
	type keyed struct {
		key   value.Value
		place int
	}
	order := make([]keyed, len(items))
	for i, item := range items {
		order[i] = keyed{key(item), i}
	}
	slices.SortFunc(order, func(a, b keyed) int {
		if reverse {
			return cmp.Or(r.Compare(b.key, a.key), a.place-b.place)
		}
		return cmp.Or(r.Compare(a.key, b.key), a.place-b.place)
	})
	sorted := make([]value.Value, len(items))
	for i, entry := range order {
		sorted[i] = items[entry.place]
	}
	return sorted
}

// Itself is the key that sorts values as they are.
func Itself(v value.Value) value.Value { return v }
