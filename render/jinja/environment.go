package jinja

import (
	"context"
	"strings"
	"sync"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// Loader finds the templates that others import, include and extend. A path is
// from the root of the tree, with ./ and ../ already resolved. The error for one
// that is absent is fs.ErrNotExist.
type Loader interface {
	Load(path string) (*Template, error)
}

// LoaderFunc is a function that serves as a Loader.
type LoaderFunc func(path string) (*Template, error)

// Load calls f.
func (f LoaderFunc) Load(path string) (*Template, error) { return f(path) }

// Object is a value of the host with attributes, such as `salt`. Attr serves
// x.name, x['name'] and 'name' in x, and returns nil for what is undefined.
type Object = py.Object

// Callable is a function of the host: a value with the method
// Call(context.Context, value.Args) (value.Value, error).
type Callable = py.Callable

// LazyDict is a variable that is a dict, but costly to compute in full, such as
// `grains`. Looking up one key uses Get, and anything else uses All.
type LazyDict interface {
	value.Value
	Get(key string) value.Value
	All() *value.Dict
}

// Environment is what templates can reach. Every field is optional.
type Environment struct {
	Loader Loader
	// Globals are the variables that lie under those given to Render.
	Globals *value.Dict
	// AllowUndefined makes an undefined value empty, where it would be an error.
	AllowUndefined bool
	Cache          *Cache
	// Functions runs an execution function. The filters that look at the machine or
	// the network, such as `which` and `http_query`, work only through it.
	Functions func(ctx context.Context, name string, a value.Args) (value.Value, error)
	// Derived is told the result and the inputs of each filter, method, slice and format.
	Derived func(result value.Value, inputs []value.Value)
}

// Render returns the output of t. Vars are seen by t and by all that it imports.
// An error is an *Error.
func (e *Environment) Render(ctx context.Context, t *Template, vars *value.Dict) (string, error) {
	return e.newRun(ctx, vars).render(t)
}

// RenderMapped is Render, with a record of where each line of the output came from.
func (e *Environment) RenderMapped(ctx context.Context, t *Template, vars *value.Dict) (*Output, error) {
	r := e.newRun(ctx, vars)
	r.marking = true
	text, err := r.render(t)
	if err != nil {
		return nil, err
	}
	return newOutput(text, t, r.marks), nil
}

// run is one render.
type run struct {
	py.Runtime
	*buffers
	env      *Environment
	vars     *value.Dict
	frame    *frame // the innermost one
	depth    int
	marking  bool // writes now go to the final output, and leave marks
	marks    []mark
	narrowed value.Dict // see narrow
	imports
}

// buffers are the memory that one render hands on to the next.
type buffers struct {
	out  []byte
	args []value.Value // a stack of the positional arguments of calls under way
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

func (e *Environment) newRun(ctx context.Context, vars *value.Dict) *run {
	return &run{env: e, vars: vars, Runtime: py.Runtime{
		Context: ctx, Lenient: e.AllowUndefined, Derived: e.Derived, Functions: e.Functions, Documents: e.Cache,
	}}
}

func (r *run) render(t *Template) (text string, err error) {
	r.buffers = spareBuffers.Get().(*buffers)
	defer func() {
		if failure := recover(); failure != nil {
			err = r.explain(failure)
		}
		clear(r.args[:cap(r.args)])
		r.out, r.args = r.out[:0], r.args[:0]
		spareBuffers.Put(r.buffers)
	}()
	r.execute(t, nil)
	if strings.HasSuffix(t.source, "\n") { // Jinja drops the final newline, and Salt puts it back
		r.out = append(r.out, '\n')
	}
	return string(r.out), nil
}

// capture returns what write writes, and keeps it out of the output.
func (r *run) capture(write func()) string {
	start, marking := len(r.out), r.marking
	r.marking = false
	write()
	text := string(r.out[start:])
	r.out, r.marking = r.out[:start], marking
	r.Spend(len(text))
	return text
}

// WithChance returns a context under which renders repeat exactly. A filter that would draw
// lots or read the clock calls fixed, and takes the answer as its seed or as seconds since 1970.
func WithChance(ctx context.Context, fixed func(filter string) uint64) context.Context {
	return py.WithChance(ctx, fixed)
}
