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

func dictMethods() Table {
	t := Table{}
	add := func(name, params string, run func(c Call, d *value.Dict) value.Value) {
		t.Add(name, params, func(c Call) value.Value { return run(c, c.Self.(*value.Dict)) })
	}
	add("keys values items", "", func(c Call, d *value.Dict) value.Value { return &View{d, c.Builtin.Name} })
	add("copy", "", func(_ Call, d *value.Dict) value.Value { return d.Copy() })
	add("clear", "", func(_ Call, d *value.Dict) value.Value { d.Clear(); return value.None })
	add("update", "* **", func(c Call, d *value.Dict) value.Value { c.Fill(d); return value.None })
	add("get", "key default?", func(c Call, d *value.Dict) value.Value {
		if found := d.GetKey(c.Key(c.Args[0])); found != nil {
			return found
		}
		return c.Or(1, value.None)
	})
	add("setdefault", "key default?", func(c Call, d *value.Dict) value.Value {
		if d.GetKey(c.Key(c.Args[0])) == nil {
			d.SetKey(c.Args[0], c.Storable(d, c.Or(1, value.None)))
		}
		return d.GetKey(c.Args[0])
	})
	add("pop", "key default?", func(c Call, d *value.Dict) value.Value {
		if removed := d.DeleteKey(c.Key(c.Args[0])); removed != nil {
			return removed
		}
		if preset := c.Arg(1); preset != nil {
			return preset
		}
		return mustFind(d, c.Args[0])
	})
	add("popitem", "last?", func(c Call, d *value.Dict) value.Value {
		entry := c.popEntry(d, c.Flag(0, true))
		return value.NewTuple(entry.Key, entry.Value)
	})
	add("move_to_end", "key last?", func(c Call, d *value.Dict) value.Value {
		moved := value.DictOf(value.Entry{Key: c.Args[0], Value: mustFind(d, c.Key(c.Args[0]))})
		if d.DeleteKey(c.Args[0]); !c.Flag(1, true) {
			moved.Update(d)
			d.Clear()
		}
		d.Update(moved)
		return value.None
	})
	t.Add("fromkeys", "iterable value?", func(c Call) value.Value {
		d := &value.Dict{}
		for _, key := range c.Items(c.Args[0]) {
			d.SetKey(c.Key(key), c.Or(1, value.None))
		}
		return d
	})
	return t
}

func (c Call) popEntry(d *value.Dict, last bool) value.Entry {
	if d.Len() == 0 {
		panic(c.Errorf("the %s is empty", c.Self.Type()))
	}
	entry := d.Entries()[0]
	if last {
		entry = d.Entries()[d.Len()-1]
	}
	d.DeleteKey(entry.Key)
	return entry
}

// Fill stores in d what dict() and update() take: a mapping or pairs, then keywords.
func (c Call) Fill(d *value.Dict) *value.Dict {
	if len(c.Args) > 1 {
		panic(c.Errorf("expected at most 1 argument, got %d", len(c.Args)))
	}
	store := func(key, v value.Value) { d.SetKey(c.Key(key), c.Storable(d, v)) }
	if other, ok := c.Arg(0).(*value.Dict); ok {
		for key, v := range other.All() {
			store(key, v)
		}
	} else if len(c.Args) == 1 {
		for _, item := range c.Items(c.Args[0]) {
			pair := c.Unpack(item, 2)
			store(pair[0], pair[1])
		}
	}
	for key, v := range c.Keywords.All() {
		store(key, v)
	}
	return d
}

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
