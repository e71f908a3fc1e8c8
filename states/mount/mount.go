// Package mount manages mounted filesystems, swap, and their lines in fstab.
package mount

import (
	"context"
	"errors"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the mount states and functions.
func Module() states.Module {
	fstab, plain := table{defaultTable}, []string{"defaults"}
	return states.Module{
		States: []states.Definition{
			{
				Name: "mount.mounted", Doc: "Keeps a filesystem mounted and in fstab. A watched change remounts it.", Edits: true,
				New:     func() states.State { return &mounted{table: fstab, Options: plain, Persist: true, Mount: true} },
				Ignored: []string{"bind_mount_copy_active_opts"},
			},
			{
				Name: "mount.unmounted", Doc: "Keeps a mount point free.", Edits: true, Removes: true,
				New: func() states.State { return &unmounted{table: fstab} },
			},
			{
				Name: "mount.swap", Doc: "Keeps a swap device or file in use and in fstab.", Strict: true, Edits: true,
				New: func() states.State { return &swap{table: fstab, Persist: true} },
			},
			{
				Name: "mount.fstab_present", Doc: "Keeps a line in fstab.", Strict: true, Edits: true, Ignored: []string{"fs_mount"},
				New: func() states.State { return &fstabPresent{line: line{table: fstab}, Options: plain, Mount: true} },
			},
			{
				Name: "mount.fstab_absent", Doc: "Removes a line from fstab.", Strict: true, Edits: true, Removes: true,
				New: func() states.State { return &fstabAbsent{line{table: fstab}} },
			},
		},
		Functions: functions(),
	}
}

type table struct {
	Config string `arg:"config" doc:"The table of filesystems."`
}

func (t *table) Manages() []states.Resource { return kit.Path(t.Config) }

// work is a plan in stages. Its results list those that were done, even if a later one fails.
type work struct {
	preview string
	stages  []stage
}

// stage with no action only adds to the comment.
type stage struct {
	action  kit.Action
	done    string
	changes *value.Dict
}

func (k *work) say(done string) { k.stages = append(k.stages, stage{done: done}) }

// add keeps the preview of the first stage that acts, as Salt does.
func (k *work) add(preview, done string, changes *value.Dict, action kit.Action) {
	if k.preview == "" {
		k.preview = preview
	}
	k.stages = append(k.stages, stage{action, done, changes})
}

// persist adds the stage of writing a record, if the table needs it.
func (k *work) persist(found record, newPreview, updatePreview string) {
	switch {
	case found.save == nil:
	case found.old == nil:
		k.add(newPreview, ". Added new entry to the fstab.", kit.Texts("persist", "new"), found.save)
	default:
		k.add(updatePreview, ". Updated the entry in the fstab.", kit.Texts("persist", "update"), found.save)
	}
}

func (k *work) comment() string {
	var comment strings.Builder
	for _, s := range k.stages {
		comment.WriteString(s.done)
	}
	return comment.String()
}

func (k *work) plan() states.Plan {
	if k.preview == "" {
		return states.Plan{Comment: k.comment()}
	}
	return states.Plan{Preview: k.preview, Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		outcome := states.Outcome{Comment: k.comment(), Changes: value.NewDict(0)}
		for _, s := range k.stages {
			if s.action == nil {
				continue
			}
			if err := s.action(ctx, w); err != nil {
				return outcome, err
			}
			outcome.Changes.Update(s.changes)
		}
		return outcome, nil
	}}
}

// runAs is kit.Run for a user, or for brine's own if there is none.
func runAs(user string, argv ...string) kit.Action {
	return kit.Do(host.Command{Args: argv, User: user})
}

type unmounted struct {
	Point  string `arg:"name,required" doc:"The mount point."`
	Device string `arg:"device" doc:"With persist, remove only this device's line."`
	table
	Persist bool   `arg:"persist" doc:"Remove its line from the table too."`
	User    string `arg:"user" doc:"Who runs umount."`
}

func (u *unmounted) Validate() error {
	if u.Point == "" {
		return errors.New("Must provide name to mount.unmounted")
	}
	return nil
}

func (u *unmounted) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	current, err := mountedAt(env.Host, u.Point)
	if err != nil {
		return states.Plan{}, err
	}
	var k work
	if current == nil {
		k.say("Target was already unmounted")
	} else {
		k.add("Mount point "+u.Point+" is mounted but should not be", "Target was successfully unmounted",
			kit.Change("umount", value.Bool(true)), runAs(u.User, "umount", current.point))
	}
	if !u.Persist {
		return k.plan(), nil
	}
	save, err := purge(env.Host, u.Config, u.Point, u.Device)
	if save != nil {
		k.add("Mount point "+u.Point+" is unmounted but needs to be purged from "+u.Config+" to be made persistent",
			". Removed target from fstab", kit.Texts("persist", "purged"), save)
	} else if other, _ := purge(env.Host, u.Config, u.Point, ""); other != nil {
		k.say(". fstab entry for device " + u.Device + " not found")
	} else {
		k.say(". fstab entry not found")
	}
	return k.plan(), err
}

type swap struct {
	Device  string `arg:"name,required" doc:"The device or file, already prepared with mkswap."`
	Persist bool   `arg:"persist" doc:"Keep a line for it in the table."`
	table
}

func (s *swap) entry() entry { return newEntry(s.Device, "none", "swap", nil, 0, 0) }

func (s *swap) Validate() error { return s.entry().check() }

// swaps describes each swap area that is in use, by its path.
func swaps(r *host.Reader) (*value.Dict, error) {
	text, err := r.ReadFile("/proc/swaps")
	all := value.NewDict(0)
	for _, line := range kit.Split(string(text)) {
		if f := strings.Fields(line); len(f) == 5 && f[0] != "Filename" {
			all.Set(unescape(f[0]), kit.Texts("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return all, err
}

// inUse returns the area's description, or nil.
func (s *swap) inUse(ctx context.Context, r *host.Reader) (*value.Dict, error) {
	device := s.Device
	if isTag(device) {
		found, err := devicesOf(ctx, r, device)
		if found == nil {
			return nil, err
		}
		device = found[0]["DEVNAME"]
	}
	all, err := swaps(r)
	area, _ := all.Get(realDevice(r, device)).(*value.Dict)
	return area, err
}

func (s *swap) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	area, err := s.inUse(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	var k work
	subject := "Swap " + s.Device
	if area != nil {
		k.say(subject + " already active")
	} else {
		changes := value.NewDict(0)
		k.add(subject+" is set to be activated", subject+" activated", changes, kit.Steps(
			kit.Run("swapon", s.Device).Or("%s failed to activate", subject),
			func(ctx context.Context, w *host.Writer) error {
				area, err := s.inUse(ctx, w.Reader)
				changes.Update(area)
				return err
			}))
	}
	if s.Persist {
		var found record
		found, err = s.entry().recordIn(env.Host, s.Config, nil)
		preview := subject + " is set to be added to the fstab and to be activated"
		k.persist(found, preview, preview)
	}
	return k.plan(), err
}
