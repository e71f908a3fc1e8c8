// Package timezone manages the machine's time zone.
package timezone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const (
	zoneFolder = "/usr/share/zoneinfo/"
	localtime  = "/etc/localtime"
	debianName = "/etc/timezone"
	adjtime    = "/etc/adjtime"
	redHatName = "/etc/sysconfig/clock"
	sysvConfig = "/etc/default/rcS"
)

// Module returns the timezone state and functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{{
			Name: "timezone.system", Doc: "Sets the machine's time zone.",
			New: func() states.State { return &system{UTC: true} }, Strict: true, Edits: true,
		}},
		Functions: []states.Function{
			query("timezone.get_zone", "Returns the time zone's name.", currentZone),
			query("timezone.get_zonecode", "Returns the time zone's abbreviation.", now("MST")),
			query("timezone.get_offset", "Returns the time zone's offset from UTC.", now("-0700")),
			query("timezone.get_hwclock", "Returns what the hardware clock keeps: UTC or localtime.", func(r *host.Reader) (string, error) {
				fixes, err := clockFixes(r)
				if len(fixes) > 0 {
					return "localtime", err
				}
				return "UTC", err
			}),
			states.Func("timezone.zone_compare", "Reports whether the machine has a time zone.", zone{},
				func(_ context.Context, c states.Caller, a *zone) (value.Value, error) {
					same, err := a.inForce(c.Host.Reader)
					return value.Bool(same), err
				}),
			states.Func("timezone.set_zone", "Sets the time zone.", zone{},
				func(ctx context.Context, c states.Caller, a *zone) (value.Value, error) {
					return kit.Ensure(ctx, c, &system{zone: *a})
				}),
		},
	}
}

type zone struct {
	Name string `arg:"name|timezone,required" doc:"The zone, such as Europe/Oslo."`
}

func (z *zone) Validate() error {
	if !filepath.IsLocal(z.Name) {
		return fmt.Errorf("'%s' does not name a time zone, as Europe/Oslo does", z.Name)
	}
	return kit.Word("name", z.Name)
}

// inForce compares rules and not names, since a zone has several.
func (z *zone) inForce(r *host.Reader) (bool, error) {
	wanted, err := r.ReadFile(zoneFolder + z.Name)
	if err != nil || !bytes.HasPrefix(wanted, []byte("TZif")) {
		return false, kit.Missing(states.KindPath, zoneFolder+z.Name,
			`Unable to compare desired timezone '%[1]s' to system timezone: Can't find a local timezone "%[1]s"`, z.Name)
	}
	current, err := r.ReadFile(localtime)
	if host.IsAbsent(err) {
		return false, nil
	}
	return bytes.Equal(current, wanted), err
}

type system struct {
	zone
	UTC bool `arg:"utc" doc:"Make the hardware clock keep UTC. False leaves it alone."`
}

func (*system) Manages() []states.Resource { return kit.Path(localtime) }

func (s *system) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	same, err := s.inForce(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	var steps []kit.Action
	var preview, done []string
	changes := value.NewDict(2)
	if !same {
		steps = append(steps, s.set(kit.Family(env.Render)), s.nameForRedHat)
		preview, done = append(preview, "Timezone "+s.Name+" needs to be set"), append(done, "Set timezone "+s.Name)
		changes.Set("timezone", value.Str(s.Name))
	}
	settled := "Timezone " + s.Name + " already set"
	if s.UTC {
		settled += ", UTC already set to " + s.Name
		var fixes []kit.Action
		if fixes, err = clockFixes(env.Host); len(fixes) > 0 {
			steps = append(steps, fixes...)
			preview, done = append(preview, "UTC needs to be set to True"), append(done, "Set UTC to True")
			changes.Set("utc", value.Bool(true))
		}
	}
	if err != nil || steps == nil {
		return states.Plan{Comment: settled}, err
	}
	return kit.Act(strings.Join(preview, ", "), strings.Join(done, ", "), changes, kit.Steps(steps...)), nil
}

func (s *system) set(family string) kit.Action {
	return func(_ context.Context, w *host.Writer) error {
		if err := w.Symlink(zoneFolder+s.Name, localtime, host.Attrs{}); err != nil {
			return err
		}
		if family != "Debian" && !w.Exists(debianName) {
			return nil
		}
		return w.WriteFile(debianName, strings.NewReader(s.Name+"\n"), host.Attrs{})
	}
}

// nameForRedHat updates the file where there is one, since an upgrade of the C library can go by it.
func (s *system) nameForRedHat(ctx context.Context, w *host.Writer) error {
	file, err := kit.Read(w.Reader, redHatName)
	if err != nil || file.Variable("ZONE") == "" {
		return err
	}
	return file.Save(file.WithVariable("ZONE", `"`+s.Name+`"`))(ctx, w)
}

// clockFixes returns what would make the hardware clock keep UTC: nothing if it does.
func clockFixes(r *host.Reader) ([]kit.Action, error) {
	drift, driftErr := kit.Read(r, adjtime)
	sysv, sysvErr := kit.Read(r, sysvConfig)
	if err := errors.Join(driftErr, sysvErr); err != nil {
		return nil, err
	}
	var fixes []kit.Action
	isLocal := func(line string) bool { return strings.TrimSpace(line) == "LOCAL" }
	if slices.ContainsFunc(drift.Lines, isLocal) {
		if _, ok := r.LookPath("timedatectl"); ok && r.Systemd() {
			fixes = append(fixes, kit.Run("timedatectl", "set-local-rtc", "false")) // also resets the clock itself
		} else {
			fixes = append(fixes, drift.Save(drift.With("UTC", isLocal)))
		}
	}
	if sysv.Variable("UTC") == "no" {
		fixes = append(fixes, sysv.Save(sysv.WithVariable("UTC", "yes")))
	}
	return fixes, nil
}

func query(name, doc string, answer func(*host.Reader) (string, error)) states.Function {
	return states.Func(name, doc, struct{}{}, func(_ context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
		text, err := answer(c.Host.Reader)
		return value.Str(text), err
	})
}

func currentZone(r *host.Reader) (string, error) {
	target, _ := r.Readlink(localtime)
	if _, name, ok := strings.Cut(target, zoneFolder); ok {
		return name, nil
	}
	if name, err := r.ReadFile(debianName); err == nil {
		return strings.TrimSpace(string(name)), nil
	}
	if !r.Exists(localtime) {
		return "UTC", nil
	}
	return "", fmt.Errorf("Unable to determine timezone: %s is not a link into %s", localtime, zoneFolder)
}

// now reads the zone again, since a daemon outlives the one that it started with.
func now(layout string) func(*host.Reader) (string, error) {
	return func(r *host.Reader) (string, error) {
		rules, err := r.ReadFile(localtime)
		if host.IsAbsent(err) {
			return time.Now().UTC().Format(layout), nil
		}
		location, err := time.LoadLocationFromTZData(localtime, rules)
		if err != nil {
			return "", fmt.Errorf("reading %s: %w", localtime, err)
		}
		return time.Now().In(location).Format(layout), nil
	}
}
