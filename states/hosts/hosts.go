// Package hosts manages /etc/hosts: Salt's host states and hosts functions.
package hosts

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

// Module returns the host states and the hosts functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{
			{
				Name: "host.present", Doc: "Gives a name addresses in the hosts file.",
				New: func() states.State { return &present{} }, Strict: true, Edits: true,
			},
			{
				Name: "host.absent", Doc: "Takes a name away from addresses in the hosts file.",
				New: func() states.State { return &absent{} }, Strict: true, Edits: true, Removes: true,
			},
			{
				Name: "host.only", Doc: "Sets all the names of an address in the hosts file.",
				New: func() states.State { return &only{} }, Strict: true, Edits: true,
			},
		},
		Functions: functions(),
	}
}

type pairs struct {
	Name      string   `arg:"name,required" doc:"The host's name."`
	Addresses []string `arg:"ip,required" doc:"One address, or a list."`
}

func (p *pairs) Validate() error {
	return cmp.Or(checkNames("name", p.Name), kit.Word("ip", p.Addresses...))
}

func (*pairs) Manages() []states.Resource { return kit.Path(defaultPath) }

// checkNames allows several names in one text, as trees often give them.
func checkNames(argument string, names ...string) error {
	return cmp.Or(kit.Line(argument, names...), kit.Without("#", argument, names...))
}

type present struct {
	pairs
	Comment string `arg:"comment" doc:"A comment for the end of each address's line."`
	Clean   bool   `arg:"clean" doc:"Take the name away from every other address."`
}

func (p *present) Validate() error {
	for _, address := range p.Addresses {
		if _, err := netip.ParseAddr(address); err != nil {
			return fmt.Errorf("Invalid IP Address for %s (%s)", p.Name, address)
		}
	}
	return cmp.Or(p.pairs.Validate(), kit.Line("comment", p.Comment))
}

// report gathers what host.present says, before and after it acts.
type report struct {
	preview, done []string
	changes       *value.Dict
}

func (r *report) add(kind, address, subject, preview, done string) {
	r.preview = append(r.preview, fmt.Sprintf(preview, address, subject))
	r.done = append(r.done, fmt.Sprintf(done, address, subject))
	if kind != "" {
		kit.Child(r.changes, kind).Set(address, value.NewList(value.Str(subject)))
	}
}

func (p *present) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	hosts, err := load(ctx, env.Host, env.Render)
	if err != nil {
		return states.Plan{}, err
	}
	var added, commented, removed []string
	said := report{changes: value.NewDict(0)}
	for _, address := range p.Addresses {
		has, stale := hosts.has(address, p.Name), p.Comment != "" && hosts.entry(address).comment != strings.TrimSpace(p.Comment)
		if !has {
			added = append(added, address)
		}
		if stale {
			commented = append(commented, address)
		} else if has {
			said.add("", address, p.Name, "Host %[2]s (%[1]s) already present", "Host %[2]s (%[1]s) already present")
		}
	}
	if p.Clean {
		removed = slices.DeleteFunc(hosts.addressesOf(p.Name), func(address string) bool { return slices.Contains(p.Addresses, address) })
	}
	lines := hosts.Lines
	if added != nil || commented != nil {
		lines = hosts.withName(p.Name, added, p.Comment, commented)
	}
	for _, address := range added {
		said.add("added", address, p.Name, "Host %[2]s (%[1]s) would be added", "Added host %[2]s (%[1]s)")
	}
	for _, address := range commented {
		said.add("comment_added", address, p.Comment, "Comment for %s (%s) would be added", "Set comment for host %s (%s)")
	}
	for _, address := range removed {
		said.add("removed", address, p.Name, "Host %[2]s (%[1]s) would be removed", "Removed host %[2]s (%[1]s)")
		lines = withoutName(lines, address, p.Name)
	}
	plan := said.plan(hosts.Save(lines))
	plan.Changes = said.changes
	return plan, nil
}

func (r *report) plan(save kit.Action) states.Plan {
	done := strings.Join(r.done, "\n")
	if r.changes.Len() == 0 {
		return states.Plan{Comment: done}
	}
	return kit.Act(strings.Join(r.preview, "\n"), done, r.changes, save)
}

type absent struct{ pairs }

func (a *absent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	hosts, err := load(ctx, env.Host, env.Render)
	if err != nil {
		return states.Plan{}, err
	}
	lines, said := hosts.Lines, report{changes: value.NewDict(0)}
	for _, address := range a.Addresses {
		if !hosts.has(address, a.Name) {
			said.add("", address, a.Name, "Host %[2]s (%[1]s) already absent", "Host %[2]s (%[1]s) already absent")
			continue
		}
		said.add("", address, a.Name, "Host %[2]s (%[1]s) needs to be removed", "Removed host %[2]s (%[1]s)")
		said.changes.Set("host", value.Str(a.Name))
		lines = withoutName(lines, address, a.Name)
	}
	return said.plan(hosts.Save(lines)), nil
}

type only struct {
	Address string   `arg:"name,required" doc:"The address."`
	Names   []string `arg:"hostnames,required" doc:"All its names. An empty list removes the address."`
}

func (o *only) Validate() error {
	return cmp.Or(kit.Word("name", o.Address), checkNames("hostnames", o.Names...))
}

func (*only) Manages() []states.Resource { return kit.Path(defaultPath) }

func (o *only) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	hosts, err := load(ctx, env.Host, env.Render)
	if err != nil {
		return states.Plan{}, err
	}
	wanted := entry{address: o.Address, names: strings.Fields(strings.Join(o.Names, " "))}
	before, after := strings.Join(hosts.entry(o.Address).names, " "), strings.Join(wanted.names, " ")
	if before == after {
		return kit.Settled(`IP address %s already set to "%s"`, o.Address, after), nil
	}
	sameAddress := func(line string) bool { return parseEntry(line).address == o.Address }
	lines := hosts.With(wanted.String(), sameAddress)
	if after == "" {
		lines = hosts.Without(sameAddress)
	}
	change := fmt.Sprintf(`%s from "%s" to "%s"`, o.Address, before, after)
	return kit.Act("Would change "+change, "successfully changed "+change,
		kit.Change(o.Address, kit.Texts("old", before, "new", after)), hosts.Save(lines)), nil
}
