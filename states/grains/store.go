package grains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// path is a grain's name, and the keys below it.
type path []string

func (p path) String() string { return strings.Join(p, data.Delimiter) }

// get returns nil if there is nothing at the path.
func (p path) get(r *render.Renderer) value.Value {
	top := r.Grains().Get(p[0])
	if top == nil || len(p) == 1 {
		return top
	}
	return data.TraverseKey(top, value.Strs(p[1:]), "")
}

// update is a new value for a top-level grain. A nil value deletes it.
type update struct {
	name  string
	value value.Value
}

func (u update) changes() *value.Dict { return kit.Change(u.name, cmp.Or(u.value, value.None)) }

func isCollection(v value.Value) bool {
	_, isDict := v.(*value.Dict)
	_, isList := v.(*value.List)
	return isDict || isList
}

// set is put, except that without force it does not replace a collection, nor a scalar by one.
func (p path) set(r *render.Renderer, v value.Value, force bool) (update, error) {
	switch old := p.get(r); {
	case force || value.IsNone(old):
	case isCollection(old):
		return update{}, fmt.Errorf("The key '%s' exists but is a dict or a list. Use 'force=True' to overwrite.", p)
	case isCollection(v):
		return update{}, fmt.Errorf("the grain %s holds a single value: set force to replace it with a list or a mapping", p)
	}
	return p.put(r, v, force)
}

// put works out the top-level grain that has v at the path, and changes nothing.
func (p path) put(r *render.Renderer, v value.Value, force bool) (update, error) {
	for ; len(p) > 1; p = p[:len(p)-1] {
		above, key := p[:len(p)-1], p[len(p)-1]
		switch parent := cmp.Or(above.get(r), value.Value(value.NewDict(0))).(type) {
		case *value.Dict:
			v = withKey(parent, key, v)
		case *value.List:
			v = withItem(parent, key, v)
		default:
			if !force && parent != value.Str(key) {
				return update{}, fmt.Errorf("the grain %s holds '%s', and no mapping to put %s in: set force to replace it",
					above, value.String(parent), key)
			}
			v = withKey(value.NewDict(1), key, v)
		}
	}
	return update{p[0], v}, nil
}

func withKey(dict *value.Dict, key string, v value.Value) *value.Dict {
	dict = dict.Copy()
	if v == nil {
		dict.Delete(key)
	} else {
		dict.Set(key, v)
	}
	return dict
}

// withItem sets key in a list that holds it bare or in a mapping, and otherwise appends it.
func withItem(list *value.List, key string, v value.Value) *value.List {
	items, found := slices.Clone(list.Items), false
	for i, item := range items {
		if dict, ok := item.(*value.Dict); ok && dict.Has(key) {
			items[i], found = withKey(dict, key, v), true
		} else if item == value.Str(key) {
			items[i], found = withKey(value.NewDict(1), key, v), true
		}
	}
	if !found && v != nil {
		items = append(items, kit.Change(key, v))
	}
	return value.NewList(items...)
}

// store writes updates to the grains file, and then gives them to the rest of the run.
func store(r *render.Renderer, updates ...update) kit.Action {
	return func(ctx context.Context, w *host.Writer) error {
		folder, _ := value.AsString(r.Options().Get("config_dir"))
		if folder == "" {
			return errors.New("there is no config folder to keep grains in")
		}
		file, err := kit.Read(w.Reader, filepath.Join(folder, "grains"))
		if err != nil {
			return err
		}
		text, err := rewrite(kit.Join(file.Lines), updates)
		if err != nil {
			return fmt.Errorf("Unable to read existing grains file %s: %w", file.Path, err)
		}
		if err := file.Create(kit.Split(text))(ctx, w); err != nil {
			return err
		}
		for _, u := range updates {
			if u.value == nil {
				r.Grains().Delete(u.name)
			} else {
				r.Grains().Set(u.name, u.value)
			}
		}
		return nil
	}
}

func rewrite(text string, updates []update) (string, error) {
	loaded, err := yaml.Load(text)
	if err != nil {
		return "", err
	}
	saved, ok := loaded.(*value.Dict)
	if !ok && !value.IsNone(loaded) {
		return "", errors.New("it is not a mapping")
	} else if !ok {
		saved = value.NewDict(len(updates))
	}
	for _, u := range updates {
		saved = withKey(saved, u.name, u.value)
	}
	return yaml.Dump(saved, yaml.DumpOptions{Flow: yaml.FlowNever, Keys: yaml.SortAll, AllowUnicode: true})
}
