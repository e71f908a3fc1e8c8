// Package pkg installs, upgrades, holds and removes packages, with apt or dnf.
package pkg

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// Module returns the pkg states and functions.
func Module() states.Module {
	unsupported := []string{"pkg_verify", "downloadonly", "download_only", "debconf", "advisory_ids", "root", "branch"}
	ignored := []string{"skip_suggestions", "normalize", "resolve_capabilities", "watch_flags", "aggregate", "split_arch"}
	define := func(name, doc string, state func() states.State) states.Definition {
		return states.Definition{Name: name, Doc: doc, New: state, Unsupported: unsupported, Ignored: ignored}
	}
	removing := func(d states.Definition) states.Definition { d.Removes = true; return d }
	editing := func(d states.Definition) states.Definition { d.Edits = true; return d }
	return states.Module{
		States: []states.Definition{
			define("pkg.installed", "Keeps packages installed, at a version if one is given.",
				func() states.State { return &installed{options: defaultOptions()} }),
			define("pkg.latest", "Keeps packages at the newest version on offer.",
				func() states.State { return &latest{options: defaultOptions()} }),
			define("pkg.uptodate", "Upgrades every installed package that is not held.",
				func() states.State { return &upToDate{options: defaultOptions()} }),
			removing(define("pkg.removed", "Keeps packages off the machine, with those that depend on them.",
				func() states.State { return &removed{invocation: defaultInvocation} })),
			removing(define("pkg.purged", "Like pkg.removed, and deletes their configuration files too.",
				func() states.State { return &removed{invocation: defaultInvocation, purge: true} })),
			editing(define("pkg.held", "Keeps packages from being upgraded.",
				func() states.State { return &held{invocation: defaultInvocation} })),
			removing(define("pkg.unheld", "Lets held packages be upgraded again.",
				func() states.State { return &unheld{invocation: defaultInvocation} })),
		},
		Functions: slices.Concat(functions(), lookupFunctions(), detailFunctions()),
	}
}

// manager is apt or dnf. Names and versions given to it have been validated.
type manager interface {
	// database returns what is installed, reading it again only after it changes.
	database(ctx context.Context) (*database, error)
	// holds returns the held packages.
	holds(ctx context.Context) (map[string]bool, error)
	// canonical drops an architecture that goes without saying from a name.
	canonical(name string) string
	// compare orders two versions that have no epoch.
	compare(a, b string) int
	// inspect returns the version of a package file.
	inspect(ctx context.Context, file io.Reader) (string, error)
	// describe returns the details of an installed package.
	describe(ctx context.Context, name string) (*value.Dict, error)
	facts() *facts

	// refresh fetches the repositories' indexes, and returns each one's fate as Salt reports it.
	refresh(ctx context.Context, r repositories) (value.Value, error)
	// offers returns what the index has under each name.
	offers(ctx context.Context, names []string, r repositories) (map[string]offer, error)
	// upgrades returns the versions that upgrade would install.
	upgrades(ctx context.Context, o *options, distribution bool) (map[string]string, error)

	// These return the commands that do the job.
	install(targets []target, o *options) [][]string
	upgrade(o *options, distribution bool) []string
	remove(targets []target, purge bool) []string
	hold(names []string, hold bool) []string
}

// facts are the files and words that are particular to a manager.
type facts struct {
	// sources matches the files that say where packages come from.
	sources []string
	// index matches the files that a refresh writes, and preferences those that choose among its versions.
	index, preferences []string
	// locks are locked, and pidFiles name a process, while the manager is at work.
	locks, pidFiles []string
	environment     []string
	// extension ends the name of a package file.
	extension string
	// findOwner is the command that prints the package of a path, then a colon.
	findOwner string
	// listFiles is the command that prints the paths of a package.
	listFiles string
	// notHeld is how changes name the opposite of "hold".
	notHeld string
}

// system is the machine's package manager, for one state.
type system struct {
	manager
	env *states.Env
}

func open(env *states.Env) (system, error) {
	grains := env.Render.Grains()
	arch := func() string { return value.String(grains.Get("osarch")) }
	switch family := value.String(grains.Get("os_family")); family {
	case "Debian":
		return system{apt{env.Host, arch}, env}, nil
	case "RedHat":
		return system{dnf{env.Host, arch}, env}, nil
	default:
		return system{}, fmt.Errorf("brine manages packages with apt and dnf only, and this machine's os_family is %s", family)
	}
}

// read returns the machine's package manager and what it has installed.
func read(ctx context.Context, env *states.Env) (system, *database, error) {
	s, err := open(env)
	if err != nil {
		return s, nil, err
	}
	db, err := s.database(ctx)
	return s, db, err
}
