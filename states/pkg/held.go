package pkg

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// holdChange is holding some packages, or freeing them.
type holdChange struct {
	system system
	hold   bool
	// due are the packages to change, and kept those that are right.
	due, kept []string
}

func (s system) compareHolds(ctx context.Context, names []string, hold bool) (holdChange, error) {
	holds, err := s.holds(ctx)
	change := holdChange{system: s, hold: hold}
	for _, name := range names {
		if name = s.canonical(name); holds[name] == hold {
			change.kept = append(change.kept, name)
		} else {
			change.due = append(change.due, name)
		}
	}
	return change, err
}

func (c holdChange) apply(ctx context.Context, w *host.Writer, how invocation) error {
	if len(c.due) == 0 {
		return nil
	}
	return c.system.run(ctx, w, how, "holding or freeing package(s)", c.system.hold(c.due, c.hold))
}

func (c holdChange) changes() *value.Dict {
	from, to := c.system.facts().notHeld, "hold"
	if !c.hold {
		from, to = to, from
	}
	changes := value.NewDict(len(c.due))
	for _, name := range c.due {
		changes.Set(name, oldAndNew(from, to))
	}
	return changes
}

// comments has a sentence for each package, those that are due first.
func (c holdChange) comments(done bool) []string {
	pending, past, kept := "set to be held", "now being held", "already set to be held"
	if !c.hold {
		pending, past, kept = "set not to be held", "no longer being held", "already set not to be held"
	}
	if !done {
		past = pending
	}
	return slices.Concat(each("Package ", c.due, " is "+past+"."), each("Package ", c.kept, " is "+kept+"."))
}

func each(before string, names []string, after string) []string {
	sentences := make([]string, len(names))
	for i, name := range names {
		sentences[i] = before + name + after
	}
	return sentences
}

// report adds a result for each package to reports, in the form of Salt's pkg.hold.
func (c holdChange) report(reports *value.Dict) *value.Dict {
	changes, comments := c.changes(), c.comments(true)
	for i, name := range slices.Concat(c.due, c.kept) {
		reports.Set(name, value.DictOf(
			value.Pair("name", value.Str(name)), value.Pair("changes", kit.Child(changes, name)),
			value.Pair("result", value.Bool(true)), value.Pair("comment", value.Str(comments[i]))))
	}
	return reports
}

// planHolds holds some packages and frees others.
func planHolds(ctx context.Context, s system, hold, free []string, how invocation) (states.Plan, error) {
	holding, err := s.compareHolds(ctx, hold, true)
	if err != nil {
		return states.Plan{}, err
	}
	freeing, err := s.compareHolds(ctx, free, false)
	if err != nil || len(holding.due)+len(freeing.due) == 0 {
		return states.Plan{Comment: "No changes made"}, err
	}
	holding.kept, freeing.kept = nil, nil
	preview := slices.Concat(each("The following package would be held: ", holding.due, ""), each("The following package would be unheld: ", freeing.due, ""))
	done := slices.Concat(each("Package ", holding.due, " is now being held"), freeing.comments(true))
	return kit.Act(strings.Join(preview, "\n"), strings.Join(done, "\n"), freeing.report(holding.report(value.NewDict(0))),
		func(ctx context.Context, w *host.Writer) error {
			if err := holding.apply(ctx, w, how); err != nil {
				return err
			}
			return freeing.apply(ctx, w, how)
		}), nil
}

// heldExcept lists the held packages that are not among names.
func (s system) heldExcept(ctx context.Context, names []string) ([]string, error) {
	holds, err := s.holds(ctx)
	holds = maps.Clone(holds)
	for _, name := range names {
		delete(holds, s.canonical(name))
	}
	return slices.Sorted(maps.Keys(holds)), err
}

type held struct {
	selection
	Replace bool `arg:"replace" doc:"Free every other held package."`
	invocation
}

func (p *held) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	names := p.selected().names()
	if len(names) == 0 && !p.Replace {
		return states.Plan{Comment: "No packages to be held provided"}, nil
	}
	s, err := open(env)
	var others []string
	if err == nil && p.Replace {
		others, err = s.heldExcept(ctx, names)
	}
	if err != nil {
		return states.Plan{}, err
	}
	return planHolds(ctx, s, names, others, p.invocation)
}

type unheld struct {
	selection
	All bool `arg:"all" doc:"Free every held package."`
	invocation
}

// Validate lets any name pass: only one that is held reaches the manager.
func (p *unheld) Validate() error { return nil }

func (p *unheld) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	names := p.selected().names()
	if len(names) == 0 && !p.All {
		return states.Plan{Comment: "No packages to be unheld provided"}, nil
	}
	s, err := open(env)
	if err == nil && p.All {
		names, err = s.heldExcept(ctx, nil)
	}
	if err != nil {
		return states.Plan{}, err
	}
	return planHolds(ctx, s, nil, names, p.invocation)
}
