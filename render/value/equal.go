package value

import "slices"

// maxDepth stops walks over values that contain themselves.
const maxDepth = 500

// Equal is Python's ==.
func Equal(a, b Value) bool { return equal(a, b, 0) }

func equal(a, b Value, depth int) bool {
	if depth > maxDepth {
		return false
	}
	same := func(x, y Value) bool { return equal(x, y, depth+1) }
	switch a := a.(type) {
	case Str, Markup:
		x, _ := AsString(a)
		y, ok := AsString(b)
		return ok && x == y
	case Bool, Int, BigInt, Float:
		return equalNumbers(a, b)
	case *List:
		b, ok := b.(*List)
		return ok && (a == b || slices.EqualFunc(a.Items, b.Items, same))
	case *Tuple:
		b, ok := b.(*Tuple)
		return ok && slices.EqualFunc(a.Items, b.Items, same)
	case *Set:
		b, ok := b.(*Set)
		return ok && same(&a.Members, &b.Members)
	case *Dict:
		b, ok := b.(*Dict)
		return ok && (a == b || a.Len() == b.Len() &&
			!slices.ContainsFunc(a.Entries(), func(e Entry) bool { return !same(e.Value, b.GetKey(e.Key)) }))
	}
	return a == b
}

func equalNumbers(a, b Value) bool {
	switch a := a.(type) {
	case Int:
		switch b.(type) {
		case Int, BigInt:
			return a == b
		}
	case BigInt:
		switch b := b.(type) {
		case Int:
			return false
		case BigInt:
			return a.Cmp(b.Int) == 0
		}
	}
	x, _ := AsFloat(a)
	y, ok := AsFloat(b)
	return ok && x == y
}

// DeepCopy is Python's copy.deepcopy: what v shares within itself, the copy shares too.
func DeepCopy(v Value) Value { return copier{}.copy(v) }

type copier map[Value]Value

func (seen copier) copy(v Value) Value {
	switch v.(type) {
	case *List, *Tuple, *Dict, *Set:
		if done, ok := seen[v]; ok {
			return done
		}
	}
	switch v := v.(type) {
	case *List:
		list := &List{}
		seen[v] = list
		list.Items = seen.copyItems(v.Items)
		return list
	case *Tuple:
		tuple := &Tuple{}
		seen[v] = tuple
		tuple.Items = seen.copyItems(v.Items)
		return tuple
	case *Set:
		return &Set{Members: *v.Members.Copy()}
	case *Dict:
		dict := v.Copy()
		seen[v] = dict
		for i, entry := range dict.entries {
			dict.entries[i].Value = seen.copy(entry.Value)
		}
		return dict
	}
	return v
}

func (seen copier) copyItems(items []Value) []Value {
	copies := make([]Value, len(items))
	for i, item := range items {
		copies[i] = seen.copy(item)
	}
	return copies
}
