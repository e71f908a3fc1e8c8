// Package functions holds the execution functions that need no machine: they read pillar,
// grains, options and the tree, or only compute. What a function returns is shared with
// its source, or copied, exactly where Salt's is, because formulas change results in place.
package functions

import (
	"context"
	"slices"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

// All returns every function of this package.
func All() []render.Function {
	return slices.Concat(
		pillarFunctions(), grainFunctions(), configFunctions(), defaultsFunctions(), slsutilFunctions(),
		treeFunctions(), matchFunctions(), pathFunctions(), logFunctions(), testFunctions(), masterFunctions(),
		hashFunctions(), randomFunctions(), textFunctions(), networkFunctions(), jinjaFunctions(),
	)
}

type noArgs struct{}

// anyArgs takes whatever it is given.
type anyArgs struct {
	Positional []value.Value `arg:"*"`
	Keywords   *value.Dict   `arg:"**"`
}

// pure returns a function that depends on its arguments alone.
func pure[A any](name, doc string, defaults A, call func(*A) (value.Value, error)) render.Function {
	return render.Func(name, doc, defaults, func(_ context.Context, _ *render.Renderer, a *A) (value.Value, error) {
		return call(a)
	})
}

// alias returns f under a second name.
func alias(name string, f render.Function) render.Function {
	f.Name, f.Doc = name, "Another name for "+f.Name+"."
	return f
}

// either returns v, or fallback if v is absent.
func either(v, fallback value.Value) value.Value {
	if v == nil {
		return fallback
	}
	return v
}

// orEmpty returns d, or a new dict if the argument was None.
func orEmpty(d *value.Dict) *value.Dict {
	if d == nil {
		return &value.Dict{}
	}
	return d
}

func keysOf(d *value.Dict) *value.List {
	keys := make([]value.Value, 0, d.Len())
	for key := range d.All() {
		keys = append(keys, key)
	}
	return value.NewList(keys...)
}

// pick returns a dict of what find gives for each key.
func pick(keys []value.Value, find func(key value.Value) value.Value) *value.Dict {
	picked := value.NewDict(len(keys))
	for _, key := range keys {
		if value.Hashable(key) {
			picked.SetKey(key, find(key))
		}
	}
	return picked
}
