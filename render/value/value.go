// Package value is the one data model behind YAML, pillar, grains and Jinja.
// It has Python's meaning: lists and dicts are shared by reference, dicts keep
// their order, and 1, 1.0 and True are the same key.
package value

import "math/big"

// Value is any datum that a Salt tree can hold.
type Value interface {
	// Type is Python's name for the type, as errors show it.
	Type() string
	// Truth is Python's bool().
	Truth() bool
}

type (
	// NoneType is the type of None.
	NoneType struct{}
	// Bool is Python's bool.
	Bool bool
	// Int is an int that fits in 64 bits.
	Int int64
	// BigInt is an int that does not. Build it with FromBig.
	BigInt struct{ *big.Int }
	// Float is Python's float.
	Float float64
	// Str is Python's str, held as UTF-8.
	Str string
	// Markup is a str that Jinja's escaping leaves alone.
	Markup string
	// Bytes is Python's bytes.
	Bytes string
	// List is Python's list.
	List struct{ Items []Value }
	// Tuple is Python's tuple. Its items never change.
	Tuple struct{ Items []Value }
	// Set is Python's set. It keeps insertion order, so that output is stable.
	Set struct{ Members Dict }
)

// None is Python's None. A nil Value means "absent" and is never stored.
var None Value = NoneType{}

func (NoneType) Type() string { return "NoneType" }
func (Bool) Type() string     { return "bool" }
func (Int) Type() string      { return "int" }
func (BigInt) Type() string   { return "int" }
func (Float) Type() string    { return "float" }
func (Str) Type() string      { return "str" }
func (Markup) Type() string   { return "Markup" }
func (Bytes) Type() string    { return "bytes" }
func (*List) Type() string    { return "list" }
func (*Tuple) Type() string   { return "tuple" }
func (*Set) Type() string     { return "set" }

func (NoneType) Truth() bool { return false }
func (b Bool) Truth() bool   { return bool(b) }
func (i Int) Truth() bool    { return i != 0 }
func (BigInt) Truth() bool   { return true }
func (f Float) Truth() bool  { return f != 0 }
func (s Str) Truth() bool    { return s != "" }
func (m Markup) Truth() bool { return m != "" }
func (b Bytes) Truth() bool  { return b != "" }
func (l *List) Truth() bool  { return len(l.Items) > 0 }
func (t *Tuple) Truth() bool { return len(t.Items) > 0 }
func (s *Set) Truth() bool   { return s.Members.Len() > 0 }

// FromBig returns n as an Int when it fits.
func FromBig(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return BigInt{n}
}

// NewList returns a list that owns items.
func NewList(items ...Value) *List { return &List{Items: items} }

// NewTuple returns a tuple that owns items.
func NewTuple(items ...Value) *Tuple { return &Tuple{Items: items} }

// Strs returns texts as a list of str.
func Strs(texts []string) *List {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = Str(text)
	}
	return &List{Items: items}
}

// IsNone reports whether v is None or absent.
func IsNone(v Value) bool {
	_, none := v.(NoneType)
	return none || v == nil
}

// OrNone turns an absent value into None.
func OrNone(v Value) Value {
	if v == nil {
		return None
	}
	return v
}

// Truthy is Truth, with an absent value counting as false.
func Truthy(v Value) bool { return v != nil && v.Truth() }

// AsString returns the text of a str or of Markup.
func AsString(v Value) (string, bool) {
	switch v := v.(type) {
	case Str:
		return string(v), true
	case Markup:
		return string(v), true
	}
	return "", false
}

// AsChars is AsString, and also takes bytes as they are.
func AsChars(v Value) (string, bool) {
	if raw, ok := v.(Bytes); ok {
		return string(raw), true
	}
	return AsString(v)
}

// AsItems returns the items of a list or a tuple, uncopied.
func AsItems(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case *Tuple:
		return v.Items, true
	}
	return nil, false
}

// Listed returns the items of a list or a tuple, and anything else as a list of one.
func Listed(v Value) []Value {
	if items, ok := AsItems(v); ok {
		return items
	}
	return []Value{v}
}

// AsFloat returns any number, bools included, as a float.
func AsFloat(v Value) (float64, bool) {
	switch v := v.(type) {
	case Bool:
		if v {
			return 1, true
		}
		return 0, true
	case Int:
		return float64(v), true
	case BigInt:
		f, _ := v.Float64()
		return f, true
	case Float:
		return float64(v), true
	}
	return 0, false
}

// Args are the arguments of a call. Keywords may be nil.
type Args struct {
	Positional []Value
	Keywords   *Dict
}
