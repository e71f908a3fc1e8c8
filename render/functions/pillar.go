package functions

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

func pillarFunctions() []render.Function {
	items := render.Func("pillar.items", "Compiles the pillar afresh and returns it, or only the named keys.", pillarItemsArgs{},
		func(ctx context.Context, r *render.Renderer, a *pillarItemsArgs) (value.Value, error) {
			return a.items(ctx, r)
		})
	get := render.Func("pillar.get", "Returns the pillar value at a path.", pillarGetArgs{}, pillarGet)
	return []render.Function{
		get, alias("pillar.fetch", get), items, alias("pillar.data", items),
		render.Func("pillar.item", "Returns the pillar values at several paths, by path.", pillarItemArgs{},
			func(ctx context.Context, r *render.Renderer, a *pillarItemArgs) (value.Value, error) {
				return a.item(ctx, r)
			}),
		render.Func("pillar.ls", "Lists the top-level keys of the pillar.", pillarItemsArgs{},
			func(ctx context.Context, r *render.Renderer, a *pillarItemsArgs) (value.Value, error) {
				pillar, err := a.items(ctx, r)
				return keysOf(pillar), err
			}),
		render.Func("pillar.obfuscate", "Returns the pillar with each value replaced by the name of its type.", pillarItemsArgs{},
			func(ctx context.Context, r *render.Renderer, a *pillarItemsArgs) (value.Value, error) {
				pillar, err := a.items(ctx, r)
				return obfuscate(data.Clone(pillar), map[value.Value]bool{}), err
			}),
		render.Func("pillar.raw", "Returns the pillar as it is in memory, or one top-level key.", pillarRawArgs{}, pillarRaw),
		render.Func("pillar.file_exists", "Reports whether the pillar roots have a file.", treePath{},
			func(_ context.Context, r *render.Renderer, a *treePath) (value.Value, error) {
				found, err := r.Config().Tree.HasPillarFile(a.Path, a.Env)
				return value.Bool(found), err
			}),
		render.Func("pillar.keys", "Lists the keys of the dict at a path.", pillarKeysArgs{}, pillarKeys),
		render.Func("pillar.filter_by", "Chooses an entry of a table by a pillar value.", pillarFilterArgs{}, pillarFilterBy),
	}
}

// pillarSource names another environment's pillar.
type pillarSource struct {
	Pillarenv string `arg:"pillarenv" doc:"Compile this environment's pillar instead."`
	Saltenv   string `arg:"saltenv" doc:"Counts as pillarenv if the option pillarenv_from_saltenv is set."`
}

func (s pillarSource) read(ctx context.Context, r *render.Renderer) (*value.Dict, error) {
	if s == (pillarSource{}) {
		return r.Pillar(ctx)
	}
	return s.compile(ctx, r, nil)
}

// compile gives a pillar that neither templates nor the command line have changed.
func (s pillarSource) compile(ctx context.Context, r *render.Renderer, override *value.Dict) (*value.Dict, error) {
	config := r.Config()
	if s.Pillarenv == "" && value.Truthy(r.Options().Get("pillarenv_from_saltenv")) {
		s.Pillarenv = s.Saltenv
	}
	config.Pillar, config.Pillarenv = override, cmp.Or(s.Pillarenv, config.Pillarenv)
	return render.New(config).Pillar(ctx)
}

type pillarGetArgs struct {
	Key        value.Value `arg:"key,required" doc:"The path, such as app:db:port."`
	Default    value.Value `arg:"default" doc:"The result if the path leads nowhere; empty text if not given."`
	Merge      bool        `arg:"merge" doc:"Merge the value over a copy of default, if both are dicts or both are lists."`
	MergeLists *bool       `arg:"merge_nested_lists" doc:"Join lists while merging; the option pillar_merge_lists if not given."`
	Delimiter  string      `arg:"delimiter" doc:"What separates the parts of the path, if not a colon."`
	pillarSource
}

func pillarGet(ctx context.Context, r *render.Renderer, a *pillarGetArgs) (value.Value, error) {
	pillar, err := a.read(ctx, r)
	if err != nil {
		return nil, err
	}
	found := data.TraverseKey(pillar, a.Key, a.Delimiter)
	if a.Merge {
		if merged := a.overDefault(r, found); merged != nil {
			return merged, nil
		}
	}
	if found = either(found, a.Default); found == nil && value.Truthy(r.Options().Get("pillar_raise_on_missing")) {
		return nil, missingPillarKey(a.Key)
	}
	return either(found, value.Str("")), nil
}

func missingPillarKey(key value.Value) error {
	return fmt.Errorf("Pillar key not found: %s", value.String(key))
}

// overDefault returns nil if found and the default are not of one kind.
func (a *pillarGetArgs) overDefault(r *render.Renderer, found value.Value) value.Value {
	switch base := value.DeepCopy(a.Default).(type) {
	case *value.Dict:
		if dict, ok := found.(*value.Dict); ok || found == nil {
			mergeLists := value.Truthy(r.Options().Get("pillar_merge_lists"))
			if a.MergeLists != nil {
				mergeLists = *a.MergeLists
			}
			data.Update(base, dict, mergeLists)
			return base
		}
	case *value.List:
		if list, ok := either(found, &value.List{}).(*value.List); ok {
			return data.Union(base, list)
		}
	}
	return nil
}

type pillarItemArgs struct {
	Keys      []value.Value `arg:"*" doc:"The paths."`
	Default   value.Value   `arg:"default" doc:"The value for a path that leads nowhere; empty text if not given."`
	Delimiter string        `arg:"delimiter" doc:"What separates the parts of a path, if not a colon."`
	pillarSource
}

func (a *pillarItemArgs) item(ctx context.Context, r *render.Renderer) (*value.Dict, error) {
	pillar, err := a.read(ctx, r)
	if value.IsNone(a.Default) {
		a.Default = value.Str("")
	}
	return pick(a.Keys, func(key value.Value) value.Value {
		return either(data.TraverseKey(pillar, key, a.Delimiter), a.Default)
	}), err
}

type pillarItemsArgs struct {
	Keys     []value.Value `arg:"*" doc:"Return only these paths."`
	Override *value.Dict   `arg:"pillar" doc:"Data to merge over the pillar."`
	pillarSource
}

func (a *pillarItemsArgs) items(ctx context.Context, r *render.Renderer) (*value.Dict, error) {
	if len(a.Keys) > 0 {
		return (&pillarItemArgs{Keys: a.Keys, pillarSource: a.pillarSource}).item(ctx, r)
	}
	return a.compile(ctx, r, a.Override)
}

// obfuscate replaces the scalars in v, in place.
func obfuscate(v value.Value, seen map[value.Value]bool) value.Value {
	items, isSequence := value.AsItems(v)
	dict, isDict := v.(*value.Dict)
	if !isSequence && !isDict {
		return value.Str("<" + v.Type() + ">")
	}
	if !seen[v] {
		seen[v] = true
		for i, item := range items {
			items[i] = obfuscate(item, seen)
		}
		for i, entry := range dict.Entries() {
			dict.Entries()[i].Value = obfuscate(entry.Value, seen)
		}
	}
	return v
}

type pillarRawArgs struct {
	Key string `arg:"key" doc:"A top-level key."`
}

func pillarRaw(ctx context.Context, r *render.Renderer, a *pillarRawArgs) (value.Value, error) {
	pillar, err := r.Pillar(ctx)
	if a.Key != "" {
		return either(pillar.Get(a.Key), &value.Dict{}), err
	}
	return value.DictOf(pillar.Entries()...), err
}

type pillarKeysArgs struct {
	Key       value.Value `arg:"key,required" doc:"The path of a dict."`
	Delimiter string      `arg:"delimiter" doc:"What separates the parts of the path, if not a colon."`
}

func pillarKeys(ctx context.Context, r *render.Renderer, a *pillarKeysArgs) (value.Value, error) {
	pillar, err := r.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	switch found := data.TraverseKey(pillar, a.Key, a.Delimiter).(type) {
	case nil:
		return nil, missingPillarKey(a.Key)
	case *value.Dict:
		return keysOf(found), nil
	}
	return nil, fmt.Errorf("the pillar value at %s is not a dict", value.String(a.Key))
}

type pillarFilterArgs struct {
	Table *value.Dict `arg:"lookup_dict,required" doc:"The choices, under globs of the pillar value."`
	Key   value.Value `arg:"pillar,required" doc:"The path of the pillar value."`
	filterOptions
}

func pillarFilterBy(ctx context.Context, r *render.Renderer, a *pillarFilterArgs) (value.Value, error) {
	pillar, err := r.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	return a.choose(a.Table, data.TraverseKey(pillar, a.Key, ""))
}
