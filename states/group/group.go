// Package group manages local groups, through the shadow suite's programs.
package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the group states and functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{
			{
				Name: "group.present", Doc: "Keeps a group, with its number and members.",
				New: func() states.State { return &present{} }, Strict: true, Unsupported: []string{"local"},
			},
			{
				Name: "group.absent", Doc: "Removes a group.",
				New: func() states.State { return &absent{} }, Strict: true, Unsupported: []string{"local"}, Removes: true,
			},
		},
		Functions: functions(),
	}
}

type named struct {
	Name string `arg:"name,required" doc:"The group's name."`
}

func (n *named) Validate() error { return kit.AccountName("name", n.Name) }

func (n *named) Manages() []states.Resource {
	return []states.Resource{{Kind: states.KindGroup, Name: n.Name}}
}

// find looks up by name alone, where the host would also take a number.
func (n *named) find(r *host.Reader) (*host.Group, error) {
	group, err := r.Group(n.Name)
	if group == nil || group.Name != n.Name {
		return nil, err
	}
	return group, nil
}

type present struct {
	named
	GID       int      `arg:"gid" doc:"Its number. The default is the next free one."`
	System    bool     `arg:"system" doc:"Number a new group from the system range."`
	AddUsers  []string `arg:"addusers" doc:"Users who must be members."`
	DelUsers  []string `arg:"delusers" doc:"Users who must not be members."`
	Members   []string `arg:"members" doc:"All the members: any other is removed."`
	NonUnique bool     `arg:"non_unique" doc:"Allow a number that another group has."`
}

func (p *present) Validate() error {
	if p.Members != nil && (p.AddUsers != nil || p.DelUsers != nil) {
		return errors.New(`members lists everyone, so it cannot go with addusers or delusers`)
	}
	if len(among(p.AddUsers, p.DelUsers, true)) > 0 {
		return errors.New("a user is in both addusers and delusers: keep one")
	}
	return cmp.Or(p.named.Validate(), kit.AccountName("members", p.Members...),
		kit.AccountName("addusers", p.AddUsers...), kit.AccountName("delusers", p.DelUsers...))
}

func (p *present) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	group, err := p.find(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	if group == nil {
		return states.Plan{Preview: "Group " + p.Name + " set to be added", Do: p.create}, nil
	}
	wanted, steps := p.compare(group)
	if len(steps) == 0 {
		return states.Plan{Comment: "Group " + p.Name + " is present and up to date"}, nil
	}
	comment := "The following group attributes are set to be changed:\n"
	for attribute, v := range wanted.All() {
		comment += value.String(attribute) + ": " + value.String(v) + "\n"
	}
	return states.Plan{Preview: comment, Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if left, err := p.converge(ctx, w, steps); err != nil {
			return left, fmt.Errorf("%sSome changes could not be applied: %w", comment, err)
		}
		return states.Outcome{Comment: comment, Changes: kit.Texts("Final", "All changes applied successfully")}, nil
	}}, nil
}

// compare returns the attributes that differ, and the steps that would set them.
func (p *present) compare(group *host.Group) (wanted *value.Dict, steps []kit.Action) {
	wanted = value.NewDict(0)
	if p.GID != 0 && p.GID != group.GID {
		wanted.Set("gid", value.Int(p.GID))
		steps = append(steps, kit.Run(slices.Concat([]string{"groupmod"}, p.numberOptions(), []string{p.Name})...))
	}
	if p.Members != nil && len(among(p.Members, group.Members, false))+len(among(group.Members, p.Members, false)) > 0 {
		wanted.Set("members", value.Strs(p.Members))
		steps = append(steps, kit.Run("gpasswd", "--members", strings.Join(p.Members, ","), p.Name))
	}
	each := func(attribute, option string, users []string) {
		for _, user := range users {
			steps = append(steps, kit.Run("gpasswd", option, user, p.Name))
		}
		if len(users) > 0 {
			wanted.Set(attribute, value.Strs(users))
		}
	}
	each("addusers", "--add", among(p.AddUsers, group.Members, false))
	each("delusers", "--delete", among(p.DelUsers, group.Members, true))
	return wanted, steps
}

func (p *present) numberOptions() []string {
	switch {
	case p.GID == 0:
		return nil
	case p.NonUnique:
		return []string{"-o", "-g", strconv.Itoa(p.GID)}
	}
	return []string{"-g", strconv.Itoa(p.GID)}
}

// converge tries every step, so that one unknown user does not keep the others
// out. On failure the outcome lists what still differs.
func (p *present) converge(ctx context.Context, w *host.Writer, steps []kit.Action) (states.Outcome, error) {
	var errs []error
	for _, step := range steps {
		errs = append(errs, step(ctx, w))
	}
	group, _ := p.find(w.Reader)
	if err := errors.Join(errs...); err == nil || group == nil {
		return states.Outcome{}, err
	}
	left, _ := p.compare(group)
	return states.Outcome{Changes: kit.Change("Failed", left)}, errors.Join(errs...)
}

func (p *present) create(ctx context.Context, w *host.Writer) (states.Outcome, error) {
	if holder, _ := w.Group(strconv.Itoa(p.GID)); holder != nil && p.GID != 0 && !p.NonUnique {
		return states.Outcome{}, fmt.Errorf("Group %s is not present but gid %d is already taken by group %s", p.Name, p.GID, holder.Name)
	}
	argv := append([]string{"groupadd"}, p.numberOptions()...)
	if p.System {
		argv = append(argv, "-r")
	}
	if err := kit.Run(append(argv, p.Name)...).Or("Failed to create new group %s", p.Name)(ctx, w); err != nil {
		return states.Outcome{}, err
	}
	_, steps := p.compare(&host.Group{GID: p.GID})
	if left, err := p.converge(ctx, w, steps); err != nil {
		return left, fmt.Errorf("Group %s was created, but its members are not all as listed: %w", p.Name, err)
	}
	group, err := p.find(w.Reader)
	return states.Outcome{Comment: "New group " + p.Name + " created", Changes: describe(w.Reader, group)}, err
}

// among returns the names that are in others, or those that are not.
func among(names, others []string, in bool) []string {
	if len(names) == 0 {
		return nil
	}
	set := make(map[string]bool, len(others))
	for _, name := range others {
		set[name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return set[name] != in })
}

type absent struct{ named }

func (a *absent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	if group, err := a.find(env.Host); group == nil {
		return kit.Settled("Group not present"), err
	}
	return kit.Act("Group "+a.Name+" is set for removal", "Removed group "+a.Name, kit.Texts(a.Name, ""),
		kit.Run("groupdel", a.Name).Or("Failed to remove group %s", a.Name)), nil
}
