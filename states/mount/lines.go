package mount

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// line is the arguments that pick a line of the table.
type line struct {
	Device  string `arg:"name,required" doc:"The device."`
	Point   string `arg:"fs_file,required" doc:"The mount point."`
	MountBy string `arg:"mount_by" doc:"How the table names the device: device, uuid, label, partuuid or partlabel."`
	table
}

// spelling returns the device as the table is to name it.
func (l *line) spelling(ctx context.Context, r *host.Reader) (string, error) {
	tag := strings.ToUpper(l.MountBy)
	if tag == "" || tag == "DEVICE" && !isTag(l.Device) || strings.HasPrefix(l.Device, tag+"=") {
		return l.Device, nil
	}
	found, err := devicesOf(ctx, r, l.Device)
	switch {
	case len(found) == 1 && tag == "DEVICE":
		return found[0]["DEVNAME"], nil
	case len(found) == 1 && found[0][tag] != "":
		return tag + "=" + found[0][tag], nil
	}
	return "", cmp.Or(err, kit.Missing(states.KindPath, l.Device, "Device %s cannot be converted to %s", l.Device, l.MountBy))
}

func (l *line) sentence(predicate string) string {
	return fmt.Sprintf("%s entry %s %s.", cleanPoint(l.Point), predicate, l.Config)
}

type fstabPresent struct {
	line
	Type      string   `arg:"fs_vfstype,required" doc:"The type of filesystem."`
	Options   []string `arg:"fs_mntops" doc:"Mount options, as a list or with commas between them."`
	Dump      int      `arg:"fs_freq" doc:"The table's fifth field."`
	Pass      int      `arg:"fs_passno" doc:"The table's sixth field: its turn for fsck."`
	Mount     bool     `arg:"mount" doc:"Mount it when the line is new."`
	MatchOn   []string `arg:"match_on" doc:"The fields that pick its line. The default is device, or name for tmpfs, NFS and their like."`
	NotChange bool     `arg:"not_change" doc:"Leave an existing line as it is."`
}

func (f *fstabPresent) entry(device string) entry {
	return newEntry(device, f.Point, f.Type, f.Options, f.Dump, f.Pass)
}

func (f *fstabPresent) Validate() error {
	if f.Device == "" || f.Point == "" {
		return fmt.Errorf("Must provide name and fs_file for a line of %s", f.Config)
	}
	return f.entry(f.Device).check()
}

func (f *fstabPresent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	device, err := f.spelling(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	found, err := f.entry(device).recordIn(env.Host, f.Config, f.MatchOn)
	if found.save == nil || found.old != nil && f.NotChange {
		return states.Plan{Comment: f.sentence("was already in"), Preview: f.sentence("is already in")}, err
	}
	if found.old != nil {
		return kit.Act(f.sentence("will be updated in"), f.sentence("updated in"), kit.Texts("persist", "change"), found.save), nil
	}
	var k work
	k.add(f.sentence("will be written in"), f.sentence("added in"), kit.Texts("persist", "new"), found.save)
	if point := cleanPoint(f.Point); f.Mount {
		k.preview += "\nWill mount " + f.Device + " on " + point
		k.add("", "\nMounted "+f.Device+" on "+point, nil,
			kit.Run("mount", "--fstab", f.Config, point).Or("%s\nError while mounting", f.sentence("added in")))
	}
	return k.plan(), nil
}

type fstabAbsent struct{ line }

func (f *fstabAbsent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	device, err := f.spelling(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	save, err := purge(env.Host, f.Config, f.Point, device)
	if save == nil {
		return states.Plan{Comment: f.sentence("is already missing in")}, err
	}
	return kit.Act(f.sentence("will be removed from"), f.sentence("removed from"), kit.Texts("persist", "removed"), save), nil
}
