// Package kmod loads and removes kernel modules, now and at boot.
package kmod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the kmod states and functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{
			{Name: "kmod.present", Doc: "Loads kernel modules.", New: func() states.State { return &present{} }, Strict: true, Edits: true},
			{
				Name: "kmod.absent", Doc: "Removes kernel modules.",
				New: func() states.State { return &absent{Comment: true} }, Strict: true, Edits: true, Removes: true,
			},
		},
		Functions: functions(),
	}
}

type module struct {
	Name    string `arg:"name|mod,required" doc:"The module."`
	Persist bool   `arg:"persist" doc:"Change the list of modules that are loaded at boot too."`
}

type selection struct {
	module
	Mods []string `arg:"mods" doc:"Several modules, in place of name."`
}

func (s *selection) modules() []string {
	if s.Mods == nil {
		return []string{s.Name}
	}
	return s.Mods
}

func (s *selection) Validate() error { return kit.Word("name", s.modules()...) }

func (s *selection) Manages() (all []states.Resource) {
	for _, name := range s.modules() {
		all = append(all, kit.Path("/sys/module/"+canonical(name))...)
	}
	return all
}

// sentence fills in a format that has "%s" for "module x" or "modules x, y", and "%s" for the verb.
func sentence(format string, names []string) []string {
	switch len(names) {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf(format, "module "+names[0], "is")}
	}
	return []string{fmt.Sprintf(format, "modules "+strings.Join(names, ", "), "are")}
}

func paragraph(sentences ...[]string) string { return strings.Join(slices.Concat(sentences...), "\n") }

type present struct{ selection }

func (p *present) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	now, err := survey(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	var settled, wanted []string
	for _, name := range p.modules() {
		if key := canonical(name); now.builtin[key] || now.loaded[key] && (!p.Persist || now.atBoot[key]) {
			settled = append(settled, name)
		} else {
			wanted = append(wanted, name)
		}
	}
	already := sentence("Kernel %s %s already present", settled)
	if wanted == nil {
		return states.Plan{Comment: paragraph(already)}, nil
	}
	return states.Plan{
		Preview: paragraph(already, sentence("Kernel %s %s set to be loaded", wanted)),
		Do:      each(wanted, already, "loaded", "Loaded kernel %[1]s", p.load),
	}, nil
}

type absent struct {
	selection
	Comment bool `arg:"comment" doc:"With persist, turn the module's line into a comment, and do not delete it."`
}

func (a *absent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	now, err := survey(ctx, env.Host)
	unwanted := slices.DeleteFunc(slices.Clone(a.modules()), func(name string) bool {
		return !now.loaded[canonical(name)] && (!a.Persist || !now.atBoot[canonical(name)])
	})
	if err != nil || len(unwanted) == 0 {
		return states.Plan{Comment: paragraph(sentence("Kernel %s %s already removed", a.modules()))}, err
	}
	return states.Plan{
		Preview: paragraph(sentence("Kernel %s %s set to be removed", unwanted)),
		Do:      each(unwanted, nil, "removed", "Removed kernel %[1]s", a.remove),
	}, nil
}

// step changes one module, and returns all those that it affected.
type step func(ctx context.Context, w *host.Writer, name string) ([]string, error)

// each goes on after a failure, so that one missing module does not keep out the rest.
func each(names, said []string, change, doneFormat string, act step) func(context.Context, *host.Writer) (states.Outcome, error) {
	return func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		var done, failures []string
		changes := value.NewDict(len(names))
		for _, name := range names {
			affected, err := act(ctx, w, name)
			for _, module := range affected {
				changes.Set(module, value.Str(change))
			}
			if err != nil {
				failures = append(failures, err.Error())
			} else {
				done = append(done, name)
			}
		}
		outcome := states.Outcome{Comment: paragraph(said, failures, sentence(doneFormat, done)), Changes: changes}
		if failures != nil {
			return outcome, errors.New(outcome.Comment)
		}
		return outcome, nil
	}
}
