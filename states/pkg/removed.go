package pkg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// removed is pkg.removed and pkg.purged.
type removed struct {
	selection
	IgnoreEpoch *bool `arg:"ignore_epoch" doc:"Whether to leave epochs out of comparisons. By default, only out of an exact version that has none."`
	invocation
	purge bool
}

// Validate lets any name pass: only one that is installed reaches the manager.
func (p *removed) Validate() error { return p.selected().checkVersions() }

func (p *removed) verb() string {
	if p.purge {
		return "purge"
	}
	return "remove"
}

// lingers reports whether the machine has something of a package that the state wants gone.
func (p *removed) lingers(s system, db *database, wanted spec) bool {
	conditions, _ := wanted.conditions() // Validate has seen them
	return s.meets(slices.Concat(db.installed[wanted.name], db.broken[wanted.name]), conditions, p.IgnoreEpoch) ||
		p.purge && db.leftover[wanted.name] != nil
}

func (p *removed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	s, db, err := read(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	var due packages
	var absent []string
	otherVersions := ""
	for _, wanted := range p.selected() {
		if wanted.name = s.canonical(wanted.name); p.lingers(s, db, wanted) {
			due = append(due, wanted)
		} else if absent = append(absent, wanted.name); db.installed[wanted.name] != nil {
			otherVersions = " (matching specified versions)"
		}
	}
	switch {
	case len(due) == 0 && p.purge:
		return states.Plan{Comment: "None of the targeted packages are installed or partially installed"}, nil
	case len(due) == 0:
		return states.Plan{Comment: "All specified packages" + otherVersions + " are already absent"}, nil
	}
	slices.SortFunc(due, func(a, b spec) int { return strings.Compare(a.name, b.name) })
	slices.Sort(absent)
	return p.plan(s, db, due, absent), nil
}

// React looks again, for a listener.
func (p *removed) React(ctx context.Context, env *states.Env) (states.Plan, error) {
	return p.Plan(ctx, env)
}

func (p *removed) plan(s system, db *database, due packages, absent []string) states.Plan {
	done, list := p.verb()+"d", strings.Join(due.names(), ", ")
	plan := states.Plan{Preview: fmt.Sprintf("The following packages will be %s: %s.", done, list), Changes: value.NewDict(len(due))}
	for _, wanted := range due {
		plan.Changes.Set(wanted.name, oldAndNew("", done))
	}
	comment := "All targeted packages were " + done + "."
	if len(absent) > 0 {
		comment = fmt.Sprintf("The following packages were not installed: %s The following packages were %s: %s.", strings.Join(absent, ", "), done, list)
	}
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		changes, err := p.apply(ctx, w, s, db, due)
		return states.Outcome{Comment: comment, Changes: changes}, err
	}
	return plan
}

func (p *removed) apply(ctx context.Context, w *host.Writer, s system, before *database, due packages) (*value.Dict, error) {
	after, _, err := s.watching(ctx, func() error {
		return s.run(ctx, w, p.invocation, "removing package(s)", s.remove(p.operands(s, before, due), p.purge))
	})
	if after == nil {
		return nil, err
	}
	changes := after.present().changesSince(before.present())
	if _, keepsLeftovers := s.manager.(apt); keepsLeftovers && p.purge {
		if cleared := after.leftover.changesSince(before.leftover); changes.Len()+cleared.Len() > 0 {
			changes = value.DictOf(value.Pair("removed", cleared), value.Pair("installed", changes))
		}
	}
	failed := slices.DeleteFunc(slices.Clone(due), func(wanted spec) bool { return !p.lingers(s, after, wanted) })
	if err == nil && len(failed) > 0 {
		err = fmt.Errorf("The following packages failed to %s: %s.", p.verb(), strings.Join(failed.names(), ", "))
	}
	return changes, err
}

// operands picks, of a package with several versions installed, only those that the state names.
func (p *removed) operands(s system, db *database, due packages) []target {
	var targets []target
	for _, wanted := range due {
		conditions, _ := wanted.conditions()
		if len(db.installed[wanted.name]) < 2 {
			targets = append(targets, target{name: wanted.name})
			continue
		}
		for _, version := range db.installed[wanted.name] {
			if s.meets([]string{version}, conditions, p.IgnoreEpoch) {
				targets = append(targets, target{name: wanted.name, version: version})
			}
		}
	}
	return targets
}
