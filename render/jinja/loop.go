package jinja

import (
	"fmt"
	"slices"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

// loopCode is a compiled for loop.
type loopCode struct {
	line, weight    int
	scope           *scope
	slot            int // of the variable `loop`
	assign          assignment
	accepts         func(*frame, value.Value) bool // nil without an if
	body, otherwise statement
	recursive       *function
	escaping        bool
}

func (c *compiler) loop(n *syntax.For) statement {
	items, code := c.expression(n.Items), &loopCode{line: c.line, escaping: c.escaping}
	defer c.restore(c.setting)
	if n.Recursive {
		code.recursive = &function{}
		c.open(code.recursive)
		c.inLoop = false
	}
	targets, start := syntax.Names(nil, n.Target), c.work
	if slices.Contains(targets, "loop") || slices.Contains(n.Body.Assigned, "loop") {
		c.fail(c.line, "cannot assign to the variable 'loop' inside a loop")
	}
	if n.Test != nil {
		code.accepts = c.loopTest(n, targets)
	}
	if n.Else.Body != nil {
		code.otherwise = c.scoped(n.Else)
	}
	c.open(c.scope.function, targets, []string{"loop"}, n.Body.Assigned)
	c.inLoop = true
	code.scope, code.slot = c.scope, c.scope.slot("loop")
	code.assign, code.body = c.target(n.Target), c.body(n.Body.Body)
	code.weight = c.work - start + py.ItemCost
	return func(f *frame) flow { return code.start(f, items(f), 0) }
}

// loopTest has variables of its own, since loop.last runs it ahead of the body.
func (c *compiler) loopTest(n *syntax.For, targets []string) func(*frame, value.Value) bool {
	defer c.restore(c.open(c.scope.function, targets))
	line, assign, test := c.line, c.target(n.Target), c.expression(n.Test)
	return func(f *frame, item value.Value) bool {
		f.line = line
		assign(f, item)
		return py.Truth(test(f))
	}
}

func (code *loopCode) start(home *frame, items value.Value, depth int) flow {
	r, f := home.run, home
	source := r.Cursor(items)
	if code.recursive != nil {
		f = r.enter(code.recursive, home.instance, home, code.recursive.newSlots())
	}
	ended := (&loop{code: code, frame: f, source: source, depth: depth, index: -1}).run()
	if code.recursive != nil {
		r.leave()
	}
	return ended
}

// loop is a loop under way, and the variable `loop`.
type loop struct {
	code              *loopCode
	frame             *frame
	source            py.Cursor
	ahead             []value.Value // accepted, but not yet reached
	index, depth      int
	previous, current value.Value
	remembered        value.Value // by changed()
}

func (l *loop) run() flow {
	code, f, completed := l.code, l.frame, false
	for item := l.next(); item != nil; item = l.next() {
		l.index++
		l.previous, l.current = l.current, item
		clear(code.scope.in(f))
		f.line, f.slots[code.slot] = code.line, l
		code.assign(f, item)
		ended := code.body(f)
		if ended == leaveLoop {
			break
		}
		completed = completed || ended == onward
	}
	if !completed && code.otherwise != nil { // as in Jinja, a pass that jumps out does not count
		return code.otherwise(f)
	}
	return onward
}

// pull returns the next item of the source that passes the test, or nil.
func (l *loop) pull() value.Value {
	for item := l.source.Next(); item != nil; item = l.source.Next() {
		l.frame.run.Spend(l.code.weight)
		if l.code.accepts == nil || l.code.accepts(l.frame, item) {
			return item
		}
	}
	return nil
}

func (l *loop) next() value.Value {
	if len(l.ahead) == 0 {
		return l.pull()
	}
	item := l.ahead[0]
	l.ahead = l.ahead[1:]
	return item
}

// remaining looks ahead for up to limit items, and returns how many it has.
func (l *loop) remaining(limit int) int {
	if rest, known := l.source.Rest(); known && l.code.accepts == nil {
		return len(l.ahead) + len(rest)
	}
	l.frame.run.descend() // the test can reach this loop through a namespace
	for len(l.ahead) < limit {
		item := l.pull()
		if item == nil {
			break
		}
		l.ahead = append(l.ahead, item)
	}
	l.frame.run.depth--
	return len(l.ahead)
}

func (l *loop) upcoming() value.Value {
	switch {
	case l.remaining(1) == 0:
		return l.frame.run.Hint("there is no next item")
	case len(l.ahead) > 0:
		return l.ahead[0]
	}
	rest, _ := l.source.Rest()
	return rest[0]
}

func (*loop) Type() string     { return "LoopContext" }
func (*loop) Truth() bool      { return true }
func (l *loop) String() string { return fmt.Sprintf("<LoopContext %d>", l.index+1) }

func (l *loop) Length() int { return l.index + 1 + l.remaining(py.MaxItems) }

func (l *loop) Attr(name string) value.Value {
	switch name {
	case "index":
		return value.Int(l.index + 1)
	case "index0":
		return value.Int(l.index)
	case "first":
		return value.Bool(l.index == 0)
	case "last":
		return value.Bool(l.remaining(1) == 0)
	case "length":
		return value.Int(l.Length())
	case "revindex":
		return value.Int(l.remaining(py.MaxItems) + 1)
	case "revindex0":
		return value.Int(l.remaining(py.MaxItems))
	case "depth":
		return value.Int(l.depth + 1)
	case "depth0":
		return value.Int(l.depth)
	case "previtem":
		if l.previous == nil {
			return l.frame.run.Hint("there is no previous item")
		}
		return l.previous
	case "nextitem":
		return l.upcoming()
	case "cycle":
		return py.Function{Builtin: py.Define(name, "first *", l.cycle), Self: l}
	case "changed":
		return py.Function{Builtin: py.Define(name, "*", l.changed), Self: l}
	}
	return nil
}

func (l *loop) cycle(c py.Call) value.Value { return c.Args[l.index%len(c.Args)] }

func (l *loop) changed(c py.Call) value.Value {
	before := l.remembered
	l.remembered = value.NewTuple(slices.Clone(c.Args)...)
	return value.Bool(before == nil || !c.Equal(before, l.remembered))
}

func (l *loop) invoke(r *run, a value.Args) value.Value {
	if l.code.recursive == nil || len(a.Positional) != 1 {
		panic(py.Errorf("loop() takes one argument, and needs a loop that is marked recursive"))
	}
	return written(r.capture(func() { l.code.start(l.frame.outer, a.Positional[0], l.depth+1) }), l.code.escaping)
}
