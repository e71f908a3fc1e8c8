package py

import (
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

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
	_, isText := value.AsChars(v)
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
		return v.drain()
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
