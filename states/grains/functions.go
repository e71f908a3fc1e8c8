package grains

import (
	"cmp"
	"context"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type keyed struct {
	Key string `arg:"key,required" doc:"The grain."`
}

type valued struct {
	keyed
	Value value.Value `arg:"val,required" doc:"The value."`
}

type storing struct {
	Destructive bool `arg:"destructive" doc:"Let None delete the key."`
	Refresh     bool `arg:"refresh_pillar" doc:"Makes no difference: the next run renders the pillar afresh."`
}

type setval struct {
	valued
	storing
}

type setvals struct {
	Grains *value.Dict `arg:"grains,required" doc:"Each grain with its value."`
	storing
}

type setting struct {
	keyed
	Value       value.Value `arg:"val" doc:"The value."`
	Force       bool        `arg:"force" doc:"Replace a list or a mapping, or a scalar by one."`
	Destructive bool        `arg:"destructive" doc:"Let None delete the key."`
	Delimiter   string      `arg:"delimiter" doc:"What separates the parts of a path, if not a colon."`
}

type delkey struct {
	keyed
	Force bool `arg:"force" doc:"Allow it for a list or a mapping."`
}

type delval struct {
	keyed
	Destructive bool `arg:"destructive" doc:"Delete the key too."`
	Force       bool `arg:"force" doc:"Allow it for a list or a mapping."`
}

type appending struct {
	valued
	Convert   bool   `arg:"convert" doc:"Make a list of a grain that is not one."`
	Delimiter string `arg:"delimiter" doc:"What separates the parts of a path, if not a colon."`
}

type removing struct {
	valued
	Delimiter string `arg:"delimiter" doc:"What separates the parts of a path, if not a colon."`
}

func functions() []states.Function {
	return []states.Function{
		states.Func("grains.setvals", "Sets several top-level grains.", setvals{}, setAll),
		states.Func("grains.setval", "Sets a top-level grain.", setval{},
			func(ctx context.Context, c states.Caller, a *setval) (value.Value, error) {
				return setAll(ctx, c, &setvals{kit.Change(a.Key, a.Value), a.storing})
			}),
		states.Func("grains.set", "Sets a grain, or a path into one.", setting{Value: value.Str("")}, set),
		states.Func("grains.delkey", "Deletes a grain.", delkey{},
			func(ctx context.Context, c states.Caller, a *delkey) (value.Value, error) {
				return set(ctx, c, &setting{keyed: a.keyed, Value: value.None, Force: a.Force, Destructive: true})
			}),
		states.Func("grains.delval", "Sets a grain to None.", delval{},
			func(ctx context.Context, c states.Caller, a *delval) (value.Value, error) {
				return set(ctx, c, &setting{keyed: a.keyed, Value: value.None, Force: a.Force, Destructive: a.Destructive})
			}),
		states.Func("grains.append", "Adds a value to a list, creating it if need be.", appending{}, appendTo),
		states.Func("grains.remove", "Takes a value out of a list.", removing{}, removeFrom),
		states.Func("dnsutil.serial", "Returns a DNS zone's serial number: the one last kept, or today's first.", serialArgs{}, zoneSerial),
	}
}

// stored is nil for a value that deletes its key.
func stored(v value.Value, destructive bool) value.Value {
	if destructive && value.IsNone(v) {
		return nil
	}
	return value.DeepCopy(v)
}

func setAll(ctx context.Context, c states.Caller, a *setvals) (value.Value, error) {
	var updates []update
	for name, v := range a.Grains.All() {
		updates = append(updates, update{value.String(name), stored(v, a.Destructive)})
	}
	return cmp.Or(a.Grains, value.NewDict(0)), store(c.Render, updates...)(ctx, c.Host)
}

func set(ctx context.Context, c states.Caller, a *setting) (value.Value, error) {
	result := func(comment string, changes *value.Dict, ok bool) value.Value {
		return value.DictOf(value.Pair("comment", value.Str(comment)), value.Pair("changes", changes), value.Pair("result", value.Bool(ok)))
	}
	at, wanted := split(a.Key, a.Delimiter), stored(a.Value, a.Destructive)
	if old := at.get(c.Render); old != nil && wanted != nil && value.Equal(old, wanted) {
		return result("Grain is already set", value.NewDict(0), true), nil
	}
	u, conflict := at.set(c.Render, wanted, a.Force)
	if conflict != nil {
		return result(conflict.Error(), value.NewDict(0), false), nil
	}
	return result("", u.changes(), true), store(c.Render, u)(ctx, c.Host)
}

func appendTo(ctx context.Context, c states.Caller, a *appending) (value.Value, error) {
	at := split(a.Key, a.Delimiter)
	grain := at.get(c.Render)
	if _, isList := value.AsItems(grain); grain != nil && !isList && !a.Convert {
		return value.Str("The key " + a.Key + " is not a valid list"), nil
	}
	if contains(converted(grain), a.Value) {
		return value.Str("The val " + value.String(a.Value) + " was already in the list " + a.Key), nil
	}
	return putList(ctx, c, at, slices.Concat(converted(grain), value.Listed(value.DeepCopy(a.Value))))
}

func removeFrom(ctx context.Context, c states.Caller, a *removing) (value.Value, error) {
	at := split(a.Key, a.Delimiter)
	grain := at.get(c.Render)
	items, isList := value.AsItems(grain)
	if grain != nil && !isList {
		return value.Str("The key " + a.Key + " is not a valid list"), nil
	}
	i := slices.IndexFunc(items, func(item value.Value) bool { return value.Equal(item, a.Value) })
	if i < 0 {
		return value.Str("The val " + value.String(a.Value) + " was not in the list " + a.Key), nil
	}
	return putList(ctx, c, at, slices.Concat(items[:i], items[i+1:]))
}

func putList(ctx context.Context, c states.Caller, at path, items []value.Value) (value.Value, error) {
	u, err := at.put(c.Render, value.NewList(items...), false)
	if err != nil {
		return nil, err
	}
	return u.changes(), store(c.Render, u)(ctx, c.Host)
}
