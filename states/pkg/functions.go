package pkg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

func functions() []states.Function {
	const latestDoc = "The version that each package could be installed or upgraded to, or ''. Takes refresh, fromrepo and show_installed."
	lazy, eager := defaultOptions(), defaultOptions()
	lazy.Refresh, eager.Refresh = new(kit.Switch(false)), new(kit.Switch(true))
	return []states.Function{
		function("pkg.version", "The installed version of each package, or ''. Names may be patterns.", manyNames{}, installedVersions),
		function("pkg.list_pkgs", "Every installed package, with its version.", listArgs{}, listPackages),
		function("pkg.version_cmp", "-1, 0 or 1 as the first version is older than the second, the same or newer.", compareArgs{},
			func(_ context.Context, s system, _ *host.Writer, a *compareArgs) (value.Value, error) {
				return value.Int(s.order(a.First, a.Second, a.IgnoreEpoch)), nil
			}),
		function("pkg.latest_version", latestDoc, manyNames{}, latestVersions),
		function("pkg.available_version", latestDoc, manyNames{}, latestVersions),
		function("pkg.upgrade_available", "Whether a newer version of a package is on offer.", manyNames{},
			func(ctx context.Context, s system, w *host.Writer, a *manyNames) (value.Value, error) {
				version, err := latestVersions(ctx, s, w, a)
				return value.Bool(value.Truthy(version)), err
			}),
		function("pkg.list_upgrades", "The upgrades on offer.", upToDate{Distribution: true, options: eager}, listUpgrades),
		function("pkg.refresh_db", "Refreshes the package index.", eager,
			func(ctx context.Context, s system, _ *host.Writer, o *options) (value.Value, error) {
				if o.CacheValidTime > 0 {
					return value.NewDict(0), s.freshen(ctx, o)
				}
				return s.refreshNow(ctx, o)
			}),
		states.Func("pkg.install", "Installs packages, or upgrades those given no version.", installed{options: lazy}, install),
		states.Func("pkg.upgrade", "Upgrades every package that is not held.", upToDate{options: eager},
			func(ctx context.Context, c states.Caller, p *upToDate) (value.Value, error) {
				return changesOf(ctx, c, p)
			}),
		states.Func("pkg.remove", "Removes packages.", removed{invocation: defaultInvocation}, remove),
		states.Func("pkg.purge", "Removes packages with their configuration files.", removed{invocation: defaultInvocation, purge: true}, remove),
		holdFunction("pkg.hold", "Keeps packages from being upgraded.", true),
		holdFunction("pkg.unhold", "Lets held packages be upgraded again.", false),
	}
}

// function is states.Func for one that needs the package manager.
func function[A any](name, doc string, defaults A, call func(context.Context, system, *host.Writer, *A) (value.Value, error)) states.Function {
	return states.Func(name, doc, defaults, func(ctx context.Context, c states.Caller, a *A) (value.Value, error) {
		s, err := open(&states.Env{Host: c.Host.Reader, Render: c.Render})
		if err != nil {
			return nil, err
		}
		return call(ctx, s, c.Host, a)
	})
}

type manyNames struct {
	Names    []value.Value `arg:"*"`
	Keywords *value.Dict   `arg:"**"`
}

// loneOrAll is Salt's shape for an answer about names: bare for one, a mapping for several.
func loneOrAll(answers *value.Dict) value.Value {
	if answers.Len() == 1 {
		return answers.Entries()[0].Value
	}
	return answers
}

type compareArgs struct {
	First       string `arg:"pkg1,required" doc:"A version."`
	Second      string `arg:"pkg2,required" doc:"Another."`
	IgnoreEpoch bool   `arg:"ignore_epoch" doc:"Leave their epochs out."`
}

type listArgs struct {
	AsList  bool `arg:"versions_as_list" doc:"Give each package a list of versions."`
	Removed bool `arg:"removed" doc:"List instead the packages that left configuration files behind."`
}

func (a *listArgs) describe(all versions, name string) value.Value {
	if a.AsList {
		return value.Strs(all[name])
	}
	return value.Str(all.text(name))
}

func listPackages(ctx context.Context, s system, _ *host.Writer, a *listArgs) (value.Value, error) {
	db, err := s.database(ctx)
	if err != nil {
		return nil, err
	}
	all := db.installed
	if a.Removed {
		all = db.leftover
	}
	listed := value.NewDict(len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		listed.Set(name, a.describe(all, name))
	}
	return listed, nil
}

func installedVersions(ctx context.Context, s system, _ *host.Writer, a *manyNames) (value.Value, error) {
	db, err := s.database(ctx)
	if err != nil {
		return nil, err
	}
	form := listArgs{AsList: value.Truthy(a.Keywords.Get("versions_as_list"))}
	answers, patterned := value.NewDict(len(a.Names)), false
	for _, given := range a.Names {
		name := value.String(given)
		if !strings.Contains(name, "*") {
			answers.Set(name, form.describe(db.installed, s.canonical(name)))
			continue
		}
		patterned = true
		for _, match := range slices.Sorted(maps.Keys(db.installed)) {
			if regex.Glob(name, match) {
				answers.Set(match, form.describe(db.installed, match))
			}
		}
	}
	if patterned {
		return answers, nil
	}
	return loneOrAll(answers), nil
}

func latestVersions(ctx context.Context, s system, _ *host.Writer, a *manyNames) (value.Value, error) {
	if len(a.Names) == 0 {
		return value.Str(""), nil
	}
	o := defaultOptions()
	_, decodeErr := args.Decode(&o, value.Args{Keywords: a.Keywords})
	db, err := s.database(ctx)
	if err := cmp.Or(decodeErr, err); err != nil {
		return nil, err
	}
	if value.Truthy(a.Keywords.Get("show_installed")) {
		db = newDatabase()
	}
	answers := value.NewDict(len(a.Names))
	for _, given := range a.Names {
		name := value.String(given)
		if err := cmp.Or(checkNames(name), s.freshen(ctx, &o)); err != nil {
			return nil, err
		}
		version, err := s.newer(ctx, db, s.canonical(name), o.repositories)
		if err != nil {
			return nil, err
		}
		answers.Set(name, value.Str(version))
	}
	return loneOrAll(answers), nil
}

func listUpgrades(ctx context.Context, s system, _ *host.Writer, p *upToDate) (value.Value, error) {
	upgrades, err := p.available(ctx, s)
	listed := value.NewDict(len(upgrades))
	for _, name := range slices.Sorted(maps.Keys(upgrades)) {
		listed.Set(name, value.Str(upgrades[name]))
	}
	return listed, err
}

// changesOf converges a state, and returns its changes.
func changesOf(ctx context.Context, c states.Caller, state states.State) (value.Value, error) {
	outcome, _, err := kit.Apply(ctx, c, state)
	return cmp.Or(outcome.Changes, value.NewDict(0)), err
}

// splitName lets a function's name argument list several packages, with commas between.
func (s *selection) splitName() {
	if s.Pkgs == nil {
		for name := range strings.SplitSeq(s.Name, ",") {
			s.Pkgs = append(s.Pkgs, (&selection{Name: name, Version: s.Version}).selected()...)
		}
	}
}

func install(ctx context.Context, c states.Caller, p *installed) (value.Value, error) {
	if len(p.Sources) == 0 {
		p.splitName()
	}
	for i, wanted := range p.Pkgs {
		p.Pkgs[i].detail = cmp.Or(wanted.detail, newest)
	}
	return changesOf(ctx, c, p)
}

func remove(ctx context.Context, c states.Caller, p *removed) (value.Value, error) {
	p.splitName()
	return changesOf(ctx, c, p)
}

func holdFunction(name, doc string, hold bool) states.Function {
	return function(name, doc, selection{}, func(ctx context.Context, s system, w *host.Writer, a *selection) (value.Value, error) {
		change, err := s.compareHolds(ctx, a.selected().names(), hold)
		if err := cmp.Or(a.Validate(), err); err != nil {
			return nil, err
		}
		return change.report(value.NewDict(0)), change.apply(ctx, w, defaultInvocation)
	})
}
