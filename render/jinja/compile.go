package jinja

import (
	"fmt"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

// maxScopes bounds how many scopes a name is looked for in.
const maxScopes = 100

type (
	expression func(*frame) value.Value
	statement  func(*frame) flow
)

// flow says how a statement ended.
type flow uint8

const (
	onward flow = iota
	nextPass
	leaveLoop
)

type compiler struct {
	template *Template
	free     map[string]int
	work     int // grows with each node compiled
	line     int
	extends  bool // an extends tag has been seen
	fault    *syntax.Error
	setting
}

// setting is what depends on the tags around the code being compiled.
type setting struct {
	scope       *scope
	scopes      int
	inLoop      bool
	conditional bool // an unknown filter fails only if it is reached
	escaping    bool
	captured    bool // what is written is not the template's own output
}

func compile(t *Template, tree syntax.Scope) *syntax.Error {
	c := compiler{template: t, free: map[string]int{}}
	c.open(&t.root, tree.Assigned)
	t.top, t.exported = c.scope, map[string]bool{}
	t.root.body = c.body(tree.Body)
	t.root.weight, t.freeNames = c.work, len(c.free)
	return c.fault
}

// fail records the first fault. Compiling goes on, but the result is never run.
func (c *compiler) fail(line int, format string, a ...any) {
	if c.fault == nil {
		c.fault = &syntax.Error{Line: line, Message: fmt.Sprintf(format, a...)}
	}
}

// open starts a scope in fn, and returns the setting to restore at its end.
func (c *compiler) open(fn *function, names ...[]string) setting {
	before := c.setting
	s := &scope{outer: c.scope, function: fn, first: fn.slots, names: map[string]int{}}
	if s.outer != nil {
		if s.level = s.outer.level; s.outer.function != fn {
			s.level++
		}
	}
	for _, group := range names {
		for _, name := range group {
			if _, declared := s.names[name]; !declared {
				s.names[name] = len(s.variables)
				s.variables = append(s.variables, variable{level: s.level, slot: fn.slots, shadowed: s.outer.find(name)})
				fn.slots++
			}
		}
	}
	if c.scopes++; c.scopes > maxScopes {
		c.fail(c.line, "loops, macros and blocks nest more than %d levels deep", maxScopes)
		s.outer = nil
	}
	c.scope, c.conditional = s, false
	return before
}

func (c *compiler) restore(before setting) { c.setting = before }

// scoped compiles a body whose variables start unset each time that it runs.
func (c *compiler) scoped(s syntax.Scope) statement {
	defer c.restore(c.open(c.scope.function, s.Assigned))
	inner, body := c.scope, c.body(s.Body)
	return func(f *frame) flow {
		clear(inner.in(f))
		return body(f)
	}
}

func (c *compiler) body(statements []syntax.Statement) statement {
	type step struct {
		line int
		run  statement
	}
	steps := make([]step, len(statements))
	for i, s := range statements {
		c.line = s.Line
		c.work += py.ItemCost
		steps[i] = step{s.Line, c.statement(s.Node)}
	}
	return func(f *frame) flow {
		for _, s := range steps {
			f.line = s.line
			if ended := s.run(f); ended != onward {
				return ended
			}
		}
		return onward
	}
}
