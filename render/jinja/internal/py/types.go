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

// Undefined stands for something missing. Most uses of it fail.
type Undefined struct {
	Owner, Key value.Value // what was asked for Key; no Owner for a variable
	Hint       string      // replaces the usual message
	Lenient    bool        // it is empty and false
}

func (*Undefined) Type() string   { return "Undefined" }
func (*Undefined) Truth() bool    { return false }
func (*Undefined) String() string { return "Undefined" }

// Failure is the error of using u.
func (u *Undefined) Failure() *Error {
	if u.Hint != "" {
		return Errorf("%s", u.Hint)
	}
	if u.Owner == nil {
		return Errorf("Jinja variable %s is undefined", brief(u.Key))
	}
	owner := u.Owner.Type() + " object"
	if value.IsNone(u.Owner) {
		owner = "None"
	}
	if _, named := value.AsString(u.Key); named {
		return Errorf("Jinja variable '%s' has no attribute %s", owner, brief(u.Key))
	}
	return Errorf("Jinja variable %s has no element %s", owner, brief(u.Key))
}

// brief shows a key in a message.
func brief(key value.Value) string {
	switch key.(type) {
	case value.Str, value.Markup, value.Int, value.Float, value.Bool, value.NoneType:
		return fmt.Sprintf("%.200s", value.Repr(key))
	}
	return "<" + key.Type() + ">"
}

// Missing returns the undefined value of a key that owner lacks.
func (r *Runtime) Missing(owner, key value.Value) value.Value {
	return &Undefined{Owner: owner, Key: key, Lenient: r.Lenient}
}

// Hint returns an undefined value that fails with message.
func (r *Runtime) Hint(message string) value.Value {
	return &Undefined{Hint: message, Lenient: r.Lenient}
}

// IsUndefined reports whether v stands for something missing.
func IsUndefined(v value.Value) bool {
	_, undefined := v.(*Undefined)
	return undefined
}

// Defined returns v, and fails if it is undefined.
func Defined(v value.Value) value.Value {
	if u, ok := v.(*Undefined); ok {
		panic(u.Failure())
	}
	return v
}

// isBlank reports whether v is leniently undefined, and fails if it is strictly so.
func isBlank(v value.Value) bool {
	u, ok := v.(*Undefined)
	if ok && !u.Lenient {
		panic(u.Failure())
	}
	return ok
}

// Truth is Python's bool().
func Truth(v value.Value) bool {
	if b, ok := v.(value.Bool); ok {
		return bool(b)
	}
	return !isBlank(v) && v.Truth()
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

// Iterator is a generator: it has no length, is always true, and yields its items once.
type Iterator struct{ items []value.Value }

// NewIterator returns an iterator over items.
func NewIterator(items []value.Value) *Iterator { return &Iterator{items} }

func (*Iterator) Type() string   { return "generator" }
func (*Iterator) Truth() bool    { return true }
func (*Iterator) String() string { return "<generator object>" }

// Next takes one item, or returns nil.
func (it *Iterator) Next() value.Value {
	if len(it.items) == 0 {
		return nil
	}
	first := it.items[0]
	it.items = it.items[1:]
	return first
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
