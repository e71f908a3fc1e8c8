// Package grains sets grains that outlast the run, in the config folder's grains file.
package grains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the grains states, and the grains functions that write.
func Module() states.Module {
	define := func(name, doc string, removes bool, state func() states.State) states.Definition {
		return states.Definition{Name: name, Doc: doc, New: state, Strict: true, Edits: true, Removes: removes}
	}
	return states.Module{
		States: []states.Definition{
			define("grains.present", "Gives a grain a value.", false, func() states.State { return &present{} }),
			define("grains.absent", "Empties or deletes a grain.", true, func() states.State { return &absent{} }),
			define("grains.exists", "Fails unless a grain exists.", false, func() states.State { return &exists{} }),
			define("grains.append", "Adds a value to a grain that is a list already.", false, func() states.State { return &appended{} }),
			define("grains.list_present", "Keeps values in a list, creating it if need be.", false, func() states.State { return &listPresent{} }),
			define("grains.list_absent", "Takes values out of a list.", true, func() states.State { return &listAbsent{} }),
		},
		Functions: functions(),
	}
}

type named struct {
	Name      string `arg:"name,required" doc:"The grain, or a path into one such as app:port."`
	Delimiter string `arg:"delimiter" doc:"What separates the parts of the path, if not a colon."`
}

func split(name, delimiter string) path {
	return strings.Split(name, cmp.Or(delimiter, data.Delimiter))
}

func (n *named) path() path { return split(n.Name, n.Delimiter) }

// change is the plan of storing what next works out. A conflict fails the
// action and not the plan, since an earlier state may remove its cause.
func change(r *render.Renderer, preview string, pending *value.Dict, next func() (update, error), outcome func(update) states.Outcome) states.Plan {
	return states.Plan{Preview: preview, Changes: pending, Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		u, err := next()
		if err == nil {
			err = store(r, u)(ctx, w)
		}
		if err != nil {
			return states.Outcome{}, err
		}
		return outcome(u), nil
	}}
}

// replace is change for a state that reports the same changes before and after.
func replace(r *render.Renderer, next func() (update, error), preview, done string, changes *value.Dict) states.Plan {
	return change(r, preview, changes, next, func(update) states.Outcome { return states.Outcome{Comment: done, Changes: changes} })
}

type exists struct{ named }

func (e *exists) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	if e.path().get(env.Render) == nil {
		return states.Plan{}, errors.New("Grain does not exist")
	}
	return kit.Settled("Grain exists"), nil
}

type present struct {
	named
	Value value.Value `arg:"value,required" doc:"Its value."`
	Force bool        `arg:"force" doc:"Replace a list or a mapping, or a scalar by one."`
}

func (p *present) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	at := p.path()
	name, old := at.String(), at.get(env.Render)
	if old != nil && value.Equal(old, p.Value) {
		return kit.Settled("Grain is already set"), nil
	}
	preview, pending := "Grain "+name+" is set to be added", kit.Texts("new", name)
	if old != nil {
		preview, pending = "Grain "+name+" is set to be changed", kit.Change("changed", kit.Change(name, p.Value))
	}
	return change(env.Render, preview, pending, func() (update, error) { return at.set(env.Render, p.Value, p.Force) },
		func(u update) states.Outcome {
			return states.Outcome{Comment: "Set grain " + name + " to " + value.String(p.Value), Changes: u.changes()}
		}), nil
}

type absent struct {
	named
	Destructive bool `arg:"destructive" doc:"Delete the key, and do not just set it to None."`
	Force       bool `arg:"force" doc:"Allow it for a list or a mapping."`
}

func (a *absent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	at := a.path()
	name, old := at.String(), at.get(env.Render)
	setTo := func(v value.Value) func() (update, error) {
		return func() (update, error) { return at.set(env.Render, v, a.Force) }
	}
	switch {
	case old == nil:
		return kit.Settled("Grain %s does not exist", name), nil
	case a.Destructive:
		return replace(env.Render, setTo(nil), "Grain "+name+" is set to be deleted", "Grain "+name+" was deleted", kit.Texts("deleted", name)), nil
	case value.IsNone(old):
		return kit.Settled("Grain is already set"), nil
	}
	subject := "Value for grain " + name
	return replace(env.Render, setTo(value.None), subject+" is set to be deleted (None)", subject+" was set to None",
		value.DictOf(value.Pair("grain", value.Str(name)), value.Pair("value", value.None))), nil
}

// listing is the arguments of the states that edit a list.
type listing struct {
	named
	Value value.Value `arg:"value,required" doc:"One value, or a list of them."`
}

func contains(items []value.Value, v value.Value) bool {
	return slices.ContainsFunc(items, func(item value.Value) bool { return value.Equal(item, v) })
}

// union returns items, and after them those of v that they lack.
func union(items []value.Value, v value.Value) []value.Value {
	items = slices.Clip(items)
	for _, item := range value.Listed(v) {
		if !contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func (l *listing) putting(r *render.Renderer, items []value.Value) func() (update, error) {
	return func() (update, error) { return l.path().put(r, value.NewList(items...), false) }
}

// items refuses a grain that is neither a list nor empty.
func (l *listing) items(r *render.Renderer) ([]value.Value, error) {
	grain := l.path().get(r)
	items, isList := value.AsItems(grain)
	if !isList && value.Truthy(grain) {
		return nil, l.notAList()
	}
	return items, nil
}

func (l *listing) notAList() error { return fmt.Errorf("Grain %s is not a valid list", l.path()) }

type listPresent struct{ listing }

func (l *listPresent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	name, text := l.path().String(), value.String(l.Value)
	items, err := l.items(env.Render)
	wanted := union(items, l.Value)
	if err != nil || len(wanted) == len(items) {
		return kit.Settled("Value %s is already in grain %s", text, name), err
	}
	preview := "Grain " + name + " is set to be added"
	if len(items) > 0 {
		preview = "Value " + text + " is set to be appended to grain " + name
	}
	pending := kit.Change("new", cmp.Or(l.path().get(env.Render), value.Value(value.Str(""))))
	return change(env.Render, preview, pending, l.putting(env.Render, wanted), func(u update) states.Outcome {
		return states.Outcome{Comment: "Append value " + text + " to grain " + name, Changes: kit.Change("new", u.changes())}
	}), nil
}

type listAbsent struct{ listing }

func (l *listAbsent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	name := l.path().String()
	items, err := l.items(env.Render)
	if len(items) == 0 {
		return kit.Settled("Grain %s does not exist", name), err
	}
	var preview, done []string
	var deleted []value.Value
	for _, v := range value.Listed(l.Value) {
		subject := "Value " + value.String(v)
		before, after := " is absent from grain "+name, " is absent from grain "+name
		if contains(items, v) {
			before, after, deleted = " in grain "+name+" is set to be deleted", " was deleted from grain "+name, append(deleted, v)
		}
		preview, done = append(preview, subject+before), append(done, subject+after)
	}
	if deleted == nil {
		return states.Plan{Comment: strings.Join(done, "\n")}, nil
	}
	left := slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return contains(deleted, item) })
	return replace(env.Render, l.putting(env.Render, left), strings.Join(preview, "\n"), strings.Join(done, "\n"),
		kit.Change("deleted", value.NewList(deleted...))), nil
}

type appended struct {
	listing
	Convert bool `arg:"convert" doc:"Make a list of a grain that is not one."`
}

// converted returns grain as a list's items.
func converted(grain value.Value) []value.Value {
	if value.IsNone(grain) {
		return nil
	}
	return value.Listed(grain)
}

func (a *appended) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	name, text, grain := a.path().String(), value.String(a.Value), a.path().get(env.Render)
	preview := "Value " + text + " in grain " + name + " is set to be added"
	wanted := union(converted(grain), a.Value)
	switch items, isList := value.AsItems(grain); {
	case grain == nil:
		return states.Plan{}, fmt.Errorf("Grain %s does not exist", name)
	case isList && len(wanted) == len(items):
		return kit.Settled("Value %s is already in the list for grain %s", text, name), nil
	case !isList && !a.Convert:
		return states.Plan{}, a.notAList()
	case !isList:
		preview = "Grain " + name + " is set to be converted to list and value " + text + " will be added"
	}
	return replace(env.Render, a.putting(env.Render, wanted), preview, "Value "+text+" was added to grain "+name, kit.Change("added", a.Value)), nil
}
