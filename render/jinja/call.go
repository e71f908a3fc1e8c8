package jinja

import (
	"cmp"
	"slices"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/jinja/internal/builtins"
	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

// routine is a callable that runs template code.
type routine interface {
	invoke(r *run, a value.Args) value.Value
}

// arguments are the compiled arguments of a call.
type arguments struct {
	positional, keywords []expression
	names                []value.Value
	star, starStar       expression
}

func (c *compiler) arguments(a syntax.Args) *arguments {
	return &arguments{
		positional: compileEach(a.Positional, c.expression), keywords: compileEach(a.Keywords, c.expression),
		names: value.Strs(a.Names).Items, star: c.optional(a.Star), starStar: c.optional(a.StarStar),
	}
}

// push evaluates the arguments. The positional ones stay on the run's stack until pop.
func (a *arguments) push(f *frame) value.Args {
	r := f.run
	base := len(r.args)
	for _, e := range a.positional {
		v := e(f)
		r.args = append(r.args, v)
	}
	if a.star != nil {
		items := r.Items(a.star(f))
		r.args = append(r.args, items...)
	}
	var keywords *value.Dict
	if len(a.names) > 0 || a.starStar != nil {
		keywords = a.evaluateKeywords(f)
	}
	return value.Args{Positional: r.args[base:len(r.args):len(r.args)], Keywords: keywords}
}

func (r *run) pop(a value.Args) { r.args = r.args[:len(r.args)-len(a.Positional)] }

func (a *arguments) evaluateKeywords(f *frame) *value.Dict {
	keywords, count := value.NewDict(len(a.names)), len(a.names)
	for i, name := range a.names {
		keywords.SetKey(name, a.keywords[i](f))
	}
	if a.starStar != nil {
		v := py.Defined(a.starStar(f))
		more, ok := f.run.Account(v).(*value.Dict)
		if !ok {
			panic(py.Errorf("the argument after ** must be a mapping, not %s", v.Type()))
		}
		keywords.Update(more)
		count += more.Len()
	}
	if keywords.Len() != count {
		panic(py.Errorf("a keyword argument is given more than once"))
	}
	return keywords
}

func (a *arguments) apply(f *frame, builtin *py.Builtin, subject value.Value) value.Value {
	given := a.push(f)
	if builtin.Name == "get" && len(given.Positional) > 0 {
		subject = f.run.narrow(subject, given.Positional[0])
	}
	result := builtin.Invoke(&f.run.Runtime, whole(subject), given)
	f.run.pop(given)
	return result
}

func (a *arguments) call(f *frame, callee value.Value) value.Value {
	given := a.push(f)
	result := f.run.call(callee, given)
	f.run.pop(given)
	return result
}

func (c *compiler) call(n *syntax.Call) expression {
	given := c.arguments(n.Args)
	method, ok := n.Of.(*syntax.Attr)
	if !ok {
		callee := c.expression(n.Of)
		return func(f *frame) value.Value { return given.call(f, callee(f)) }
	}
	of, attr := c.lookedInto(method.Of), newAttribute(method.Name)
	return func(f *frame) value.Value {
		subject := of(f)
		kind := subject
		if _, lazy := subject.(LazyDict); lazy {
			kind = (*value.Dict)(nil)
		}
		if builtin := attr.methods.For(kind); builtin != nil {
			return given.apply(f, builtin, subject)
		}
		return given.call(f, attr.of(f.run, subject))
	}
}

func (r *run) call(callee value.Value, a value.Args) value.Value {
	switch callee := callee.(type) {
	case routine:
		return callee.invoke(r, a)
	case py.Function:
		return callee.Invoke(&r.Runtime, callee.Self, a)
	case Callable:
		exported := r.Export(a)
		return r.Outside(func() (value.Value, error) { return callee.Call(r.Context, exported) })
	}
	panic(py.Errorf("'%s' object is not callable", py.Defined(callee).Type()))
}

func (c *compiler) filter(n *syntax.Filter) expression {
	find := builtins.Filter
	if n.IsTest {
		find = builtins.Test
	}
	of, given, builtin := c.expression(n.Of), c.arguments(n.Args), find(n.Name)
	if builtin != nil {
		return func(f *frame) value.Value { return given.apply(f, builtin, of(f)) }
	}
	if !c.conditional && c.fault == nil {
		c.fail(cmp.Or(n.Line, c.line), "%v", unknownFilter(n))
	}
	return func(*frame) value.Value { panic(unknownFilter(n)) }
}

func unknownFilter(n *syntax.Filter) *py.Error {
	if n.IsTest {
		return py.Errorf("No test named '%s'", n.Name)
	}
	if near, ok := args.Closest(n.Name, slices.Sorted(builtins.FilterNames()), 1); ok {
		return py.Errorf("No filter named '%s': did you mean '%s'?", n.Name, near)
	}
	return py.Errorf("No filter named '%s'", n.Name)
}
