package py

import (
	"fmt"

	"github.com/brine/brine/render/value"
)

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
