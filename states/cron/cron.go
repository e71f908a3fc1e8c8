// Package cron manages users' crontabs, through the crontab program.
package cron

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the cron states and functions.
func Module() states.Module {
	root := owner{User: "root"}
	return states.Module{
		States: []states.Definition{
			{
				Name: "cron.present", Doc: "Keeps a job in a user's crontab.", Strict: true, Edits: true,
				New: func() states.State {
					return &present{naming: naming{owner: root}, Minute: "*", Hour: "*", DayMonth: "*", Month: "*", DayWeek: "*"}
				},
			},
			{
				Name: "cron.absent", Doc: "Removes a job from a user's crontab.", Edits: true, Removes: true,
				New:     func() states.State { return &absent{naming{owner: root}} },
				Ignored: []string{"minute", "hour", "daymonth", "month", "dayweek", "comment", "commented"},
			},
			{
				Name: "cron.env_present", Doc: "Keeps a variable in a user's crontab.", Strict: true, Edits: true,
				New: func() states.State { return &envPresent{envAbsent: envAbsent{owner: root}} },
			},
			{
				Name: "cron.env_absent", Doc: "Removes a variable from a user's crontab.", Strict: true, Edits: true, Removes: true,
				New: func() states.State { return &envAbsent{owner: root} },
			},
			{
				Name: "cron.file", Doc: "Makes a file a user's whole crontab.", Edits: true, Unsupported: []string{"backup"},
				New: func() states.State { return &file{owner: root, Replace: true} },
			},
		},
		Functions: functions(),
	}
}

type owner struct {
	User string `arg:"user" doc:"Whose crontab to edit."`
}

func (o *owner) Validate() error {
	return cmp.Or(kit.AccountName("user", o.User), kit.Without("/", "user", o.User))
}

func (o *owner) Manages() []states.Resource { return kit.Path(debianSpool + o.User) }

// readForRemoval gives an empty crontab for a user who does not exist.
func (o *owner) readForRemoval(ctx context.Context, r *host.Reader) (tab, error) {
	t, err := readTab(ctx, r, o.User)
	if kit.LacksUser(err) {
		return t, nil
	}
	return t, err
}

// edit is a kind of change, in the words of a preview and of a result.
type edit struct{ preview, done string }

var (
	added   = edit{"added", "added to %[2]s's crontab"}
	updated = edit{"updated", "updated"}
	removed = edit{"removed", "removed from %[2]s's crontab"}
)

// plan is the plan of installing t, for an entry that results call "NOUN NAME".
func (e edit) plan(t tab, noun, name string) states.Plan {
	subject := noun + " " + name
	return kit.Act(subject+" is set to be "+e.preview, fmt.Sprintf("%[1]s "+e.done, subject, t.user), kit.Texts(t.user, name),
		install(t.user, t.String()).Or("%s for user %s failed to commit with error", subject, t.user))
}

func alreadyAbsent(subject string) states.Plan {
	return states.Plan{Comment: subject + " already absent", Preview: subject + " is absent"}
}
