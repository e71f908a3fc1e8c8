package mount

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type point struct {
	Point string `arg:"name,required" doc:"The mount point."`
}

type mounting struct {
	point
	Device    string   `arg:"device,required" doc:"What to mount."`
	MakePoint bool     `arg:"mkmnt" doc:"Create the mount point if it is missing."`
	Type      string   `arg:"fstype" doc:"The type of filesystem."`
	Options   []string `arg:"opts" doc:"Mount options, as a list or with commas between them."`
	User      string   `arg:"user" doc:"Who runs mount."`
}

// mountNow remounts a mount point that is in use.
func mountNow(ctx context.Context, c states.Caller, a *mounting) (value.Value, error) {
	m := mounted{Point: a.Point, Device: a.Device, Type: cmp.Or(a.Type, "auto"), MakePoint: a.MakePoint, Options: a.Options, User: a.User}
	current, err := mountedAt(c.Host.Reader, a.Point)
	if err = cmp.Or(err, m.Validate()); err != nil {
		return nil, err
	}
	if current != nil {
		return value.Bool(true), m.remount()(ctx, c.Host)
	}
	return value.Bool(true), m.mount(ctx, c.Host)
}

func functions() []states.Function {
	return []states.Function{
		states.Func("mount.remount", "Remounts a filesystem, or mounts it if need be.", mounting{}, mountNow),
		states.Func("mount.umount", "Unmounts a filesystem.", point{},
			func(ctx context.Context, c states.Caller, a *point) (value.Value, error) {
				return kit.Ensure(ctx, c, &unmounted{Point: a.Point})
			}),
		states.Func("mount.is_mounted", "Reports whether a path is a mount point.", point{},
			func(_ context.Context, c states.Caller, a *point) (value.Value, error) {
				current, err := mountedAt(c.Host.Reader, a.Point)
				return value.Bool(current != nil), err
			}),
		states.Func("mount.swaps", "Describes the swap areas that are in use.", struct{}{},
			func(_ context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
				return swaps(c.Host.Reader)
			}),
		states.Func("mount.active", "Describes what is mounted, by mount point.", struct{}{}, describeActive),
		states.Func("mount.fstab", "Describes the lines of fstab, by mount point.", table{defaultTable}, describeTable),
	}
}

func describeActive(_ context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
	all, err := mounts(c.Host.Reader)
	described := value.NewDict(len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		one := kit.Texts("device", all[name].device, "alt_device", all[name].device, "fstype", all[name].fstype)
		one.Set("opts", value.Strs(all[name].options))
		described.Set(name, one)
	}
	return described, err
}

func describeTable(_ context.Context, c states.Caller, a *table) (value.Value, error) {
	file, err := kit.Read(c.Host.Reader, a.Config)
	if err != nil {
		return nil, err
	}
	described := value.NewDict(len(file.Lines))
	for _, line := range file.Lines {
		e, ok := parseEntry(line)
		if !ok {
			continue
		}
		one := kit.Texts("device", e[deviceField], "fstype", e[typeField], "dump", e[dumpField], "pass", e[passField])
		one.Set("opts", value.Strs(e.options()))
		name := e[pointField]
		for described.Has(name) { // several swap areas share "none"
			name += "_"
		}
		described.Set(name, one)
	}
	return described, nil
}
