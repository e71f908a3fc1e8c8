package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type mounted struct {
	Point     string   `arg:"name,required" doc:"The mount point."`
	Device    string   `arg:"device,required" doc:"What to mount: a path, UUID=..., LABEL=... or a share."`
	Type      string   `arg:"fstype,required" doc:"The type of filesystem."`
	MakePoint bool     `arg:"mkmnt" doc:"Create the mount point if it is missing."`
	Options   []string `arg:"opts" doc:"Mount options, as a list or with commas between them. A change remounts."`
	Dump      int      `arg:"dump" doc:"The table's fifth field."`
	Pass      int      `arg:"pass_num" doc:"The table's sixth field: its turn for fsck."`
	table
	Persist  bool     `arg:"persist" doc:"Keep a line for it in the table."`
	Mount    bool     `arg:"mount" doc:"Mount it now."`
	User     string   `arg:"user" doc:"Who runs mount, and owns a new mount point."`
	MatchOn  []string `arg:"match_on" doc:"The fields that pick its line in the table. The default is device, or name for tmpfs, NFS and their like."`
	Patterns []string `arg:"device_name_regex" doc:"Patterns of other devices that may stay mounted there."`
	quirks
}

func (m *mounted) entry() entry {
	return newEntry(m.Device, m.Point, m.Type, m.Options, m.Dump, m.Pass)
}

func (m *mounted) Validate() error {
	wanted := m.entry()
	for i, field := range wanted[:optionsField] {
		if field == "" {
			return errors.New("Must provide " + fieldNames[i] + " to mount.mounted")
		}
	}
	_, err := wanted.identity(m.MatchOn)
	return cmp.Or(err, wanted.check())
}

func (m *mounted) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	wanted := m.entry()
	current, err := mountedAt(env.Host, m.Point)
	var found record
	if err == nil && m.Persist {
		found, err = wanted.recordIn(env.Host, m.Config, m.MatchOn)
	}
	if err != nil {
		return states.Plan{}, err
	}
	var k work
	switch {
	case current == nil && m.Mount:
		k.add(m.mountPreview(env.Host), "Target was successfully mounted", kit.Change("mount", value.Bool(true)), m.mount)
	case current == nil:
		m.leaveUnmounted(env.Host, &k)
	case m.Mount:
		err = m.compare(ctx, env.Host, &k, current, found.old)
	}
	sofar, point := k.comment(), wanted[pointField]
	if m.Persist && found.save == nil {
		k.say(". Entry already exists in the fstab.")
	} else if m.Mount {
		k.persist(found, sofar+". "+point+" is mounted, but needs to be written to the fstab in order to be made persistent.",
			sofar+". "+point+" is mounted, but its fstab entry must be updated.")
	} else {
		k.persist(found, point+" needs to be written to the fstab in order to be made persistent.", "The "+point+" fstab entry must be updated.")
	}
	return k.plan(), err
}

func (m *mounted) mountPreview(r *host.Reader) string {
	switch point := cleanPoint(m.Point); {
	case r.Exists(point):
		return point + " would be mounted"
	case m.MakePoint:
		return point + " would be created and mounted"
	default:
		return point + " does not exist and would not be created"
	}
}

func (m *mounted) leaveUnmounted(r *host.Reader, k *work) {
	switch point := cleanPoint(m.Point); {
	case r.Exists(point):
		k.say(point + " not mounted")
	case m.MakePoint:
		k.add(point+" would be created, but not mounted", point+" was created, not mounted", nil, m.makePoint)
	default:
		k.say(point + " not present and not mounted")
	}
}

// compare plans for a mount point that is in use.
func (m *mounted) compare(ctx context.Context, r *host.Reader, k *work, current *active, old *entry) error {
	wanted := m.entry()
	same, err := current.serves(ctx, r, wanted)
	if err != nil {
		return err
	}
	comment := "Target was already mounted"
	if !same {
		tolerated, err := m.tolerated(current.names(r))
		if err != nil {
			return err
		}
		if tolerated == "" {
			return m.replace(r, k, current)
		}
		comment = "An umount will not be forced because device matched device_name_regex: " + tolerated
	}
	stale := m.stale(r, current, wanted, old)
	if stale == nil {
		k.say(comment)
		return nil
	}
	reason := " because options (" + strings.Join(stale, ",") + ") changed"
	how, action := "Forced remount", m.remount()
	if strings.HasPrefix(m.Type, "nfs") || strings.HasPrefix(m.Type, "fuse") || m.Type == "cvfs" { // these cannot remount
		how, action = "Forced unmount and mount", kit.Steps(runAs(m.User, "umount", current.point), m.mount)
	}
	k.add("Remount would be forced"+reason, comment, kit.Texts("umount", how+reason), action)
	return nil
}

// replace unmounts nothing for the sake of a device that is not there.
func (m *mounted) replace(r *host.Reader, k *work, current *active) error {
	if device := unescape(m.Device); isPath(device) && !r.Exists(device) {
		return kit.Missing(states.KindPath, device, "%s does not exist, so %s stays mounted on %s", device, current.device, current.point)
	}
	changes := kit.Texts("umount", fmt.Sprintf("Forced unmount because devices don't match. Wanted: %s, current: %s",
		m.Device, strings.Join(current.names(r), ", ")))
	k.add("An umount would have been forced because devices do not match.  Watched: "+m.Device, "", changes,
		runAs(m.User, "umount", current.point).Or("Unable to unmount"))
	k.add("", "Target was successfully mounted", kit.Change("mount", value.Bool(true)), m.mount)
	return nil
}

// tolerated returns the first of a device's names that device_name_regex matches.
func (m *mounted) tolerated(names []string) (string, error) {
	for _, text := range m.Patterns {
		pattern, err := regex.Compile(text, 0)
		if err != nil {
			return "", fmt.Errorf("argument 'device_name_regex': %w", err)
		}
		for _, name := range names {
			if match, err := pattern.Match(name); match != nil || err != nil {
				return name, err
			}
		}
	}
	return "", nil
}

func (m *mounted) makePoint(_ context.Context, w *host.Writer) error {
	attrs, err := kit.OwnedBy(w.Reader, m.User)
	if err != nil {
		return err
	}
	return w.MkdirAll(cleanPoint(m.Point), attrs)
}

func (m *mounted) mount(ctx context.Context, w *host.Writer) error {
	if w.Exists(cleanPoint(m.Point)) {
		return m.command()(ctx, w)
	}
	if !m.MakePoint {
		return errors.New("Mount directory is not present")
	}
	return kit.Steps(m.makePoint, m.command())(ctx, w)
}

func (m *mounted) remount() kit.Action { return m.command("remount") }

// command resolves the mount point itself, since mount would follow any user's symlink.
func (m *mounted) command(moreOptions ...string) kit.Action {
	return func(ctx context.Context, w *host.Writer) error {
		wanted := m.entry()
		point, err := w.Resolve(wanted[pointField])
		if err != nil {
			return err
		}
		options := strings.Join(slices.Concat(wanted.options(), moreOptions), ",")
		return runAs(m.User, "mount", "-o", options, "-t", m.Type, wanted[deviceField], point)(ctx, w)
	}
}

func (m *mounted) React(_ context.Context, env *states.Env) (states.Plan, error) {
	if current, err := mountedAt(env.Host, m.Point); current == nil {
		return kit.Settled("%s not mounted", m.Point), err
	}
	return kit.Act(m.Point+" would be remounted", m.Point+" remounted", nil, m.remount().Or("%s failed to remount", m.Point)), nil
}
