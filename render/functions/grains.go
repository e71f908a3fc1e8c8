package functions

import (
	"cmp"
	"context"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

func grainFunctions() []render.Function {
	get := render.Func("grains.get", "Returns the grain at a path.", grainGetArgs{},
		func(_ context.Context, r *render.Renderer, a *grainGetArgs) (value.Value, error) {
			return a.get(r, a.Key), nil
		})
	return []render.Function{
		get, alias("grains.fetch", get),
		render.Func("grains.item", "Returns the grains at several paths, by path.", grainItemArgs{},
			func(_ context.Context, r *render.Renderer, a *grainItemArgs) (value.Value, error) {
				return a.apply(pick(a.Keys, func(key value.Value) value.Value { return a.get(r, key) })), nil
			}),
		render.Func("grains.items", "Returns every grain.", sanitizing{},
			func(_ context.Context, r *render.Renderer, a *sanitizing) (value.Value, error) {
				return a.apply(r.Grains().All()), nil
			}),
		render.Func("grains.ls", "Lists the names of the grains.", noArgs{},
			func(_ context.Context, r *render.Renderer, _ *noArgs) (value.Value, error) {
				entries, err := r.Grains().All().Sorted()
				return keysOf(value.DictOf(entries...)), err
			}),
		render.Func("grains.has_value", "Reports whether a path leads to a grain.", grainKey{},
			func(_ context.Context, r *render.Renderer, a *grainKey) (value.Value, error) {
				return value.Bool(grainAt(r, a.Key, "") != nil), nil
			}),
		render.Func("grains.equals", "Reports whether a grain prints as the value does.", grainEqualsArgs{},
			func(_ context.Context, r *render.Renderer, a *grainEqualsArgs) (value.Value, error) {
				return value.Bool(value.String(grainLookup{}.get(r, a.Key)) == value.String(a.Value)), nil
			}),
		render.Func("grains.filter_by", "Chooses an entry of a table by a grain.", grainFilterArgs{Grain: value.Str("os_family")},
			func(_ context.Context, r *render.Renderer, a *grainFilterArgs) (value.Value, error) {
				return a.choose(a.Table, grainAt(r, a.Grain, ""))
			}),
	}
}

type grainKey struct {
	Key value.Value `arg:"key,required" doc:"The path, such as ip4_interfaces:eth0."`
}

type grainLookup struct {
	Default   value.Value `arg:"default" doc:"The result if a path leads nowhere; empty text if not given."`
	Delimiter string      `arg:"delimiter" doc:"What separates the parts of a path, if not a colon."`
}

type grainGetArgs struct {
	grainKey
	grainLookup
	Ordered bool `arg:"ordered" doc:"Makes no difference."`
}

type grainItemArgs struct {
	Keys []value.Value `arg:"*" doc:"The paths."`
	grainLookup
	sanitizing
}

type grainEqualsArgs struct {
	grainKey
	Value value.Value `arg:"value,required" doc:"What to compare it with."`
}

type grainFilterArgs struct {
	Table *value.Dict `arg:"lookup_dict,required" doc:"The choices, under globs of the grain's value."`
	Grain value.Value `arg:"grain" doc:"The path of the grain."`
	filterOptions
}

func (l grainLookup) get(r *render.Renderer, key value.Value) value.Value {
	return either(grainAt(r, key, l.Delimiter), either(l.Default, value.Str("")))
}

// grainAt follows a path, and detects only the grain that it starts with.
func grainAt(r *render.Renderer, key value.Value, delimiter string) value.Value {
	return data.TraverseKey(r.Grains().Only(firstPart(key, delimiter)), key, delimiter)
}

func firstPart(key value.Value, delimiter string) string {
	if parts, _ := value.AsItems(key); len(parts) > 0 {
		return value.String(parts[0])
	}
	name, _, _ := strings.Cut(value.String(key), cmp.Or(delimiter, data.Delimiter))
	return name
}

type sanitizing struct {
	Sanitize bool `arg:"sanitize" doc:"Hide the names and the serial number of the machine."`
}

func (s sanitizing) apply(found *value.Dict) *value.Dict {
	if !s.Sanitize {
		return found
	}
	for i, entry := range found.Entries() {
		shown := &found.Entries()[i].Value
		switch value.String(entry.Key) {
		case "host", "localhost", "nodename":
			*shown = value.Str("MINION")
		case "fqdn", "id":
			*shown = value.Str("MINION.DOMAINNAME")
		case "domain":
			*shown = value.Str("DOMAINNAME")
		case "serialnumber":
			serial := value.String(entry.Value)
			kept := len(serial) * 3 / 4
			*shown = value.Str(serial[:kept] + strings.Repeat("X", len(serial)-kept))
		}
	}
	return found
}
