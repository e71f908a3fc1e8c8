// Package alias manages the mail aliases in /etc/aliases.
package alias

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

// Module returns the alias states and the aliases functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{
			{
				Name: "alias.present", Doc: "Keeps a mail alias, and runs newaliases after a change.",
				New: func() states.State { return &present{} }, Strict: true, Edits: true,
			},
			{
				Name: "alias.absent", Doc: "Removes a mail alias.",
				New: func() states.State { return &absent{} }, Strict: true, Edits: true, Removes: true,
			},
		},
		Functions: []states.Function{
			states.Func("aliases.list_aliases", "Returns each mail alias with its target.", struct{}{}, list),
			states.Func("aliases.get_target", "Returns a mail alias's target.", absent{},
				func(ctx context.Context, c states.Caller, a *absent) (value.Value, error) {
					aliases, err := load(ctx, c.Host.Reader, c.Render)
					return value.Str(aliases.byName[a.Name].target), err
				}),
			kit.Ensuring("aliases.set_target", "Sets a mail alias's target.", present{}),
			kit.Ensuring("aliases.rm_alias", "Removes a mail alias.", absent{}),
		},
	}
}

type named struct {
	Name string `arg:"name|alias,required" doc:"The local address."`
}

func (n *named) Validate() error {
	return cmp.Or(kit.Word("name", n.Name), kit.Without(":", "name", n.Name))
}

func (*named) Manages() []states.Resource { return kit.Path(defaultPath) }

type present struct {
	named
	Targets []string `arg:"target,required" doc:"Where its mail goes: one target, or a list."`
}

func (p *present) target() string { return strings.TrimSpace(strings.Join(p.Targets, ", ")) }

func (p *present) Validate() error {
	if p.target() == "" {
		return errors.New("target can not be an empty string")
	}
	return cmp.Or(p.named.Validate(), kit.Line("target", p.target()))
}

func (p *present) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	aliases, err := load(ctx, env.Host, env.Render)
	current := aliases.byName[p.Name]
	if wanted, _ := cutComment(p.target()); err != nil || current.target == wanted {
		return kit.Settled("Alias %s already present", p.Name), err
	}
	lines, at := aliases.without(p.Name)
	lines = slices.Insert(lines, at, p.Name+": "+p.target()+current.comment)
	route := p.Name + " -> " + p.target()
	if len(p.Targets) > 1 {
		route = p.Name + " -> " + value.Repr(value.Strs(p.Targets))
	}
	return kit.Act("Alias "+route+" is set to be added", "Set email alias "+route, kit.Texts("alias", p.Name), aliases.save(lines)), nil
}

type absent struct{ named }

func (a *absent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	aliases, err := load(ctx, env.Host, env.Render)
	if _, found := aliases.byName[a.Name]; !found {
		return kit.Settled("Alias %s already absent", a.Name), err
	}
	lines, _ := aliases.without(a.Name)
	return kit.Act("Alias "+a.Name+" is set to be removed", "Removed alias "+a.Name, kit.Texts("alias", a.Name), aliases.save(lines)), nil
}

func list(ctx context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
	aliases, err := load(ctx, c.Host.Reader, c.Render)
	all := value.NewDict(len(aliases.byName))
	for _, name := range aliases.owners {
		if name != "" {
			all.Set(name, value.Str(aliases.byName[name].target))
		}
	}
	return all, err
}
