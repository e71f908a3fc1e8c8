package jinja

import (
	"slices"

	"github.com/brine/brine/render/jinja/internal/builtins"
	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// maxDepth bounds macros, imports and recursive loops that call each other.
const maxDepth = 500

// function is code that runs in a frame of its own: a template, a macro, a block
// or a recursive loop.
type function struct {
	body   statement
	slots  int
	weight int // the work of running it once
}

func (fn *function) newSlots() []value.Value { return make([]value.Value, fn.slots) }

// frame holds the variables of one call of a function.
type frame struct {
	run      *run
	instance *instance
	outer    *frame // where the function was defined
	caller   *frame
	slots    []value.Value // nil where a variable is not set
	line     int
}

// enter starts a call of fn, which leave ends. A failure skips leave, so the
// frames stay in place for the error to describe.
func (r *run) enter(fn *function, in *instance, outer *frame, slots []value.Value) *frame {
	r.descend()
	r.frame = &frame{run: r, instance: in, outer: outer, caller: r.frame, slots: slots, line: 1}
	r.Spend(fn.weight)
	return r.frame
}

func (r *run) descend() {
	if r.depth++; r.depth > maxDepth {
		panic(py.Errorf("macros or templates call each other more than %d levels deep: look for an endless recursion", maxDepth))
	}
}

func (r *run) leave() {
	r.frame = r.frame.caller
	r.depth--
}

// scope is a run of slots in a frame, and the names that they go by.
type scope struct {
	outer     *scope
	function  *function
	level     int // how many functions lie around this one
	first     int
	names     map[string]int // to the distance from first
	variables []variable     // by the same distance
}

// variable is a name that a scope may set.
type variable struct {
	level, slot int
	shadowed    *variable // the same name further out, which shows while this is not set
	read        bool      // some expression names it
}

func (s *scope) slot(name string) int { return s.first + s.names[name] }

func (s *scope) in(f *frame) []value.Value { return f.slots[s.first : s.first+len(s.variables)] }

// find returns the innermost variable of that name, or nil.
func (s *scope) find(name string) *variable {
	for ; s != nil; s = s.outer {
		if i, ok := s.names[name]; ok {
			return &s.variables[i]
		}
	}
	return nil
}

// bindings are the variables that a template is given by the one that loads it.
type bindings struct {
	names  map[string]int
	values []value.Value
	outer  *bindings
}

// snapshot returns every variable that s sees in f, as it is now.
func (s *scope) snapshot(f *frame) *bindings {
	if s == nil {
		return f.instance.given
	}
	f.run.Spend(py.ItemCost * len(s.variables))
	b := &bindings{names: s.names, values: slices.Clone(s.in(f))}
	if s.outer != nil && s.outer.function != s.function {
		f = f.outer
	}
	b.outer = s.outer.snapshot(f)
	return b
}

// instance is one run of a template.
type instance struct {
	template *Template
	given    *bindings
	free     []value.Value // names that it does not set, as they are resolved
	root     *frame
	parent   *Template
	ancestor *instance           // the run of parent
	blocks   map[string][]*block // from the last child to the first ancestor
}

func newInstance(t *Template, given *bindings) *instance {
	return &instance{template: t, given: given, free: make([]value.Value, t.freeNames)}
}

// resolve finds a name that is not set in the template itself.
func (f *frame) resolve(name string) value.Value {
	for b := f.instance.given; b != nil; b = b.outer {
		if i, ok := b.names[name]; ok && b.values[i] != nil {
			return b.values[i]
		}
	}
	if v := f.run.global(name); v != nil {
		return v
	}
	switch name {
	case "self":
		return blockSet{f.instance}
	case "show_full_context":
		return py.Function{Builtin: py.Define(name, "", f.showContext), Self: value.None}
	}
	if global := builtins.Global(name); global != nil {
		return global
	}
	return f.run.Missing(nil, value.Str(name))
}

func (r *run) global(name string) value.Value {
	if v := r.vars.Get(name); v != nil {
		return v
	}
	return r.env.Globals.Get(name)
}

func (f *frame) showContext(py.Call) value.Value {
	context := f.run.env.Globals.Copy()
	context.Update(f.run.vars)
	entries := context.Entries()
	for i, entry := range entries {
		switch entry.Value.(type) {
		case Object, Callable:
			entries[i].Value = value.Str(value.Repr(entry.Value))
		default:
			entries[i].Value = whole(entry.Value)
		}
	}
	return context
}

// whole computes all of a LazyDict.
func whole(v value.Value) value.Value {
	if lazy, ok := v.(LazyDict); ok {
		return lazy.All()
	}
	return v
}

// variable compiles a name. It reads the innermost slot of that name that is set,
// and otherwise what the template was given. Only with lazy may that be a LazyDict.
func (c *compiler) variable(name string, lazy bool) expression {
	index, known := c.free[name]
	if !known {
		index = len(c.free)
		c.free[name] = index
	}
	innermost, here := c.scope.find(name), c.scope.level
	for v := innermost; v != nil && !v.read; v = v.shadowed {
		v.read = true
	}
	return func(f *frame) value.Value {
		owner, level := f, here
		for v := innermost; v != nil; v = v.shadowed {
			for ; level > v.level; level-- {
				owner = owner.outer
			}
			if set := owner.slots[v.slot]; set != nil {
				return set
			}
		}
		given := &f.instance.free[index]
		if *given == nil {
			*given = f.resolve(name)
		}
		if lazy {
			return *given
		}
		return whole(*given)
	}
}
