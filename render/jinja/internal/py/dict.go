package py

import (
	"github.com/brine/brine/render/value"
)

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
	t.Add("fromkeys", "iterable value?", func(c Call) value.Value {
		d := &value.Dict{}
		for _, key := range c.Items(c.Args[0]) {
			d.SetKey(c.Key(key), c.Or(1, value.None))
		}
		return d
	})
	return t
}

func orderedDictMethods() Table {
	t := dictMethods()
	t.Add("move_to_end", "key last?", func(c Call) value.Value {
		d := c.Self.(*value.Dict)
		moved := value.DictOf(value.Entry{Key: c.Args[0], Value: mustFind(d, c.Key(c.Args[0]))})
		if d.DeleteKey(c.Args[0]); !c.Flag(1, true) {
			moved.Update(d)
			d.Clear()
		}
		d.Update(moved)
		return value.None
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

func mustFind(d *value.Dict, key value.Value) value.Value {
	found := d.GetKey(key)
	if found == nil {
		panic(Errorf("KeyError: %s", brief(key)))
	}
	return found
}
