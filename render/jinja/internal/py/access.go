package py

import (
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

// Chars returns the content of a str, Markup or bytes.
func Chars(v value.Value) (string, bool) {
	if b, ok := v.(value.Bytes); ok {
		return string(b), true
	}
	return value.AsString(v)
}

// size returns the length of a collection.
func size(v value.Value) (int, bool) {
	switch v := v.(type) {
	case *value.List:
		return len(v.Items), true
	case *value.Tuple:
		return len(v.Items), true
	case *value.Dict:
		return v.Len(), true
	case *value.Set:
		return v.Members.Len(), true
	case *View:
		return v.dict.Len(), true
	case Range:
		return v.count, true
	case Group:
		return len(v.Items), true
	}
	return 0, false
}

// Len is Python's len().
func Len(v value.Value) int {
	if s, ok := value.AsString(v); ok {
		return utf8.RuneCountInString(s)
	}
	if b, ok := v.(value.Bytes); ok {
		return len(b)
	}
	if counted, ok := v.(interface{ Length() int }); ok {
		return counted.Length()
	}
	n, ok := size(v)
	if !ok && !isBlank(v) {
		panic(Errorf("object of type '%s' has no len()", v.Type()))
	}
	return n
}

// Iterable reports whether a loop can run over v.
func Iterable(v value.Value) bool {
	_, isText := Chars(v)
	_, isSized := size(v)
	_, isIterator := v.(*Iterator)
	return isText || isSized || isIterator || isBlank(v)
}

// Items returns what a loop over v yields. The caller must not change the slice.
func (r *Runtime) Items(v value.Value) []value.Value {
	items := itemsOf(v)
	r.Spend(ItemCost * len(items))
	return items
}

func itemsOf(v value.Value) []value.Value {
	switch v := v.(type) {
	case *value.List:
		return v.Items
	case *value.Tuple:
		return v.Items
	case Group:
		return v.Items
	case *value.Dict:
		return (&View{v, "keys"}).items()
	case *value.Set:
		return itemsOf(&v.Members)
	case *View:
		return v.items()
	case Range:
		return v.items()
	case *Iterator:
		items := v.items
		v.items = nil
		return items
	case value.Str, value.Markup:
		s, _ := value.AsString(v)
		CheckItems(len(s))
		return value.Strs(strings.Split(s, "")).Items
	case value.Bytes:
		CheckItems(len(v))
		items := make([]value.Value, len(v))
		for i := range items {
			items[i] = value.Int(v[i])
		}
		return items
	}
	if isBlank(v) {
		return nil
	}
	panic(Errorf("'%s' object is not iterable", v.Type()))
}

// Unpack returns the items of v, of which there must be count.
func (r *Runtime) Unpack(v value.Value, count int) []value.Value {
	items := r.Items(v)
	if len(items) > count {
		panic(Errorf("too many values to unpack (expected %d)", count))
	}
	if len(items) < count {
		panic(Errorf("not enough values to unpack (expected %d, got %d)", count, len(items)))
	}
	return items
}

// Key returns v, which must be fit to be a dict's key.
func (r *Runtime) Key(v value.Value) value.Value {
	if s, plain := v.(value.Str); plain {
		r.Spend(len(s))
	} else if !isBlank(v) && !value.Hashable(r.Finite(v)) {
		panic(Errorf("unhashable type: '%s'", v.Type()))
	}
	return v
}

// Attr is Jinja's of.name: an attribute, or else an item. Methods is MethodsNamed(name).
func (r *Runtime) Attr(of value.Value, name value.Value, methods *Methods) value.Value {
	if found := r.Attribute(of, string(name.(value.Str)), methods); found != nil {
		return found
	}
	if d, ok := of.(*value.Dict); ok {
		if found := d.GetKey(name); found != nil {
			return found
		}
	}
	return r.Missing(of, name)
}

// Attribute is Python's getattr(). It returns nil when there is none.
func (r *Runtime) Attribute(of value.Value, name string, methods *Methods) value.Value {
	if method := methods.For(of); method != nil {
		return Function{method, of}
	}
	switch of := of.(type) {
	case *value.Dict:
		return nil
	case Object:
		return of.Attr(name)
	}
	Defined(of)
	return nil
}

// Item is Jinja's of[key]: an item, or else an attribute.
func (r *Runtime) Item(of, key value.Value) value.Value {
	if found := r.element(of, key); found != nil {
		return found
	}
	if name, ok := value.AsString(key); ok {
		if found := r.Attribute(of, name, MethodsNamed(name)); found != nil {
			return found
		}
	}
	return r.Missing(of, key)
}

func (r *Runtime) element(of, key value.Value) value.Value {
	if d, ok := Defined(of).(*value.Dict); ok {
		switch key.(type) {
		case *value.List, *value.Dict, *value.Set:
			return nil
		}
		return d.GetKey(r.Key(key))
	}
	i, ok := AsInt(key)
	if !ok || !IsSequence(of) {
		return nil
	}
	length := Len(of)
	if i < 0 {
		i += length
	}
	if i < 0 || i >= length {
		return nil
	}
	switch of := of.(type) {
	case value.Str, value.Markup:
		return r.slice(of, i, 1, 1)
	case value.Bytes:
		return value.Int(of[i])
	case Range:
		return value.Int(of.start + i*of.step)
	}
	return itemsOf(of)[i]
}

// IsSequence reports whether v has items at numbered places.
func IsSequence(v value.Value) bool {
	switch v.(type) {
	case value.Str, value.Markup, value.Bytes, *value.List, *value.Tuple, Range, Group:
		return true
	}
	return false
}

// Slice is Python's of[start:stop:step].
func (r *Runtime) Slice(of, start, stop, step value.Value) value.Value {
	if !IsSequence(Defined(of)) {
		panic(Errorf("'%s' object cannot be sliced", of.Type()))
	}
	length, stride := Len(of), sliceIndex(step, 1)
	if stride == 0 {
		panic(Errorf("slice step cannot be zero"))
	}
	low, high := 0, length
	from, to := low, high
	if stride < 0 {
		low, high = -1, length-1
		from, to = high, low
	}
	bound := func(v value.Value, preset int) int {
		i := sliceIndex(v, preset)
		if i < 0 && !value.IsNone(v) {
			i += length
		}
		return max(low, min(i, high))
	}
	from, to = bound(start, from), bound(stop, to)
	return r.slice(of, from, int(steps(from, to, stride)), stride)
}

func sliceIndex(v value.Value, preset int) int {
	if value.IsNone(v) {
		return preset
	}
	i, ok := AsInt(Defined(v))
	if !ok {
		panic(Errorf("slice indices must be integers or None, not %s", v.Type()))
	}
	return i
}

func (r *Runtime) slice(of value.Value, from, count, stride int) value.Value {
	r.Spend(cost(of))
	var result value.Value
	switch of := of.(type) {
	case value.Str:
		result = value.Str(sliceText(string(of), from, count, stride))
	case value.Markup:
		result = value.Markup(sliceText(string(of), from, count, stride))
	case value.Bytes:
		result = value.Bytes(pick([]byte(of), from, count, stride))
	case Range:
		start, step := of.start+from*of.step, stride*of.step
		result = Range{start, start + count*step, step, count}
	case *value.List:
		result = value.NewList(pick(of.Items, from, count, stride)...)
	default:
		result = value.NewTuple(pick(itemsOf(of), from, count, stride)...)
	}
	return r.Derive(result, of)
}

func sliceText(s string, from, count, stride int) string {
	if stride != 1 {
		return string(pick([]rune(s), from, count, stride))
	}
	s = s[offset(s, from):]
	return s[:offset(s, count)]
}

// offset returns where the nth character of s starts, or the length of s.
func offset(s string, n int) int {
	for at := range s {
		if n--; n < 0 {
			return at
		}
	}
	return len(s)
}

func pick[T any](items []T, from, count, stride int) []T {
	picked := make([]T, count)
	for i := range picked {
		picked[i] = items[from+i*stride]
	}
	return picked
}
