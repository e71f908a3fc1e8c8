package py

import (
	"slices"

	"github.com/brine/brine/render/value"
)

// NewSet returns a set of items.
func (r *Runtime) NewSet(items []value.Value) *value.Set {
	set := &value.Set{}
	for _, item := range items {
		set.Members.SetKey(r.Key(item), value.None)
	}
	return set
}

func (r *Runtime) keep(a, b *value.Set, shared bool) *value.Set {
	return r.NewSet(slices.DeleteFunc(r.Items(a), func(item value.Value) bool { return r.Contains(b, item) != shared }))
}

func (r *Runtime) intersection(a, b *value.Set) *value.Set { return r.keep(a, b, true) }
func (r *Runtime) difference(a, b *value.Set) *value.Set   { return r.keep(a, b, false) }

func (r *Runtime) union(a, b *value.Set) *value.Set {
	return r.NewSet(append(r.Items(a), r.Items(b)...))
}

func (r *Runtime) symmetricDifference(a, b *value.Set) *value.Set {
	return r.union(r.difference(a, b), r.difference(b, a))
}

func setMethods() Table {
	t := Table{}
	add := func(name, params string, run func(c Call, s *value.Set) value.Value) {
		t.Add(name, params, func(c Call) value.Value { return run(c, c.Self.(*value.Set)) })
	}
	algebra := func(name, inPlace string, combine func(*Runtime, *value.Set, *value.Set) *value.Set) {
		combined := func(c Call, s *value.Set) value.Value {
			s = c.NewSet(c.Items(s))
			for _, other := range c.Args {
				s = combine(c.Runtime, s, c.NewSet(c.Items(other)))
			}
			return s
		}
		add(name, "*", combined)
		add(inPlace, "*", func(c Call, s *value.Set) value.Value { *s = *combined(c, s).(*value.Set); return value.None })
	}
	algebra("union copy", "update", (*Runtime).union)
	algebra("intersection", "intersection_update", (*Runtime).intersection)
	algebra("difference", "difference_update", (*Runtime).difference)
	algebra("symmetric_difference", "symmetric_difference_update", (*Runtime).symmetricDifference)
	add("issubset", "other", func(c Call, s *value.Set) value.Value {
		return value.Bool(!c.difference(s, c.NewSet(c.Items(c.Args[0]))).Truth())
	})
	add("issuperset", "other", func(c Call, s *value.Set) value.Value {
		return value.Bool(!c.difference(c.NewSet(c.Items(c.Args[0])), s).Truth())
	})
	add("isdisjoint", "other", func(c Call, s *value.Set) value.Value {
		return value.Bool(!c.intersection(s, c.NewSet(c.Items(c.Args[0]))).Truth())
	})
	add("add", "element", func(c Call, s *value.Set) value.Value {
		s.Members.SetKey(c.Key(c.Args[0]), value.None)
		return value.None
	})
	add("discard remove", "element", func(c Call, s *value.Set) value.Value {
		if s.Members.DeleteKey(c.Key(c.Args[0])) == nil && c.Builtin.Name == "remove" {
			mustFind(&s.Members, c.Args[0])
		}
		return value.None
	})
	add("pop", "", func(c Call, s *value.Set) value.Value { return c.popEntry(&s.Members, false).Key })
	add("clear", "", func(_ Call, s *value.Set) value.Value { s.Members.Clear(); return value.None })
	return t
}
