package jinja

import (
	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

// block is one template's version of a block. Slot 0 of its frame is `super`.
type block struct {
	function
	template *Template
	required bool
}

func (c *compiler) extend(n *syntax.Extends) statement {
	if c.scope != c.template.top {
		c.fail(c.line, "extends works only at the top level of a template")
	}
	c.extends = true
	name := c.expression(n.Path)
	return func(f *frame) flow {
		if f.instance.parent != nil {
			panic(py.Errorf("the template extends more than one other"))
		}
		f.instance.parent = f.run.find(name(f), true)
		return onward
	}
}

func (c *compiler) block(n *syntax.Block) statement {
	t, name, visible := c.template, n.Name, c.scope
	for !n.Scoped && visible.outer != nil {
		visible = visible.outer
	}
	if t.blocks[name] != nil {
		c.fail(c.line, "block '%s' defined twice", name)
	} else if t.blocks == nil {
		t.blocks = map[string]*block{}
	}
	b, start := &block{template: t, required: n.Required}, c.work
	t.blocks[name] = b

	defer c.restore(c.setting)
	c.setting = setting{scopes: c.scopes, escaping: c.escaping, captured: true}
	c.open(&b.function, []string{"super"}, n.Body.Assigned)
	b.body = c.body(n.Body.Body)
	b.weight = c.work - start + 8*py.ItemCost
	scoped := n.Scoped
	return func(f *frame) flow {
		for !scoped && f.outer != nil {
			f = f.outer
		}
		(&blockCall{f.instance, visible.snapshot(f), name, 0}).write(f.run)
		return onward
	}
}

func (in *instance) addBlocks(t *Template) {
	for name, b := range t.blocks {
		if in.blocks == nil {
			in.blocks = map[string][]*block{}
		}
		in.blocks[name] = append(in.blocks[name], b)
	}
}

// blockCall is a block that is ready to run, as `super` and `self.name` are.
type blockCall struct {
	from       *instance
	given      *bindings
	name       string
	generation int // 0 for the last child's version
}

func (*blockCall) Type() string { return "BlockReference" }
func (*blockCall) Truth() bool  { return true }

func (call *blockCall) Attr(name string) value.Value {
	if name != "super" || call.generation+1 >= len(call.from.blocks[call.name]) {
		return nil
	}
	return &blockCall{call.from, call.given, call.name, call.generation + 1}
}

func (call *blockCall) write(r *run) {
	b := call.from.blocks[call.name][call.generation]
	if b.required && call.generation == 0 {
		panic(py.Errorf("the required block '%s' is not defined", call.name))
	}
	in := newInstance(b.template, call.given)
	in.blocks = call.from.blocks
	f := r.enter(&b.function, in, nil, b.newSlots())
	if f.slots[0] = call.Attr("super"); f.slots[0] == nil {
		f.slots[0] = r.Hint("there is no parent block called '" + call.name + "'")
	}
	b.body(f)
	r.leave()
}

func (call *blockCall) invoke(r *run, _ value.Args) value.Value {
	return value.Str(r.capture(func() { call.write(r) }))
}

// blockSet is the variable `self`.
type blockSet struct{ *instance }

func (blockSet) Type() string { return "TemplateReference" }
func (blockSet) Truth() bool  { return true }

func (s blockSet) Attr(name string) value.Value {
	if s.blocks[name] == nil {
		return nil
	}
	given := s.given
	if s.root != nil {
		given = s.template.top.snapshot(s.root)
	}
	return &blockCall{s.instance, given, name, 0}
}
