package builtins

import (
	"slices"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

func (l *library) addTests() {
	t := l.tests
	kind := func(name string, holds func(value.Value) bool) {
		t.Add(name, "", func(c py.Call) value.Value { return value.Bool(holds(c.Self)) })
	}
	kind("defined", func(v value.Value) bool { return !py.IsUndefined(v) })
	kind("undefined", py.IsUndefined)
	kind("none", value.IsNone)
	kind("boolean", is[value.Bool])
	kind("true", func(v value.Value) bool { return v == value.Bool(true) })
	kind("false", func(v value.Value) bool { return v == value.Bool(false) })
	kind("integer", func(v value.Value) bool { return v.Type() == "int" })
	kind("float", is[value.Float])
	kind("number", py.IsNumber)
	kind("string", isString)
	kind("escaped", is[value.Markup])
	kind("mapping", is[*value.Dict])
	kind("list", is[*value.List])
	kind("iterable", py.Iterable)
	kind("sequence", func(v value.Value) bool {
		u, undefined := v.(*py.Undefined)
		return py.IsSequence(v) || is[*value.Dict](v) || undefined && u.Lenient
	})
	kind("callable", func(v value.Value) bool {
		return is[py.Function](v) || is[py.Callable](v) ||
			slices.Contains([]string{"Macro", "LoopContext", "BlockReference", "Undefined"}, v.Type())
	})

	check := func(name, params string, holds func(c py.Call) bool) {
		t.Add(name, params, func(c py.Call) value.Value { return value.Bool(holds(c)) })
	}
	modulo := py.Arithmetic("%")
	leaves := func(c py.Call, divisor value.Value, rest value.Int) bool {
		return c.Equal(modulo.Apply(c.Runtime, c.Self, divisor), rest)
	}
	check("odd", "", func(c py.Call) bool { return leaves(c, value.Int(2), 1) })
	check("even", "", func(c py.Call) bool { return leaves(c, value.Int(2), 0) })
	check("divisibleby", "num", func(c py.Call) bool { return leaves(c, c.Args[0], 0) })
	check("lower", "", func(c py.Call) bool { return py.IsLower(c.String(c.Self)) })
	check("upper", "", func(c py.Call) bool { return py.IsUpper(c.String(c.Self)) })
	check("sameas", "other", func(c py.Call) bool { return c.Self == c.Args[0] })
	check("in", "seq", func(c py.Call) bool { return c.Contains(c.Args[0], c.Self) })
	check("filter", "", func(c py.Call) bool { return l.filters[c.String(c.Self)] != nil })
	check("test", "", func(c py.Call) bool { return l.tests[c.String(c.Self)] != nil })
	check("match", "rgx ignorecase? multiline?", func(c py.Call) bool { return py.Must(pattern(c, 1).Match(c.Text())) != nil })
	for op, names := range map[string]string{
		"==": "== eq equalto", "!=": "!= ne", "<": "< lt lessthan", "<=": "<= le", ">": "> gt greaterthan", ">=": ">= ge",
	} {
		holds := py.Comparison(op)
		check(names, "other", func(c py.Call) bool { return holds(c.Runtime, c.Self, c.Args[0]) })
	}
}
