package jinja

import (
	"slices"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

// macroCode is a compiled macro. Its parameters are the first slots of its frame.
type macroCode struct {
	function
	name     string
	line     int
	params   []string
	defaults []expression
	escaping bool
	// The slots of the implicit parameters, or -1 for one that the body never names.
	varargs, kwargs, caller int
}

// macro is a macro with the variables around its definition.
type macro struct {
	*macroCode
	home *frame
}

func (c *compiler) macro(n *syntax.Macro) expression {
	code := &macroCode{name: n.Name, line: c.line, params: n.Params, escaping: c.escaping}
	defer c.restore(c.open(&code.function, n.Params, []string{"varargs", "kwargs", "caller"}, n.Body.Assigned))
	c.inLoop, c.captured = false, true
	start := c.work
	code.defaults = compileEach(n.Defaults, c.optional)
	code.body = c.body(n.Body.Body)
	code.weight = c.work - start + 8*py.ItemCost
	implicit := func(name string) int {
		if slot := c.scope.slot(name); slot >= len(n.Params) && c.scope.find(name).read {
			return slot
		}
		return -1
	}
	code.varargs, code.kwargs, code.caller = implicit("varargs"), implicit("kwargs"), implicit("caller")
	return func(f *frame) value.Value { return &macro{code, f} }
}

func (*macro) Type() string     { return "Macro" }
func (*macro) Truth() bool      { return true }
func (m *macro) String() string { return "<Macro '" + m.name + "'>" }

func (m *macro) Attr(name string) value.Value {
	switch name {
	case "name":
		return value.Str(m.name)
	case "arguments":
		return value.NewTuple(value.Strs(m.params).Items...)
	case "catch_varargs":
		return value.Bool(m.varargs >= 0)
	case "catch_kwargs":
		return value.Bool(m.kwargs >= 0)
	case "caller":
		return value.Bool(m.caller >= 0)
	}
	return nil
}

func (m *macro) invoke(r *run, a value.Args) value.Value {
	slots := m.bind(r, a)
	f := r.enter(&m.function, m.home.instance, m.home, slots)
	f.line = m.line
	for i, preset := range m.defaults {
		if slots[i] != nil {
			continue
		}
		if preset == nil {
			slots[i] = r.Hint("parameter '" + m.params[i] + "' was not provided")
		} else {
			slots[i] = preset(f)
		}
	}
	text := r.capture(func() { m.body(f) })
	r.leave()
	return written(text, m.escaping)
}

// bind returns the slots of a call, with the arguments in place.
func (m *macro) bind(r *run, a value.Args) []value.Value {
	slots := m.newSlots()
	given := copy(slots[:len(m.params)], a.Positional)
	if m.varargs >= 0 {
		slots[m.varargs] = value.NewTuple(slices.Clone(a.Positional[given:])...)
	} else if given < len(a.Positional) {
		panic(py.Errorf("macro '%s' takes not more than %d argument(s)", m.name, len(m.params)))
	}
	if m.kwargs >= 0 {
		slots[m.kwargs] = &value.Dict{}
	}
	if m.caller >= 0 {
		slots[m.caller] = r.Hint("No caller defined")
	}
	for _, entry := range a.Keywords.Entries() {
		name := value.String(entry.Key)
		switch i := slices.Index(m.params, name); {
		case i >= given:
			slots[i] = entry.Value
		case name == "caller" && m.caller >= 0:
			slots[m.caller] = entry.Value
		case m.kwargs >= 0:
			slots[m.kwargs].(*value.Dict).SetKey(entry.Key, entry.Value)
		default:
			panic(py.Errorf("macro '%s' takes no keyword argument '%s'", m.name, name))
		}
	}
	return slots
}
