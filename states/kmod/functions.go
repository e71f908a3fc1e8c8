package kmod

import (
	"context"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type probe struct {
	Name string `arg:"mod,required" doc:"The module."`
}

type listing struct {
	AtBoot bool `arg:"only_persist" doc:"List those that are loaded at boot."`
}

type removal struct {
	module
	Comment bool `arg:"comment" doc:"With persist, turn the module's line into a comment, and do not delete it."`
}

func functions() []states.Function {
	return []states.Function{
		states.Func("kmod.is_loaded", "Reports whether a kernel module is loaded.", probe{},
			func(ctx context.Context, c states.Caller, a *probe) (value.Value, error) {
				now, err := survey(ctx, c.Host.Reader)
				return value.Bool(now.loaded[canonical(a.Name)]), err
			}),
		states.Func("kmod.mod_list", "Lists the loaded kernel modules.", listing{},
			func(ctx context.Context, c states.Caller, a *listing) (value.Value, error) {
				now, err := survey(ctx, c.Host.Reader)
				if a.AtBoot {
					return value.Strs(now.atBoot.sorted()), err
				}
				return value.Strs(now.loaded.sorted()), err
			}),
		states.Func("kmod.load", "Loads a kernel module, and lists those that came.", module{},
			func(ctx context.Context, c states.Caller, a *module) (value.Value, error) {
				return call(ctx, c, a.load, a.Name)
			}),
		states.Func("kmod.remove", "Removes a kernel module, and lists those that went.", removal{Comment: true},
			func(ctx context.Context, c states.Caller, a *removal) (value.Value, error) {
				state := absent{selection{module: a.module}, a.Comment}
				return call(ctx, c, state.remove, a.Name)
			}),
	}
}

func call(ctx context.Context, c states.Caller, act step, name string) (value.Value, error) {
	if err := kit.Word("mod", name); err != nil {
		return nil, err
	}
	affected, err := act(ctx, c.Host, name)
	return value.Strs(affected), err
}
