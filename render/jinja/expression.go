package jinja

import (
	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

func (c *compiler) expression(node syntax.Expr) expression {
	c.work += py.ItemCost
	switch n := node.(type) {
	case *syntax.Literal:
		v := n.Value
		return func(*frame) value.Value { return v }
	case *syntax.Name:
		return c.variable(n.Name, false)
	case *syntax.List:
		items := c.items(n.Items)
		return func(f *frame) value.Value { return value.NewList(items(f)...) }
	case *syntax.Tuple:
		items := c.items(n.Items)
		return func(f *frame) value.Value { return value.NewTuple(items(f)...) }
	case *syntax.Dict:
		return c.dict(n)
	case *syntax.Attr:
		of, attr := c.lookedInto(n.Of), newAttribute(n.Name)
		return func(f *frame) value.Value { return attr.of(f.run, of(f)) }
	case *syntax.Item:
		return c.item(n)
	case *syntax.Slice:
		of, start, stop, step := c.expression(n.Of), c.expression(n.Start), c.expression(n.Stop), c.expression(n.Step)
		return func(f *frame) value.Value { return f.run.Slice(of(f), start(f), stop(f), step(f)) }
	case *syntax.Unary:
		return c.unary(n)
	case *syntax.Binary:
		return c.binary(n)
	case *syntax.Concat:
		return c.concat(n)
	case *syntax.Compare:
		return c.compare(n)
	case *syntax.Conditional:
		return c.choice(n)
	case *syntax.Call:
		return c.call(n)
	case *syntax.Filter:
		return c.filter(n)
	case *syntax.Capture:
		return c.capture(n)
	case *syntax.Macro:
		return c.macro(n)
	default:
		load := c.module(node.(*syntax.Module))
		return func(f *frame) value.Value { return load(f) }
	}
}

// optional compiles an expression that may be nil.
func (c *compiler) optional(node syntax.Expr) expression {
	if node == nil {
		return nil
	}
	return c.expression(node)
}

func (c *compiler) items(nodes []syntax.Expr) func(*frame) []value.Value {
	expressions := compileEach(nodes, c.expression)
	return func(f *frame) []value.Value {
		items := make([]value.Value, len(expressions))
		for i, e := range expressions {
			items[i] = e(f)
		}
		return items
	}
}

func (c *compiler) dict(n *syntax.Dict) expression {
	keys, values := compileEach(n.Keys, c.expression), compileEach(n.Values, c.expression)
	return func(f *frame) value.Value {
		d := value.NewDict(len(keys))
		for i, key := range keys {
			d.SetKey(f.run.Key(key(f)), values[i](f))
		}
		return d
	}
}

// lookedInto compiles an expression of which one key is wanted. It may give a LazyDict.
func (c *compiler) lookedInto(node syntax.Expr) expression {
	if name, ok := node.(*syntax.Name); ok {
		return c.variable(name.Name, true)
	}
	return c.expression(node)
}

// narrow turns a LazyDict into a dict that holds key, if it has it, and no more.
// The dict is valid until the next call.
func (r *run) narrow(v, key value.Value) value.Value {
	lazy, ok := v.(LazyDict)
	if !ok {
		return v
	}
	name, ok := value.AsString(key)
	if !ok || py.MethodsNamed(name).For(&r.narrowed) != nil {
		return lazy.All()
	}
	if r.narrowed.Len() > 0 {
		r.narrowed.DeleteKey(r.narrowed.Entries()[0].Key)
	}
	if found := lazy.Get(name); found != nil {
		r.narrowed.SetKey(key, found)
	}
	return &r.narrowed
}

// attribute is the name after a dot.
type attribute struct {
	name    value.Value
	methods *py.Methods
}

func newAttribute(name string) attribute { return attribute{value.Str(name), py.MethodsNamed(name)} }

func (a attribute) of(r *run, v value.Value) value.Value {
	return r.Attr(r.narrow(v, a.name), a.name, a.methods)
}

func (c *compiler) item(n *syntax.Item) expression {
	of, key := c.lookedInto(n.Of), c.expression(n.Key)
	return func(f *frame) value.Value {
		v, k := of(f), key(f)
		return f.run.Item(f.run.narrow(v, k), k)
	}
}

func (c *compiler) unary(n *syntax.Unary) expression {
	of, op := c.expression(n.Of), n.Op
	if op == "not" {
		return func(f *frame) value.Value { return value.Bool(!py.Truth(of(f))) }
	}
	multiply, factor := py.Arithmetic("*"), value.Value(value.Int(1))
	if op == "-" {
		factor = value.Int(-1)
	}
	return func(f *frame) value.Value {
		v := py.Defined(of(f))
		if !py.IsNumber(v) {
			panic(py.Errorf("bad operand type for unary %s: '%s'", op, v.Type()))
		}
		return multiply.Apply(&f.run.Runtime, v, factor)
	}
}

func (c *compiler) binary(n *syntax.Binary) expression {
	left, right := c.expression(n.Left), c.expression(n.Right)
	if decisive := n.Op == "or"; decisive || n.Op == "and" {
		return func(f *frame) value.Value {
			if v := left(f); py.Truth(v) == decisive {
				return v
			}
			return right(f)
		}
	}
	operator := py.Arithmetic(n.Op)
	return func(f *frame) value.Value { return operator.Apply(&f.run.Runtime, left(f), right(f)) }
}

func (c *compiler) concat(n *syntax.Concat) expression {
	parts := compileEach(n.Parts, c.expression)
	return func(f *frame) value.Value {
		r := f.run
		return value.Str(r.capture(func() {
			for _, part := range parts {
				v := part(f)
				r.out = r.AppendString(r.out, v)
				py.CheckText(len(r.out))
			}
		}))
	}
}

func (c *compiler) compare(n *syntax.Compare) expression {
	comparisons, last := compileEach(n.Ops, py.Comparison), len(n.Ops)
	compileLast := c.expression
	if op := n.Ops[last-1]; op == "in" || op == "not in" {
		compileLast = c.lookedInto
	}
	operands := append(compileEach(n.Operands[:last], c.expression), compileLast(n.Operands[last]))
	return func(f *frame) value.Value {
		left := operands[0](f)
		for i, holds := range comparisons {
			right := f.run.narrow(operands[i+1](f), left)
			if !holds(&f.run.Runtime, left, right) {
				return value.Bool(false)
			}
			left = right
		}
		return value.Bool(true)
	}
}

func (c *compiler) choice(n *syntax.Conditional) expression {
	defer c.restore(c.setting)
	c.conditional = true
	test, then, otherwise := c.expression(n.Test), c.expression(n.Then), c.optional(n.Else)
	if otherwise == nil {
		nothing := &py.Undefined{Lenient: true, Hint: "an inline if was false, and has no else"}
		otherwise = func(*frame) value.Value { return nothing }
	}
	return func(f *frame) value.Value {
		if py.Truth(test(f)) {
			return then(f)
		}
		return otherwise(f)
	}
}

func (c *compiler) capture(n *syntax.Capture) expression {
	defer c.restore(c.setting)
	c.inLoop, c.captured = false, true
	escaping, body := c.escaping, c.scoped(n.Body)
	return func(f *frame) value.Value {
		line := f.line
		text := f.run.capture(func() { body(f) })
		f.line = line
		return written(text, escaping)
	}
}

// written is captured output as a value. With escaping on, it is escaped already.
func written(text string, escaping bool) value.Value {
	if escaping {
		return value.Markup(text)
	}
	return value.Str(text)
}
