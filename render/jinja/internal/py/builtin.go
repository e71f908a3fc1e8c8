package py

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

// Builtin is a filter, test, method or global function.
type Builtin struct {
	Name string
	Run  func(c Call) value.Value

	names              []string
	required           int
	variadic, keywords bool
	positional         bool // no argument may be named
}

// Table holds builtins by name.
type Table map[string]*Builtin

// Add defines a builtin under each of the space-separated names.
func (t Table) Add(names, params string, run func(Call) value.Value) {
	for name := range strings.FieldsSeq(names) {
		t[name] = Define(name, params, run)
	}
}

// Define returns a builtin that is ready to invoke. Params names the arguments that follow the
// subject: "name?" is optional, "*" takes further positional arguments and "**" further keywords.
func Define(name, params string, run func(Call) value.Value) *Builtin {
	b := &Builtin{Name: name, Run: run}
	for param := range strings.FieldsSeq(params) {
		switch name, optional := strings.CutSuffix(param, "?"); {
		case name == "*":
			b.variadic = true
		case name == "**":
			b.keywords = true
		case optional:
			b.names = append(b.names, name)
		default:
			b.names = append(b.names, name)
			b.required++
		}
	}
	return b
}

// Invoke runs b on a subject. It keeps no hold on the slice of arguments.
func (b *Builtin) Invoke(r *Runtime, subject value.Value, a value.Args) value.Value {
	c := Call{Runtime: r, Builtin: b, Self: subject, Args: a.Positional}
	if len(c.Args) > len(b.names) && !b.variadic {
		panic(Errorf("%s() takes at most %d arguments, but %d were given", b.Name, len(b.names), len(c.Args)))
	}
	if a.Keywords != nil {
		c.Args, c.Keywords = b.placeKeywords(a)
	}
	for i := range b.required {
		if c.Arg(i) == nil {
			panic(Errorf("%s() is missing the argument '%s'", b.Name, b.names[i]))
		}
	}
	r.Spend(cost(subject))
	// What a pop returns is only moved, and the host could no longer find it in the subject.
	if r.Derived == nil || b.Name == "pop" || b.Name == "popitem" {
		return r.Account(b.Run(c))
	}
	inputs := []value.Value{r.peek(subject)}
	for _, given := range a.Positional {
		inputs = append(inputs, r.peek(given))
	}
	for _, entry := range a.Keywords.Entries() {
		inputs = append(inputs, r.peek(entry.Value))
	}
	result := r.Account(b.Run(c))
	r.Derived(r.peek(result), inputs)
	return result
}

func (b *Builtin) placeKeywords(a value.Args) (placed []value.Value, rest *value.Dict) {
	if b.positional && a.Keywords.Len() > 0 {
		panic(Errorf("%s() takes no keyword arguments: give them by position", b.Name))
	}
	placed = make([]value.Value, len(a.Positional), len(a.Positional)+len(b.names))
	copy(placed, a.Positional)
	for _, entry := range a.Keywords.Entries() {
		name := value.String(entry.Key)
		switch i := slices.Index(b.names, name); {
		case i >= len(a.Positional):
			placed = placed[:max(len(placed), i+1)]
			placed[i] = entry.Value
		case i >= 0:
			panic(Errorf("%s() got multiple values for argument '%s'", b.Name, name))
		case !b.keywords:
			panic(Errorf("%s() got an unexpected keyword argument '%s'", b.Name, name))
		case rest == nil:
			rest = value.DictOf(entry)
		default:
			rest.SetKey(entry.Key, entry.Value)
		}
	}
	return placed, rest
}

// Function is a builtin as a value: a global function, or a method bound to Self.
type Function struct {
	*Builtin
	Self value.Value
}

func (Function) Type() string     { return "builtin_function_or_method" }
func (Function) Truth() bool      { return true }
func (f Function) String() string { return "<built-in method " + f.Name + ">" }

// Call is one invocation of a builtin.
type Call struct {
	*Runtime
	Builtin  *Builtin
	Self     value.Value
	Args     []value.Value // in the order of the parameters; nil where one was left out
	Keywords *value.Dict   // those that no parameter names
}

// Errorf returns an error that names the builtin.
func (c Call) Errorf(format string, a ...any) *Error {
	return Errorf(c.Builtin.Name+": "+format, a...)
}

// Mismatch is the error of getting v in place of what was wanted.
func (c Call) Mismatch(want string, v value.Value) *Error {
	return c.Errorf("expected %s, not %s", want, Defined(v).Type())
}

// Arg returns an argument, or nil if it was left out.
func (c Call) Arg(i int) value.Value {
	if i < len(c.Args) {
		return c.Args[i]
	}
	return nil
}

// Or returns an argument, or preset if it was left out.
func (c Call) Or(i int, preset value.Value) value.Value {
	if v := c.Arg(i); v != nil {
		return v
	}
	return preset
}

// Has reports whether an argument was given, and is not None.
func (c Call) Has(i int) bool { return !value.IsNone(c.Arg(i)) }

// Flag returns the truth of an argument, or preset if it was left out.
func (c Call) Flag(i int, preset bool) bool { return Truth(c.Or(i, value.Bool(preset))) }

// Int returns an int argument, or preset if it was left out or is None.
func (c Call) Int(i, preset int) int {
	if !c.Has(i) {
		return preset
	}
	n, ok := AsInt(c.Args[i])
	if !ok {
		panic(c.Mismatch("an integer", c.Args[i]))
	}
	return n
}

// Str returns an argument that must be a string.
func (c Call) Str(i int) string { return c.MustStr(c.Args[i]) }

// StrOr returns a string argument, or preset if it was left out or is None.
func (c Call) StrOr(i int, preset string) string {
	if !c.Has(i) {
		return preset
	}
	return c.Str(i)
}

// MustStr returns the text of v, which must be a string.
func (c Call) MustStr(v value.Value) string {
	s, ok := value.AsString(v)
	if !ok {
		panic(c.Mismatch("a string", v))
	}
	return s
}

// MustDict returns v, which must be a dict.
func (c Call) MustDict(v value.Value) *value.Dict {
	d, ok := v.(*value.Dict)
	if !ok {
		panic(c.Mismatch("a mapping", v))
	}
	return d
}

// Text returns the subject, which must be a string.
func (c Call) Text() string { return c.MustStr(c.Self) }

// Like returns s as Markup if the subject is Markup, and otherwise as a str.
func (c Call) Like(s string) value.Value {
	if _, safe := c.Self.(value.Markup); safe {
		return value.Markup(s)
	}
	return value.Str(s)
}
