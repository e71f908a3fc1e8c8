package jinja

import (
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

func (c *compiler) statement(node syntax.Node) statement {
	switch n := node.(type) {
	case *syntax.Text:
		return c.output(func(f *frame) flow { f.write(n.Text, true); return onward })
	case *syntax.Print:
		return c.output(c.print(n))
	case *syntax.Do:
		e := c.expression(n.Value)
		return func(f *frame) flow { e(f); return onward }
	case *syntax.If:
		return c.branches(n)
	case *syntax.For:
		return c.loop(n)
	case *syntax.Jump:
		return c.jump(n)
	case *syntax.Set:
		return c.set(n)
	case *syntax.With:
		return c.with(n)
	case *syntax.Autoescape:
		defer c.restore(c.setting)
		c.escaping = n.On
		return c.scoped(n.Body)
	case *syntax.From:
		return c.from(n)
	case *syntax.Include:
		return c.include(n)
	case *syntax.Extends:
		return c.extend(n)
	default:
		return c.output(c.block(node.(*syntax.Block)))
	}
}

// output silences a statement once its template has extended another.
func (c *compiler) output(write statement) statement {
	if !c.extends || c.captured {
		return write
	}
	return func(f *frame) flow {
		if f.instance.parent != nil {
			return onward
		}
		return write(f)
	}
}

func (f *frame) write(text string, verbatim bool) {
	r := f.run
	if r.marking {
		f.mark(verbatim)
	}
	r.out = append(roomy(r.out, len(text)), text...)
	py.CheckText(len(r.out))
}

func (c *compiler) print(n *syntax.Print) statement {
	e, escaping := c.expression(n.Value), c.escaping
	return func(f *frame) flow {
		r, v := f.run, e(f)
		if escaping {
			v = r.Escape(v)
		}
		if r.marking {
			f.mark(false)
		}
		r.out = r.AppendPrinted(roomy(r.out, 128), v)
		py.CheckText(len(r.out))
		return onward
	}
}

func (c *compiler) branches(n *syntax.If) statement {
	type branch struct {
		line int
		test expression
		body statement
	}
	defer c.restore(c.setting)
	c.conditional = true
	branches := make([]branch, len(n.Branches))
	for i, b := range n.Branches {
		branches[i] = branch{b.Line, c.optional(b.Test), c.body(b.Body)}
	}
	return func(f *frame) flow {
		for _, b := range branches {
			if f.line = b.line; b.test == nil || py.Truth(b.test(f)) {
				return b.body(f)
			}
		}
		return onward
	}
}

func (c *compiler) jump(n *syntax.Jump) statement {
	if !c.inLoop {
		c.fail(c.line, "break and continue work only inside a loop")
	}
	ended := nextPass
	if n.Break {
		ended = leaveLoop
	}
	return func(*frame) flow { return ended }
}

func (c *compiler) set(n *syntax.Set) statement {
	if c.scope == c.template.top && !n.Private {
		for _, name := range syntax.Names(nil, n.Target) {
			c.template.exported[name] = !strings.HasPrefix(name, "_")
		}
	}
	e, assign := c.expression(n.Value), c.target(n.Target)
	return func(f *frame) flow {
		assign(f, e(f))
		return onward
	}
}

type assignment func(*frame, value.Value)

func (c *compiler) target(target syntax.Expr) assignment {
	switch t := target.(type) {
	case *syntax.Tuple:
		parts := compileEach(t.Items, c.target)
		return func(f *frame, v value.Value) {
			for i, item := range f.run.Unpack(v, len(parts)) {
				parts[i](f, item)
			}
		}
	case *syntax.Attr:
		owner, name := c.expression(t.Of), value.Value(value.Str(t.Name))
		return func(f *frame, v value.Value) {
			namespace, ok := owner(f).(*py.Namespace)
			if !ok {
				panic(py.Errorf("cannot assign attribute on non-namespace object: use namespace(), or a dict's update()"))
			}
			namespace.Attrs.SetKey(name, v)
		}
	default:
		slot := c.scope.slot(t.(*syntax.Name).Name)
		return func(f *frame, v value.Value) { f.slots[slot] = v }
	}
}

func (c *compiler) with(n *syntax.With) statement {
	values := c.expression(&syntax.Tuple{Items: n.Values})
	targets := &syntax.Tuple{Items: n.Targets}
	defer c.restore(c.open(c.scope.function, syntax.Names(nil, targets), n.Body.Assigned))
	inner, assign, body := c.scope, c.target(targets), c.body(n.Body.Body)
	return func(f *frame) flow {
		clear(inner.in(f))
		assign(f, values(f))
		return body(f)
	}
}

func compileEach[Node, Compiled any](nodes []Node, compile func(Node) Compiled) []Compiled {
	compiled := make([]Compiled, len(nodes))
	for i, node := range nodes {
		compiled[i] = compile(node)
	}
	return compiled
}
