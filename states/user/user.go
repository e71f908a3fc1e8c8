// Package user manages local users and their passwords, through the shadow
// suite's programs. A password hash reaches them only on standard input.
package user

import (
	"context"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the user states, and the user and shadow functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{
			{
				Name: "user.present", Doc: "Keeps a user, with groups, home, shell, password and password ageing.",
				New: func() states.State { return newPresent("") }, Strict: true, Unsupported: []string{"local"},
				Ignored: []string{"loginclass", "win_homedrive", "win_profile", "win_logonscript", "win_description"},
			},
			{
				Name: "user.absent", Doc: "Removes a user.",
				New: func() states.State { return &absent{} }, Strict: true, Unsupported: []string{"local"}, Removes: true,
			},
		},
		Functions: append(userFunctions(), shadowFunctions()...),
	}
}

type named struct {
	Name string `arg:"name,required" doc:"The user's name."`
}

func (n *named) Validate() error { return kit.AccountName("name", n.Name) }

func (n *named) Manages() []states.Resource {
	return []states.Resource{{Kind: states.KindUser, Name: n.Name}}
}

type absent struct {
	named
	Purge bool `arg:"purge" doc:"Delete the home folder and the mail spool too."`
	Force bool `arg:"force" doc:"Remove a user who is logged in."`
}

func (a *absent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	account, err := find(env.Host, a.Name)
	if account == nil {
		return kit.Settled("User %s is not present", a.Name), err
	}
	return states.Plan{Preview: "User " + a.Name + " set for removal", Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if err := kit.Action(a.remove).Or("Failed to remove user %s", a.Name)(ctx, w); err != nil {
			return states.Outcome{}, err
		}
		changes := value.NewDict(2)
		for _, name := range account.groups {
			if group, err := w.Group(name); group == nil && err == nil {
				changes.Set(name+" group", value.Str("removed"))
			}
		}
		changes.Set(a.Name, value.Str("removed"))
		return states.Outcome{Comment: "Removed user " + a.Name, Changes: changes}, nil
	}}, nil
}

func (a *absent) remove(ctx context.Context, w *host.Writer) error {
	argv := withFlags([]string{"userdel"}, flag{"-r", a.Purge}, flag{"-f", a.Force})
	err := kit.Run(append(argv, a.Name)...)(ctx, w)
	// Some versions of userdel -r fail, with the user gone, for want of a mail spool.
	if left, _ := w.User(a.Name); err != nil && left == nil && strings.Contains(err.Error(), "/mail") {
		return nil
	}
	return err
}

type flag struct {
	name string
	on   bool
}

func withFlags(argv []string, flags ...flag) []string {
	for _, f := range flags {
		if f.on {
			argv = append(argv, f.name)
		}
	}
	return argv
}
