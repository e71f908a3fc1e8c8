package pkg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type latest struct {
	Name    string   `arg:"name" doc:"The package, unless pkgs is given."`
	Pkgs    packages `arg:"pkgs" doc:"Several packages, handled in one transaction."`
	Sources packages `arg:"sources" doc:"Refused: a file has only one version. Use pkg.installed."`
	options
}

func (p *latest) wanted() packages { return (&selection{Name: p.Name, Pkgs: p.Pkgs}).selected() }

func (p *latest) Manages() []states.Resource { return p.wanted().resources() }

func (p *latest) Validate() error {
	if len(p.Sources) > 0 {
		return errors.New(`The "sources" parameter is not supported.`)
	}
	return checkNames(p.wanted().names()...)
}

// Past this many packages, Salt gives a count in place of a list.
const listLimit = 10

func (p *latest) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	if len(p.wanted()) == 0 {
		return states.Plan{Comment: "No packages to install provided"}, nil
	}
	s, db, err := read(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	if err := s.freshen(ctx, &p.options); err != nil {
		return states.Plan{}, unchecked(p.wanted()[0].name, err)
	}
	targets, current, err := p.compare(ctx, s, db)
	switch {
	case err != nil:
		return states.Plan{}, err
	case len(targets) > 0:
		return p.planUpgrade(ctx, s, db, targets, current)
	case len(current) > listLimit:
		return kit.Settled("All %d packages are up-to-date.", len(current)), nil
	case len(current) > 1:
		return kit.Settled("All packages are up-to-date (%s).", strings.Join(current, ", ")), nil
	}
	return kit.Settled("Package %s is already up-to-date", current[0]), nil
}

// React looks again, for a listener.
func (p *latest) React(ctx context.Context, env *states.Env) (states.Plan, error) {
	return p.Plan(ctx, env)
}

// unchecked is the error of a failed refresh, which an earlier state may mend.
func unchecked(name string, err error) error {
	return kit.Missing(states.KindPackage, name, "the newest version is unknown, as the package index could not be refreshed: %v", err)
}

// compare sorts the packages into those with a newer version on offer and those without.
func (p *latest) compare(ctx context.Context, s system, db *database) (targets []target, current []string, err error) {
	for _, name := range slices.Sorted(slices.Values(p.wanted().names())) {
		name = s.canonical(name)
		version, err := s.newer(ctx, db, name, p.repositories)
		switch {
		case err != nil:
			return nil, nil, err
		case version != "":
			targets = append(targets, target{name: name, version: version})
		case db.installed[name] != nil:
			current = append(current, name)
		default:
			return nil, nil, kit.Missing(states.KindPackage, name, "No information found for '%s'.", name)
		}
	}
	return targets, current, nil
}

func (p *latest) planUpgrade(ctx context.Context, s system, db *database, targets []target, current []string) (states.Plan, error) {
	if err := s.respectHolds(ctx, db, targets); err != nil && !p.UpdateHolds {
		return states.Plan{}, err
	}
	plan := states.Plan{Changes: value.NewDict(len(targets)), Motive: states.Upstream}
	var names, described []string
	for _, t := range targets {
		plan.Changes.Set(t.name, oldAndNew(db.installed.text(t.name), t.version))
		if names = append(names, t.name); db.installed[t.name] == nil {
			plan.Motive = states.Differs
		}
	}
	for _, name := range current {
		described = append(described, name+" ("+db.installed.text(name)+")")
	}
	plan.Preview = strings.Join(append(sentence("The following packages would be installed/upgraded: ", names), already("are", described)...), "\n")
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		changes, err := s.upgradeTo(ctx, w, targets, &p.options)
		comments := append(sentence("The following packages were successfully installed/upgraded: ", names), already("were", current)...)
		return states.Outcome{Comment: strings.Join(comments, " "), Changes: changes}, err
	}
	return plan, nil
}

func already(verb string, current []string) []string {
	if len(current) > listLimit {
		return []string{fmt.Sprintf("%d packages %s already up-to-date", len(current), verb)}
	}
	return sentence("The following packages "+verb+" already up-to-date: ", current)
}

// upgradeTo installs the targets, and fails unless each is then at its version.
func (s system) upgradeTo(ctx context.Context, w *host.Writer, targets []target, o *options) (*value.Dict, error) {
	after, changes, err := s.installTargets(ctx, w, targets, o)
	if err != nil {
		return changes, err
	}
	var failed []string
	for _, t := range targets {
		if !slices.Contains(after.installed[t.name], t.version) {
			failed = append(failed, t.name)
		}
	}
	if len(failed) > 0 {
		err = errors.New("The following packages failed to update: " + strings.Join(failed, ", "))
	}
	return changes, err
}

type upToDate struct {
	Name         string   `arg:"name" doc:"Only a label."`
	Pkgs         []string `arg:"pkgs" doc:"Upgrade only these."`
	Distribution bool     `arg:"dist_upgrade" doc:"With apt, also install and remove packages where an upgrade needs that."`
	options
}

// available returns the upgrades on offer. Unlike the other states, it refreshes only if told to.
func (p *upToDate) available(ctx context.Context, s system) (map[string]string, error) {
	if p.Refresh.Or(false) {
		if err := s.freshen(ctx, &p.options); err != nil {
			return nil, err
		}
	}
	upgrades, err := s.upgrades(ctx, &p.options, p.Distribution)
	if p.Pkgs != nil {
		maps.DeleteFunc(upgrades, func(name, _ string) bool { return !slices.Contains(p.Pkgs, name) })
	}
	return upgrades, err
}

func (p *upToDate) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	s, db, err := read(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	upgrades, err := p.available(ctx, s)
	if err != nil || len(upgrades) == 0 {
		return states.Plan{Comment: "System is already up-to-date"}, err
	}
	plan := states.Plan{Preview: "System update will be performed", Changes: value.NewDict(len(upgrades)), Motive: states.Upstream}
	var targets []target
	for _, name := range slices.Sorted(maps.Keys(upgrades)) {
		plan.Changes.Set(name, oldAndNew(db.installed.text(name), upgrades[name]))
		targets = append(targets, target{name: name, version: upgrades[name]})
	}
	plan.Do = func(ctx context.Context, w *host.Writer) (outcome states.Outcome, err error) {
		outcome.Comment = "Upgrade ran successfully"
		if p.Pkgs != nil {
			outcome.Changes, err = s.upgradeTo(ctx, w, targets, &p.options)
			return outcome, err
		}
		_, outcome.Changes, err = s.watching(ctx, func() error {
			return s.run(ctx, w, p.invocation, "upgrading packages", s.upgrade(&p.options, p.Distribution))
		})
		return outcome, err
	}
	return plan, nil
}
