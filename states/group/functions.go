package group

import (
	"context"
	"fmt"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type listing struct {
	Refresh bool `arg:"refresh" doc:"Makes no difference: the list is always current."`
}

type addition struct {
	named
	GID    int  `arg:"gid" doc:"Its number."`
	System bool `arg:"system" doc:"Number it from the system range."`
}

type membership struct {
	named
	User string `arg:"username,required" doc:"The user."`
}

type roster struct {
	named
	Members string `arg:"members_list,required" doc:"The members, with commas between them."`
}

func functions() []states.Function {
	return []states.Function{
		states.Func("group.info", "Describes a group. The mapping is empty if there is none.", named{},
			func(_ context.Context, c states.Caller, a *named) (value.Value, error) {
				group, err := a.find(c.Host.Reader)
				return describe(c.Host.Reader, group), err
			}),
		states.Func("group.getent", "Describes every local group.", listing{},
			func(_ context.Context, c states.Caller, _ *listing) (value.Value, error) {
				groups, err := c.Host.Groups()
				all := value.NewList()
				for _, group := range groups {
					all.Items = append(all.Items, describe(c.Host.Reader, group))
				}
				return all, err
			}),
		states.Func("group.add", "Creates a group.", addition{},
			func(ctx context.Context, c states.Caller, a *addition) (value.Value, error) {
				if group, err := a.find(c.Host.Reader); group != nil || err != nil {
					return value.Bool(false), err
				}
				return kit.Ensure(ctx, c, &present{named: a.named, GID: a.GID, System: a.System})
			}),
		states.Func("group.delete", "Removes a group.", named{},
			func(ctx context.Context, c states.Caller, a *named) (value.Value, error) {
				_, acted, err := kit.Apply(ctx, c, &absent{*a})
				return value.Bool(acted), err
			}),
		states.Func("group.adduser", "Adds a user to a group.", membership{},
			func(ctx context.Context, c states.Caller, a *membership) (value.Value, error) {
				return modify(ctx, c, &present{named: a.named, AddUsers: []string{a.User}})
			}),
		states.Func("group.deluser", "Takes a user out of a group.", membership{},
			func(ctx context.Context, c states.Caller, a *membership) (value.Value, error) {
				return modify(ctx, c, &present{named: a.named, DelUsers: []string{a.User}})
			}),
		states.Func("group.members", "Replaces a group's members.", roster{},
			func(ctx context.Context, c states.Caller, a *roster) (value.Value, error) {
				return modify(ctx, c, &present{named: a.named, Members: kit.Commas(a.Members)})
			}),
	}
}

// modify converges a group that must exist already.
func modify(ctx context.Context, c states.Caller, wanted *present) (value.Value, error) {
	group, err := wanted.find(c.Host.Reader)
	if err == nil && group == nil {
		err = fmt.Errorf("Group '%s' does not exist", wanted.Name)
	}
	if err != nil {
		return nil, err
	}
	return kit.Ensure(ctx, c, wanted)
}

func describe(r *host.Reader, group *host.Group) *value.Dict {
	if group == nil {
		return value.NewDict(0)
	}
	info := kit.Texts("name", group.Name, "passwd", kit.PasswordField(r, "/etc/group", group.Name))
	info.Set("gid", value.Int(group.GID))
	info.Set("members", value.Strs(group.Members))
	return info
}
