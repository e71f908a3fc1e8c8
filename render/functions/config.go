package functions

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

func configFunctions() []render.Function {
	return []render.Function{
		render.Func("config.get", "Returns the value at a path in the options, else the grains, else the pillar.",
			configGetArgs{Default: value.Str("")}, configGet),
		render.Func("config.option", "Returns a top-level key of the options, else the grains, else the pillar.",
			configOptionArgs{}, configOption),
		render.Func("config.merge", "Joins the dicts or lists that the options and the pillar hold under a top-level key.",
			configMergeArgs{Default: value.Str("")}, configMerge),
		render.Func("config.items", "Returns the options.", noArgs{},
			func(_ context.Context, r *render.Renderer, _ *noArgs) (value.Value, error) { return r.Options(), nil }),
		render.Func("config.dot_vals", "Returns the options whose names start with a word and a dot.", configKey{}, configDotValues),
		render.Func("config.backup_mode", "Returns the given backup mode, or else the option backup_mode.", backupModeArgs{},
			func(ctx context.Context, r *render.Renderer, a *backupModeArgs) (value.Value, error) {
				if a.Backup != "" {
					return value.Str(a.Backup), nil
				}
				return configOption(ctx, r, &configOptionArgs{configKey: configKey{"backup_mode"}})
			}),
		pure("config.manage_mode", "Returns a file mode as four digits.", modeArgs{}, func(a *modeArgs) (value.Value, error) {
			if a.Mode == nil {
				return value.None, nil
			}
			digits := strings.TrimLeft(strings.Trim(*a.Mode, `"'`), "0o")
			return value.Str(strings.Repeat("0", max(4-len(digits), 0)) + digits), nil
		}),
		pure("config.valid_fileproto", "Reports whether Salt knows the scheme of a source URL.", uriArgs{}, func(a *uriArgs) (value.Value, error) {
			scheme, _, found := strings.Cut(strings.ToLower(a.URI), ":")
			return value.Bool(found && slices.Contains(strings.Fields("salt file http https ftp swift s3"), scheme)), nil
		}),
	}
}

type configKey struct {
	Key string `arg:"value,required" doc:"The key."`
}

type backupModeArgs struct {
	Backup string `arg:"backup" doc:"A backup mode."`
}

type modeArgs struct {
	Mode *string `arg:"mode,required" doc:"The mode."`
}

type uriArgs struct {
	URI string `arg:"uri,required" doc:"The URL."`
}

// omissions leave places out of a search.
type omissions struct{ options, grains, pillar, master bool }

// layers yields the places where configuration is looked for, the strongest first. Each is
// read only when it is reached, and of the grains only the named one, unless name is "".
func layers(ctx context.Context, r *render.Renderer, name string, omit omissions) iter.Seq2[*value.Dict, error] {
	return func(yield func(*value.Dict, error) bool) {
		if !omit.options && !yield(r.Options(), nil) || !omit.grains && !yield(grainLayer(r, name), nil) {
			return
		}
		pillar, err := r.Pillar(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		master, _ := pillar.Get("master").(*value.Dict)
		if !omit.pillar && !yield(pillar, nil) || !omit.master && !yield(master, nil) {
			return
		}
		yield(builtInConfig(), nil)
	}
}

func grainLayer(r *render.Renderer, name string) *value.Dict {
	if name == "" {
		return r.Grains().All()
	}
	return r.Grains().Only(name)
}

var builtInConfig = sync.OnceValue(func() *value.Dict {
	return value.DictOf(
		value.Pair("hosts.file", value.Str("/etc/hosts")),
		value.Pair("aliases.file", value.Str("/etc/aliases")),
		value.Pair("ca.cert_base_path", value.Str("/etc/pki")),
	)
})

type configGetArgs struct {
	Key        value.Value `arg:"key,required" doc:"The path, such as app:db:port."`
	Default    value.Value `arg:"default" doc:"The result if the path leads nowhere."`
	Delimiter  string      `arg:"delimiter" doc:"What separates the parts of the path, if not a colon."`
	Merge      value.Value `arg:"merge" doc:"recurse or overwrite: merge what every place holds."`
	OmitOpts   bool        `arg:"omit_opts" doc:"Leave out the options."`
	OmitPillar bool        `arg:"omit_pillar" doc:"Leave out the pillar."`
	OmitMaster bool        `arg:"omit_master" doc:"Leave out the pillar's master key."`
	OmitGrains bool        `arg:"omit_grains" doc:"Leave out the grains."`
}

func configGet(ctx context.Context, r *render.Renderer, a *configGetArgs) (value.Value, error) {
	name := firstPart(a.Key, a.Delimiter)
	places := layers(ctx, r, name, omissions{a.OmitOpts, a.OmitGrains, a.OmitPillar, a.OmitMaster})
	if !value.IsNone(a.Merge) {
		merged, err := mergeLayers(layers(ctx, r, name, omissions{}), name, value.String(a.Merge) == "overwrite")
		places = func(yield func(*value.Dict, error) bool) { yield(merged, err) }
	}
	for layer, err := range places {
		if err != nil {
			return nil, err
		}
		found := data.TraverseKey(layer, a.Key, a.Delimiter)
		if text, _ := value.AsString(found); strings.HasPrefix(text, "sdb://") {
			return nil, fmt.Errorf("%s is an sdb:// URL, which brine cannot resolve; keep the value in pillar, encrypted if it is a secret", value.String(a.Key))
		}
		if found != nil {
			return found, nil
		}
	}
	return a.Default, nil
}

// mergeLayers returns a dict with what the layers hold under name, merged.
func mergeLayers(places iter.Seq2[*value.Dict, error], name string, overwrite bool) (*value.Dict, error) {
	var holders []*value.Dict
	for layer, err := range places {
		if err != nil {
			return nil, err
		}
		if v := layer.Get(name); v != nil {
			holders = append(holders, value.DictOf(value.Pair(name, value.DeepCopy(v))))
		}
	}
	merged := &value.Dict{}
	for _, holder := range slices.Backward(holders) {
		if overwrite {
			merged.Clear()
		}
		data.Update(merged, holder, false)
	}
	return merged, nil
}

type configOptionArgs struct {
	configKey
	Default    value.Value `arg:"default" doc:"The result if no place has the key; empty if not given."`
	OmitOpts   bool        `arg:"omit_opts" doc:"Leave out the options."`
	OmitGrains bool        `arg:"omit_grains" doc:"Leave out the grains."`
	OmitPillar bool        `arg:"omit_pillar" doc:"Leave out the pillar."`
	OmitMaster bool        `arg:"omit_master" doc:"Leave out the pillar's master key."`
	OmitAll    bool        `arg:"omit_all" doc:"Look only at the built-in defaults."`
	Wildcard   bool        `arg:"wildcard" doc:"Take the key as a glob, and return a dict of all that match."`
}

func configOption(ctx context.Context, r *render.Renderer, a *configOptionArgs) (value.Value, error) {
	omit := omissions{a.OmitOpts || a.OmitAll, a.OmitGrains || a.OmitAll, a.OmitPillar || a.OmitAll, a.OmitMaster || a.OmitAll}
	if a.Wildcard {
		found, err := matchingKeys(layers(ctx, r, "", omit), a.Key)
		if err == nil && found.Len() == 0 && !value.IsNone(a.Default) {
			return a.Default, nil
		}
		return found, err
	}
	for layer, err := range layers(ctx, r, a.Key, omit) {
		if found := layer.Get(a.Key); found != nil || err != nil {
			return found, err
		}
	}
	if value.IsNone(a.Default) {
		return value.Str(""), nil
	}
	return a.Default, nil
}

func matchingKeys(places iter.Seq2[*value.Dict, error], glob string) (*value.Dict, error) {
	found := &value.Dict{}
	for layer, err := range places {
		if err != nil {
			return nil, err
		}
		for key, v := range layer.All() {
			if found.GetKey(key) == nil && regex.Glob(glob, value.String(key)) {
				found.SetKey(key, v)
			}
		}
	}
	return found, nil
}

func configDotValues(ctx context.Context, r *render.Renderer, a *configKey) (value.Value, error) {
	return matchingKeys(layers(ctx, r, "", omissions{grains: true, pillar: true}), a.Key+".*")
}

type configMergeArgs struct {
	configKey
	Default    value.Value `arg:"default" doc:"The result if no place has the key."`
	OmitOpts   bool        `arg:"omit_opts" doc:"Leave out the options."`
	OmitMaster bool        `arg:"omit_master" doc:"Leave out the pillar's master key."`
	OmitPillar bool        `arg:"omit_pillar" doc:"Leave out the pillar."`
}

func configMerge(ctx context.Context, r *render.Renderer, a *configMergeArgs) (value.Value, error) {
	var joined value.Value
	for layer, err := range layers(ctx, r, a.Key, omissions{a.OmitOpts, true, a.OmitPillar, a.OmitMaster}) {
		if err != nil {
			return nil, err
		}
		joined = joinOver(joined, layer.Get(a.Key))
	}
	return either(joined, a.Default), nil
}

// joinOver joins two dicts or two lists, one level deep. Otherwise the stronger value wins.
func joinOver(strong, weak value.Value) value.Value {
	switch strong := strong.(type) {
	case *value.Dict:
		if weak, ok := weak.(*value.Dict); ok {
			joined := weak.Copy()
			joined.Update(strong)
			return joined
		}
	case *value.List:
		if weak, ok := weak.(*value.List); ok {
			return value.NewList(slices.Concat(strong.Items, weak.Items)...)
		}
	}
	return either(strong, weak)
}
