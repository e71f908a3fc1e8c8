package environ

import (
	"cmp"
	"context"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

type lookup struct {
	Key     string      `arg:"key,required" doc:"The variable."`
	Default value.Value `arg:"default" doc:"The answer if it is not set."`
}

type lookups struct {
	Keys    []string    `arg:"keys,required" doc:"One variable, or a list."`
	Default value.Value `arg:"default" doc:"The answer for one that is not set."`
}

type probe struct {
	Key   string  `arg:"key,required" doc:"The variable."`
	Value *string `arg:"value" doc:"The text that it must have."`
}

type single struct {
	Key         string      `arg:"key,required" doc:"The variable."`
	Value       value.Value `arg:"val,required" doc:"Its text, or False."`
	FalseUnsets bool        `arg:"false_unsets" doc:"Let False remove it, and not just empty it."`
}

type several struct {
	Variables   *value.Dict `arg:"environ,required" doc:"Each variable with its text, or False."`
	FalseUnsets bool        `arg:"false_unsets" doc:"Let False remove a variable, and not just empty it."`
	ClearAll    bool        `arg:"clear_all" doc:"Treat every other variable as False."`
}

func functions() []states.Function {
	return []states.Function{
		query("environ.items", "Returns the environment.", struct{}{}, func(all *value.Dict, _ *struct{}) value.Value { return all }),
		query("environ.get", "Returns an environment variable.", lookup{Default: value.Str("")}, func(all *value.Dict, a *lookup) value.Value {
			return cmp.Or(all.Get(a.Key), a.Default)
		}),
		query("environ.item", "Returns some environment variables.", lookups{Default: value.Str("")}, func(all *value.Dict, a *lookups) value.Value {
			some := value.NewDict(len(a.Keys))
			for _, key := range a.Keys {
				some.Set(key, cmp.Or(all.Get(key), a.Default))
			}
			return some
		}),
		query("environ.has_value", "Reports whether an environment variable is set.", probe{}, func(all *value.Dict, a *probe) value.Value {
			return value.Bool(all.Has(a.Key) && (a.Value == nil || value.String(all.Get(a.Key)) == *a.Value))
		}),
		states.Func("environ.setval", "Sets an environment variable for the rest of the run.", single{},
			func(_ context.Context, c states.Caller, a *single) (value.Value, error) {
				set, err := apply(c, setenv{Name: a.Key, Value: a.Value, FalseUnsets: a.FalseUnsets})
				return cmp.Or(set.Get(a.Key), value.None), err
			}),
		states.Func("environ.setenv", "Sets environment variables for the rest of the run.", several{},
			func(_ context.Context, c states.Caller, a *several) (value.Value, error) {
				return apply(c, setenv{Value: a.Variables, FalseUnsets: a.FalseUnsets, ClearAll: a.ClearAll})
			}),
	}
}

func query[A any](name, doc string, defaults A, answer func(*value.Dict, *A) value.Value) states.Function {
	return states.Func(name, doc, defaults, func(_ context.Context, c states.Caller, a *A) (value.Value, error) {
		return answer(variables(c.Host.Reader), a), nil
	})
}

func apply(c states.Caller, state setenv) (*value.Dict, error) {
	if err := state.Validate(); err != nil {
		return nil, err
	}
	wanted := state.wanted(c.Host.Reader)
	export(c.Host, wanted)
	return wanted, nil
}
