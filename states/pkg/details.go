package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

func detailFunctions() []states.Function {
	return []states.Function{
		function("pkg.info_installed", "Describes installed packages: those named, or all. Takes failhard.", manyNames{}, describeInstalled),
		function("pkg.file_dict", "The paths of each installed package: those named, or all.", manyNames{},
			func(ctx context.Context, s system, _ *host.Writer, a *manyNames) (value.Value, error) {
				owned, err := s.paths(ctx, a)
				listed := value.NewDict(len(owned))
				for _, name := range slices.Sorted(maps.Keys(owned)) {
					listed.Set(name, value.Strs(owned[name]))
				}
				return withNoErrors("packages", listed), err
			}),
		function("pkg.file_list", "The paths of pkg.file_dict, in one list.", manyNames{},
			func(ctx context.Context, s system, _ *host.Writer, a *manyNames) (value.Value, error) {
				owned, err := s.paths(ctx, a)
				all := slices.Concat(slices.Collect(maps.Values(owned))...)
				slices.Sort(all)
				return withNoErrors("files", value.Strs(slices.Compact(all))), err
			}),
	}
}

func withNoErrors(key string, v value.Value) *value.Dict {
	return value.DictOf(value.Pair("errors", value.NewList()), value.Pair(key, v))
}

// installedAmong returns the installed packages that the names or patterns pick. One that the machine never had is an error.
func (s system) installedAmong(ctx context.Context, a *manyNames) ([]string, error) {
	db, err := s.database(ctx)
	if err != nil {
		return nil, err
	}
	all := slices.Sorted(maps.Keys(db.installed))
	if len(a.Names) == 0 {
		return all, nil
	}
	var picked []string
	for _, given := range a.Names {
		pattern := s.canonical(value.String(given))
		matches := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !regex.Glob(pattern, name) })
		if len(matches) == 0 && db.leftover[pattern] == nil && a.Keywords.Get("failhard") != value.Bool(false) {
			return nil, fmt.Errorf("package %s is not installed", pattern)
		}
		picked = append(picked, matches...)
	}
	return picked, nil
}

func (s system) paths(ctx context.Context, a *manyNames) (map[string][]string, error) {
	names, err := s.installedAmong(ctx, a)
	owned := make(map[string][]string, len(names))
	for _, name := range names {
		out, err := s.env.Host.Ask(ctx, host.Argv(append(strings.Fields(s.facts().listFiles), "--", name)...))
		if err != nil {
			return nil, err
		}
		owned[name] = slices.DeleteFunc(kit.Split(out), func(line string) bool { return !strings.HasPrefix(line, "/") })
	}
	return owned, err
}

func describeInstalled(ctx context.Context, s system, _ *host.Writer, a *manyNames) (value.Value, error) {
	names, err := s.installedAmong(ctx, a)
	described := value.NewDict(len(names))
	for _, name := range names {
		details, err := s.describe(ctx, name)
		if err != nil {
			return nil, err
		}
		described.Set(name, details)
	}
	return described, err
}

// askDetails runs a query that prints key=text lines, then an empty line and the description.
func askDetails(ctx context.Context, machine *host.Reader, argv ...string) (*value.Dict, error) {
	out, err := machine.Ask(ctx, host.Argv(argv...))
	head, description, _ := strings.Cut(out, "\n\n")
	details := value.NewDict(0)
	for _, line := range kit.Split(head) {
		if key, text, _ := strings.Cut(line, "="); text != "" && text != "(none)" {
			details.Set(key, value.Str(text))
		}
	}
	description, _, _ = strings.Cut(description, "\f") // rpm goes on to the package's other versions
	details.Set("description", value.Str(description))
	return details, err
}

func isoDate(t time.Time) value.Value { return value.Str(t.UTC().Format(time.RFC3339)) }

func (a apt) describe(ctx context.Context, name string) (*value.Dict, error) {
	const format = `name=${Package}\nversion=${Version}\narchitecture=${Architecture}\nsource=${source:Package}\ngroup=${Section}\n` +
		`packager=${Maintainer}\nvendor=${Origin}\nurl=${Homepage}\n\n${Description}\n` + "\f"
	details, err := askDetails(ctx, a.host, "dpkg-query", "--show", "--showformat="+format, "--", name)
	if err != nil {
		return nil, err
	}
	for _, stem := range []string{name, name + ":" + a.arch()} {
		if list, _ := a.host.Stat("/var/lib/dpkg/info/" + stem + ".list"); list.Exists() {
			details.Set("install_date", isoDate(list.Modified))
		}
	}
	copyright, _ := a.host.ReadFile("/usr/share/doc/" + value.String(details.Get("name")) + "/copyright") // not every package has one
	licenses := map[string]bool{}
	for line := range strings.Lines(string(copyright)) {
		if license, ok := strings.CutPrefix(line, "License:"); ok {
			licenses[strings.TrimSpace(license)] = true
		}
	}
	if len(licenses) > 0 {
		details.Set("license", value.Str(strings.Join(slices.Sorted(maps.Keys(licenses)), ", ")))
	}
	return details, nil
}

func (d dnf) describe(ctx context.Context, name string) (*value.Dict, error) {
	const format = `name=%{NAME}\nepoch=%{EPOCH}\nversion=%{VERSION}\nrelease=%{RELEASE}\narch=%{ARCH}\nsource=%{SOURCERPM}\ngroup=%{GROUP}\n` +
		`packager=%{PACKAGER}\nvendor=%{VENDOR}\nurl=%{URL}\nlicense=%{LICENSE}\nsummary=%{SUMMARY}\nsize=%{LONGSIZE}\nbuild_host=%{BUILDHOST}\n` +
		`build_date=%{BUILDTIME}\ninstall_date=%{INSTALLTIME}\n\n%{DESCRIPTION}\f`
	details, err := askDetails(ctx, d.host, "rpm", "--query", "--queryformat="+format, "--", name)
	for _, key := range []string{"build_date", "install_date"} {
		if seconds, err := strconv.ParseInt(value.String(details.Get(key)), 10, 64); err == nil {
			details.Set(key, isoDate(time.Unix(seconds, 0)))
			details.Set(key+"_time_t", value.Int(seconds))
		}
	}
	return details, err
}
