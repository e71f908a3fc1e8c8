package py

import (
	"fmt"

	"github.com/brine/brine/render/value"
)

// Object is a value with attributes of its own. Attr returns nil for one that it lacks.
type Object interface {
	value.Value
	Attr(name string) value.Value
}

// Namespace is Jinja's namespace(), whose attributes `set` can change.
type Namespace struct {
	Attrs    value.Dict
	printing bool
}

func (*Namespace) Type() string                   { return "Namespace" }
func (*Namespace) Truth() bool                    { return true }
func (n *Namespace) Attr(name string) value.Value { return n.Attrs.Get(name) }

func (n *Namespace) String() string {
	if n.printing {
		return "..."
	}
	n.printing = true
	defer func() { n.printing = false }()
	return "<Namespace " + value.Repr(&n.Attrs) + ">"
}

// View is what a dict's keys(), values() and items() return.
type View struct {
	dict *value.Dict
	part string
}

func (v *View) Type() string {
	if v.dict.Ordered {
		return "odict_" + v.part
	}
	return "dict_" + v.part
}

func (v *View) Truth() bool    { return v.dict.Truth() }
func (v *View) String() string { return v.Type() + "(" + value.Repr(value.NewList(v.items()...)) + ")" }

func (v *View) items() []value.Value {
	if v.part == "items" {
		return Pairs(v.dict)
	}
	items := make([]value.Value, v.dict.Len())
	for i, entry := range v.dict.Entries() {
		if items[i] = entry.Key; v.part == "values" {
			items[i] = entry.Value
		}
	}
	return items
}

// Pairs returns a (key, value) tuple for each entry.
func Pairs(d *value.Dict) []value.Value {
	n := d.Len()
	pairs, tuples, cells := make([]value.Value, n), make([]value.Tuple, n), make([]value.Value, 2*n)
	for i, entry := range d.Entries() {
		cells[2*i], cells[2*i+1] = entry.Key, entry.Value
		tuples[i].Items = cells[2*i : 2*i+2 : 2*i+2]
		pairs[i] = &tuples[i]
	}
	return pairs
}

// Range is Python's range.
type Range struct{ start, stop, step, count int }

// NewRange returns a range, within the size that Salt's sandbox allows.
func NewRange(start, stop, step int) Range {
	if step == 0 {
		panic(Errorf("range() arg 3 must not be zero"))
	}
	count := steps(start, stop, step)
	if count > maxRange {
		panic(Errorf("range too big: the limit is %d items", maxRange))
	}
	return Range{start, stop, step, int(count)}
}

// steps counts the items of a range. Unsigned differences cannot overflow.
func steps(start, stop, step int) uint64 {
	switch {
	case step > 0 && start < stop:
		return (uint64(stop-start)-1)/uint64(step) + 1
	case step < 0 && start > stop:
		return (uint64(start-stop)-1)/uint64(-step) + 1
	}
	return 0
}

func (Range) Type() string  { return "range" }
func (r Range) Truth() bool { return r.count > 0 }

func (r Range) String() string {
	if r.step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.start, r.stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.start, r.stop, r.step)
}

func (r Range) items() []value.Value {
	items := make([]value.Value, r.count)
	for i := range items {
		items[i] = value.Int(r.start + i*r.step)
	}
	return items
}

// Group is one (grouper, list) pair from the groupby filter.
type Group struct{ *value.Tuple }

// Attr names the two items.
func (g Group) Attr(name string) value.Value {
	switch name {
	case "grouper":
		return g.Items[0]
	case "list":
		return g.Items[1]
	}
	return nil
}

func (g Group) String() string { return value.Repr(g.Tuple) }
