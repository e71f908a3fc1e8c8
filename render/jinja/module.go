package jinja

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/jinja/internal/syntax"
	"github.com/brine/brine/render/value"
)

// imports is what a run knows of the templates that it has loaded.
//
// Salt keeps one tpldir for a whole render, and moves it at each first load of a
// path that is not relative. Relative paths start from it, and a template that is
// imported without context sees it. Trees rely on both, so location does the same.
type imports struct {
	loaded   map[string]*Template // by the name as written
	shared   map[*Template]*module
	location *bindings // tpldir, tplfile and tpldot; nil before the first load
}

// load returns the template of that name, or nil.
func (r *run) load(name string) *Template {
	if t := r.loaded[name]; t != nil || r.env.Loader == nil {
		return t
	}
	file, folder, ok := r.locate(name)
	if !ok {
		return nil
	}
	r.moveTo(name, folder)
	r.Spend(128 * py.ItemCost)
	t, err := r.env.Loader.Load(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if unparsed, ok := errors.AsType[*Error](err); ok {
		panic(unparsed)
	}
	if r.loaded == nil {
		r.loaded, r.shared = map[string]*Template{}, map[*Template]*module{}
	}
	r.loaded[name] = py.Must(t, err)
	return t
}

// locate returns the path that name stands for, and the tpldir that goes with it.
func (r *run) locate(name string) (file, folder string, ok bool) {
	if first, _, _ := strings.Cut(name, "/"); first != "." && first != ".." {
		return name, name[:max(0, strings.LastIndexByte(name, '/'))], true
	}
	tpldir := r.global("tpldir")
	if r.location != nil {
		tpldir = r.location.values[0]
	}
	folder, ok = value.AsString(tpldir)
	file = path.Join(folder, name)
	if path.IsAbs(folder) { // the template came from outside the tree
		file = path.Clean(name)
	}
	return file, folder, ok && file != ".." && !strings.HasPrefix(file, "../")
}

func (r *run) moveTo(name, folder string) {
	next := &bindings{values: []value.Value{value.Str(folder), value.Str(name), value.Str(strings.ReplaceAll(folder, "/", "."))}}
	if folder == "" {
		next.values[0] = value.Str(".")
	}
	if r.location == nil {
		next.names = map[string]int{"tpldir": 0, "tplfile": 1, "tpldot": 2}
	} else {
		next.names = r.location.names
	}
	r.location = next
}

// find returns the first template that exists, of one name or of a list of them.
func (r *run) find(names value.Value, required bool) *Template {
	candidates, isList := value.AsItems(py.Defined(names))
	if !isList {
		candidates = []value.Value{names}
	}
	for _, candidate := range candidates {
		name, ok := value.AsString(candidate)
		if !ok && !py.IsUndefined(candidate) {
			panic(py.Errorf("the name of a template must be a string, not %s", candidate.Type()))
		}
		if ok {
			if t := r.load(name); t != nil {
				return t
			}
		}
	}
	if required {
		panic(py.Errorf("TemplateNotFound: %s", r.String(names)))
	}
	return nil
}

// execute writes the output of t, and of the templates that it extends.
func (r *run) execute(t *Template, given *bindings) *instance {
	in := newInstance(t, given)
	r.executeInstance(in)
	return in
}

func (r *run) executeInstance(in *instance) {
	t := in.template
	in.addBlocks(t)
	in.root = r.enter(&t.root, in, nil, t.root.newSlots())
	t.root.body(in.root)
	if in.parent != nil {
		in.ancestor = newInstance(in.parent, t.top.snapshot(in.root))
		in.ancestor.blocks = in.blocks
		r.executeInstance(in.ancestor)
	}
	r.leave()
}

// module is an imported template.
type module struct {
	*instance
	text string
}

func (*module) Type() string     { return "TemplateModule" }
func (*module) Truth() bool      { return true }
func (m *module) String() string { return m.text }

func (m *module) Attr(name string) value.Value {
	var last value.Value
	for in := m.instance; in != nil; in = in.ancestor {
		if in.template.exported[name] {
			last = cmp.Or(in.root.slots[in.template.top.slot(name)], last)
		}
	}
	return last
}

func (r *run) newModule(t *Template, given *bindings) *module {
	m := &module{}
	m.text = r.capture(func() { m.instance = r.execute(t, given) })
	return m
}

// sharedModule is t without context, which runs only once in a render.
func (r *run) sharedModule(t *Template) *module {
	if r.shared[t] == nil {
		r.shared[t] = r.newModule(t, r.location)
	}
	return r.shared[t]
}

func (c *compiler) module(n *syntax.Module) func(*frame) *module {
	name, visible, withContext := c.expression(n.Path), c.scope, n.WithContext
	return func(f *frame) *module {
		t := f.run.find(name(f), true)
		if withContext {
			return f.run.newModule(t, visible.snapshot(f))
		}
		return f.run.sharedModule(t)
	}
}

func (c *compiler) from(n *syntax.From) statement {
	load, names, slots := c.module(n.Module), n.Names, compileEach(n.Aliases, c.scope.slot)
	return func(f *frame) flow {
		m := load(f)
		for i, name := range names {
			v := m.Attr(name)
			if v == nil {
				v = f.run.Hint("the template '" + m.template.name + "' does not export the requested name '" + name + "'")
			}
			f.slots[slots[i]] = v
		}
		return onward
	}
}

func (c *compiler) include(n *syntax.Include) statement {
	name, visible, withContext, required := c.expression(n.Path), c.scope, n.WithContext, !n.IgnoreMissing
	return func(f *frame) flow {
		r := f.run
		switch t := r.find(name(f), required); {
		case t == nil:
		case withContext:
			r.execute(t, visible.snapshot(f))
		default:
			f.write(r.sharedModule(t).text, false)
		}
		return onward
	}
}
