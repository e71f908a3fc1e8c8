package py

import (
	"github.com/brine/brine/render/value"
)

// Iterator is a generator: it has no length, is always true, and yields its items once.
type Iterator struct {
	items []value.Value
	// failure is what stopped the items from being made. Python makes them one at a
	// time, so it strikes only a reader who goes past the last of them.
	failure *Error
}

// NewIterator returns an iterator over items.
func NewIterator(items []value.Value) *Iterator { return &Iterator{items: items} }

// Generate returns an iterator over what each makes of the items of source, leaving out nil.
func (r *Runtime) Generate(source value.Value, each func(value.Value) value.Value) (it *Iterator) {
	it = &Iterator{}
	defer func() {
		if cause := recover(); cause != nil {
			if it.failure, _ = cause.(*Error); it.failure == nil || r.halted != nil {
				panic(cause)
			}
		}
	}()
	cursor := r.Cursor(source)
	for item := cursor.Next(); item != nil; item = cursor.Next() {
		r.Spend(ItemCost)
		if made := each(item); made != nil {
			it.items = append(it.items, made)
		}
	}
	return it
}

func (*Iterator) Type() string   { return "generator" }
func (*Iterator) Truth() bool    { return true }
func (*Iterator) String() string { return "<generator object>" }

// Next takes one item, or returns nil.
func (it *Iterator) Next() value.Value {
	if len(it.items) == 0 {
		it.drain()
		return nil
	}
	first := it.items[0]
	it.items = it.items[1:]
	return first
}

// drain takes all the items that are left.
func (it *Iterator) drain() []value.Value {
	if it.failure != nil {
		panic(it.failure)
	}
	items := it.items
	it.items = nil
	return items
}

// Cursor reads a collection one item at a time. As in Python, it sees what is added
// to a list meanwhile and a dict's new values, and fails if a dict changes its size.
type Cursor struct {
	list     *value.List
	next     int
	iterator *Iterator // replaces list
	view     View      // what list was made from, if that is a dict
}

// Cursor starts to read v.
func (r *Runtime) Cursor(v value.Value) (c Cursor) {
	switch v := v.(type) {
	case *value.List:
		return Cursor{list: v}
	case *Iterator:
		return Cursor{iterator: v}
	case *value.Dict:
		c.view = View{v, "keys"}
	case *View:
		c.view = *v
	}
	c.list = value.NewList(r.Items(v)...)
	return c
}

// Next takes one item, or returns nil.
func (c *Cursor) Next() value.Value {
	if c.iterator != nil {
		return c.iterator.Next()
	}
	if c.view.dict != nil {
		c.refresh()
	}
	if c.next >= len(c.list.Items) {
		return nil
	}
	c.next++
	return c.list.Items[c.next-1]
}

// refresh brings the next item up to date with the dict.
func (c *Cursor) refresh() {
	entries, items := c.view.dict.Entries(), c.list.Items
	switch ended := c.next == len(items); {
	case len(entries) != len(items) && (!ended || !c.view.dict.Ordered):
		panic(Errorf("the dict changed size during the loop: put |list after it, to loop over a copy"))
	case ended:
	case c.view.part == "values":
		items[c.next] = entries[c.next].Value
	case c.view.part == "items":
		if pair := items[c.next].(*value.Tuple); pair.Items[0] == entries[c.next].Key {
			pair.Items[1] = entries[c.next].Value
		}
	}
}

// Rest returns the items not yet taken, unless only taking them can tell.
func (c *Cursor) Rest() (items []value.Value, known bool) {
	if c.iterator != nil {
		return c.iterator.items, c.iterator.failure == nil
	}
	if c.next >= len(c.list.Items) {
		c.view = View{} // a loop that has seen the end does not look at its dict again
		return nil, true
	}
	return c.list.Items[c.next:], true
}
