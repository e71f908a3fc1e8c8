package functions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/serial"
	"github.com/brine/brine/render/value"
)

func defaultsFunctions() []render.Function {
	return []render.Function{
		render.Func("defaults.get", "Returns a value from a formula's defaults.yaml or defaults.json.",
			defaultsGetArgs{Default: value.Str("")}, defaultsGet),
		pure("defaults.merge", "Merges src into dest, recursively.",
			defaultsMergeArgs{defaultsOptions: defaultsOptions{InPlace: true, ConvertNone: true}}, defaultsMerge),
		pure("defaults.update", "Merges each entry of dest over its own copy of the defaults.",
			defaultsUpdateArgs{defaultsOptions: defaultsOptions{MergeLists: true, InPlace: true, ConvertNone: true}}, defaultsUpdate),
		pure("defaults.deepcopy", "Returns a copy that shares nothing with the original.", deepCopyArgs{},
			func(a *deepCopyArgs) (value.Value, error) { return value.DeepCopy(a.Source), nil }),
	}
}

type deepCopyArgs struct {
	Source value.Value `arg:"source,required" doc:"The original."`
}

type defaultsGetArgs struct {
	Key     string      `arg:"key,required" doc:"The formula's folder, then a colon and a path, as in nginx:server:port."`
	Default value.Value `arg:"default" doc:"The result if the path leads nowhere."`
}

func defaultsGet(_ context.Context, r *render.Renderer, a *defaultsGetArgs) (value.Value, error) {
	formula, key, _ := strings.Cut(a.Key, data.Delimiter)
	defaults, err := loadDefaults(r, formula)
	if err != nil || key == "" {
		return defaults, err
	}
	return either(data.Traverse(defaults, key, ""), a.Default), nil
}

func loadDefaults(r *render.Renderer, formula string) (value.Value, error) {
	for _, format := range []string{"yaml", "json"} {
		name := formula + "/defaults." + format
		text, err := readText(r, name, "")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if text, err = data.Text([]byte(text)); err != nil {
			return nil, err
		}
		defaults, err := serial.Deserialize(format, text, nil)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if !defaults.Truth() {
			return &value.Dict{}, nil
		}
		return defaults, nil
	}
	return value.None, nil
}

type defaultsOptions struct {
	MergeLists  bool `arg:"merge_lists" doc:"Join lists instead of replacing them."`
	InPlace     bool `arg:"in_place" doc:"Change dest itself, not a copy."`
	ConvertNone bool `arg:"convert_none" doc:"Take None as an empty dict."`
}

// target returns the dict that is to be changed.
func (o defaultsOptions) target(dest, src *value.Dict) (*value.Dict, error) {
	switch {
	case dest == nil && o.InPlace:
		return nil, errors.New("cannot merge into None in place; pass a dict, or in_place=False")
	case (dest == nil || src == nil) && !o.ConvertNone:
		return nil, errMergeNone
	case o.InPlace:
		return dest, nil
	}
	return data.Clone(dest), nil
}

var errMergeNone = errors.New("cannot merge None: both values must be dicts")

type defaultsMergeArgs struct {
	Dest *value.Dict `arg:"dest,required" doc:"The dict to merge into."`
	Src  *value.Dict `arg:"src,required" doc:"The dict whose values win."`
	defaultsOptions
}

func defaultsMerge(a *defaultsMergeArgs) (value.Value, error) {
	dest, err := a.target(a.Dest, a.Src)
	if err != nil {
		return nil, err
	}
	data.Update(dest, a.Src, a.MergeLists)
	return dest, nil
}

type defaultsUpdateArgs struct {
	Dest     *value.Dict `arg:"dest,required" doc:"A dict of dicts."`
	Defaults *value.Dict `arg:"defaults,required" doc:"What each of them starts from."`
	defaultsOptions
}

func defaultsUpdate(a *defaultsUpdateArgs) (value.Value, error) {
	dest, err := a.target(a.Dest, a.Defaults)
	if err != nil {
		return nil, err
	}
	for i, entry := range dest.Entries() {
		own, ok := entry.Value.(*value.Dict)
		if !ok && (!a.ConvertNone || !value.IsNone(entry.Value)) {
			return nil, fmt.Errorf("the entry %s must be a dict, not this %s", value.Repr(entry.Key), entry.Value.Type())
		}
		merged := data.Clone(a.Defaults)
		data.Update(merged, own, a.MergeLists)
		dest.Entries()[i].Value = merged
	}
	return dest, nil
}
