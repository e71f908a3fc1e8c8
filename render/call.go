package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/value"
)

// functionTable finds functions by name.
type functionTable struct {
	byName  map[string]*Function
	modules map[string]bool
}

func newFunctionTable(functions []Function) *functionTable {
	table := &functionTable{byName: make(map[string]*Function, len(functions)), modules: map[string]bool{}}
	for i := range functions {
		module, _ := splitFunction(functions[i].Name)
		table.byName[functions[i].Name], table.modules[module] = &functions[i], true
	}
	return table
}

// HasFunction reports whether Call knows a name.
func (r *Renderer) HasFunction(name string) bool { return r.functions().byName[name] != nil }

// Call runs an execution function.
func (r *Renderer) Call(ctx context.Context, name string, given value.Args) (value.Value, error) {
	module, _ := splitFunction(name)
	if err := r.checkPython("_modules", module, ""); err != nil {
		return nil, err
	}
	if function := r.functions().byName[name]; function != nil {
		result, err := function.Call(ctx, r, given)
		// What these modules look up is not made from their arguments, though a default may be a secret.
		if r.config.Secrets.Follows() && module != "pillar" && module != "grains" && module != "config" {
			r.config.Secrets.Derived(result, append(slices.Clip(given.Positional), given.Keywords))
		}
		return result, err
	}
	known := make([]string, len(r.config.Functions))
	for i, function := range r.config.Functions {
		known[i] = function.Name
	}
	return nil, fmt.Errorf("'%s' is not available%s", name, didYouMean(name, known))
}

func didYouMean(word string, known []string) string {
	const edits = 2
	var near []string
	for _, candidate := range known {
		if gap := len(candidate) - len(word); gap >= -edits && gap <= edits {
			near = append(near, candidate)
		}
	}
	if closest, ok := args.Closest(word, near, min(edits, len(word)/3)); ok {
		return fmt.Sprintf("; did you mean '%s'?", closest)
	}
	return ""
}

// CheckStateModule refuses a state module that the tree implements in Python, under _states.
func (r *Renderer) CheckStateModule(module, env string) error {
	return r.checkPython("_states", module, env)
}

func (r *Renderer) checkPython(folder, module, env string) error {
	in, err := r.stateRoots(env)
	if err != nil {
		return err
	}
	custom, err := in.python()
	if source := custom[[2]string{folder, module}]; source != nil {
		return fmt.Errorf("the module '%s' is custom Python (%s), which brine cannot run; use built-in states, or a script run by cmd.script", module, source.Path)
	}
	return err
}

// listPython returns the tree's custom modules, by folder and name.
func (r *roots) listPython() (map[[2]string]*Source, error) {
	custom := map[[2]string]*Source{}
	for _, folder := range [...]string{"_modules", "_states"} {
		entries, err := r.list(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if module, ok := strings.CutSuffix(entry.Relative, ".py"); ok {
				custom[[2]string{folder, strings.TrimSuffix(module, "/__init__")}], _ = r.find(entry.Name)
			}
		}
	}
	return custom, nil
}

// saltObject is a template's `salt`, or one module of it, as in salt.pillar.
type saltObject struct {
	r      *Renderer
	module string
}

func (saltObject) Truth() bool { return true }

func (s saltObject) Type() string { return strings.TrimSuffix("salt."+s.module, ".") }

// Attr returns a function or a module, or nil.
func (s saltObject) Attr(name string) value.Value {
	if s.module != "" {
		name = s.module + "." + name
	}
	module, _, isFunction := strings.Cut(name, ".")
	switch {
	case name == "get":
		return saltGet{s}
	case isFunction && (s.r.HasFunction(name) || s.r.checkPython("_modules", module, "") != nil):
		return functionObject{s.r, name}
	case !isFunction && (s.r.functions().modules[name] || s.r.checkPython("_modules", module, "") != nil):
		return saltObject{s.r, name}
	}
	return nil
}

// saltGet is salt.get(name, default).
type saltGet struct{ saltObject }

func (g saltGet) Call(_ context.Context, given value.Args) (value.Value, error) {
	var wanted struct {
		Name    string      `arg:"key,required"`
		Default value.Value `arg:"default"`
	}
	err := args.Bind(&wanted, given)
	return cmp.Or(g.Attr(wanted.Name), wanted.Default, value.None), err
}

type functionObject struct {
	r    *Renderer
	name string
}

func (functionObject) Type() string { return "function" }
func (functionObject) Truth() bool  { return true }

func (f functionObject) Call(ctx context.Context, given value.Args) (value.Value, error) {
	return f.r.Call(ctx, f.name, given)
}

// grainsObject is a template's `grains`, which finds each grain when it is read.
type grainsObject struct {
	node *grains.Grains
	all  *value.Dict // kept once a template has needed it, since the template may change it
}

func (*grainsObject) Type() string { return "dict" }
func (*grainsObject) Truth() bool  { return true }

func (g *grainsObject) Get(name string) value.Value {
	if g.all != nil {
		return g.all.Get(name)
	}
	return g.node.Get(name)
}

func (g *grainsObject) All() *value.Dict {
	if g.all == nil {
		g.all = g.node.All()
	}
	return g.all
}
