package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

type installed struct {
	selection
	Sources      packages `arg:"sources" doc:"Package files in place of name and pkgs: {name: URL} pairs. A download is repeated on every run, to learn its version."`
	AllowUpdates bool     `arg:"allow_updates" doc:"Accept a newer version than the one given."`
	IgnoreEpoch  *bool    `arg:"ignore_epoch" doc:"Whether to leave epochs out of comparisons. By default, only out of an exact version that has none."`
	Reinstall    bool     `arg:"reinstall" doc:"Install the packages again on every run."`
	Hold         *bool    `arg:"hold" doc:"Whether the packages are held. Left alone if not given."`
	options
}

func (p *installed) wanted() packages {
	if len(p.Sources) > 0 {
		return p.Sources
	}
	return p.selected()
}

func (p *installed) Manages() []states.Resource { return p.wanted().resources() }

func (p *installed) Validate() error {
	switch {
	case len(p.Sources) == 0:
		return p.selection.Validate()
	case len(p.Pkgs) > 0:
		return errors.New(`Only one of "pkgs" and "sources" is permitted.`)
	case slices.ContainsFunc(p.Sources, func(s spec) bool { return s.detail == "" }):
		return errors.New("argument 'sources': each entry must be one name with the URL or path of its file")
	}
	return checkNames(p.Sources.names()...)
}

// installation is what pkg.installed found.
type installation struct {
	*installed
	system
	db *database
	// due lists the packages to install, with their targets; kept, those that are right.
	due, kept packages
	targets   []target
	// content is the versions in the repository's own package files.
	content string
	// upstream counts the targets that are due only because something newer was published.
	upstream int
}

func (p *installed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	if len(p.wanted()) == 0 {
		return states.Plan{Comment: "No packages to install provided"}, nil
	}
	s, db, err := read(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	in := &installation{installed: p, system: s, db: db}
	examine := in.examine
	if len(p.Sources) > 0 {
		examine = in.examineFile
	}
	for _, wanted := range p.wanted() {
		wanted.name = s.canonical(wanted.name)
		if err := examine(ctx, wanted); err != nil {
			return states.Plan{}, err
		}
	}
	if len(in.targets) == 0 {
		return in.planHoldsAlone(ctx)
	}
	return in.plan(ctx)
}

// React looks again, for a listener.
func (p *installed) React(ctx context.Context, env *states.Env) (states.Plan, error) {
	return p.Plan(ctx, env)
}

func (in *installation) examine(ctx context.Context, wanted spec) error {
	current := in.db.installed[wanted.name]
	if wanted.detail == newest {
		return in.examineNewest(ctx, wanted.name, current)
	}
	conditions, _ := wanted.conditions() // Validate has seen them
	if in.AllowUpdates {
		conditions = conditions.orNewer()
	}
	right := in.meets(current, conditions, in.IgnoreEpoch)
	if !right && conditions == nil {
		var err error
		if right, err = in.provided(ctx, in.db, wanted.name, &in.options); err != nil {
			return err
		}
	}
	in.note(wanted, right, target{name: wanted.name})
	return nil
}

func (in *installation) examineNewest(ctx context.Context, name string, current []string) error {
	if err := in.freshen(ctx, &in.options); err != nil {
		return unchecked(name, err)
	}
	version, err := in.newer(ctx, in.db, name, in.repositories)
	right := version == "" && current != nil
	if right {
		version = current[len(current)-1]
	} else if current != nil {
		in.upstream++
	}
	in.note(spec{name, version}, right, target{name: name})
	return err
}

func (in *installation) examineFile(ctx context.Context, wanted spec) error {
	file, err := source.Find(in.env, wanted.detail)
	if err != nil {
		return err
	}
	if !file.Moves() {
		id, err := file.ID(ctx)
		if in.content += id; err != nil {
			return err
		}
	}
	current, version := in.db.installed[wanted.name], ""
	if current != nil {
		if version, err = in.versionOf(ctx, file); err != nil {
			return fmt.Errorf("Unable to read the package %s: %w", file.URL, err)
		}
	}
	right := in.meets(current, conditions{{"=", version}}, in.IgnoreEpoch)
	if right && !in.Reinstall {
		file.Close()
	} else if current != nil && file.Moves() {
		in.upstream++
	}
	in.note(spec{name: wanted.name}, right, target{name: wanted.name, version: version, file: file})
	return nil
}

func (s system) versionOf(ctx context.Context, file *source.File) (string, error) {
	content, err := file.Open(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	return s.inspect(ctx, content)
}

func (in *installation) note(wanted spec, right bool, t target) {
	if t.again = right && in.Reinstall && in.db.installed[t.name] != nil; right && !t.again {
		in.kept = append(in.kept, wanted)
		return
	}
	in.due, in.targets = append(in.due, wanted), append(in.targets, t)
}

// planHoldsAlone plans for packages that are all installed as wanted.
func (in *installation) planHoldsAlone(ctx context.Context) (states.Plan, error) {
	plan := states.Plan{Comment: "All specified packages are already installed", Content: in.content}
	if slices.ContainsFunc(in.kept, func(s spec) bool { return s.detail != "" }) {
		plan.Comment += " and are at the desired version"
	}
	if in.Hold == nil {
		return plan, nil
	}
	holds, err := in.compareHolds(ctx, in.kept.names(), *in.Hold)
	if err != nil {
		return plan, err
	}
	comment := func(done bool) string {
		return strings.Join(append([]string{plan.Comment}, holds.comments(done)...), ".\n")
	}
	outcome := states.Outcome{Comment: comment(true), Changes: holds.changes()}
	if len(holds.due) > 0 {
		plan.Preview = comment(false)
		plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
			if err := holds.apply(ctx, w, in.invocation); err != nil {
				return states.Outcome{}, err
			}
			return outcome, nil
		}
	}
	plan.Comment = outcome.Comment
	return plan, nil
}

func (in *installation) plan(ctx context.Context) (states.Plan, error) {
	freed := in.UpdateHolds || in.Hold != nil && !*in.Hold
	if err := in.respectHolds(ctx, in.db, in.targets); err != nil && !freed {
		return states.Plan{}, err
	}
	// An earlier state may yet add or mend a repository, so a fault of the index fails only the real run.
	fault := in.freshen(ctx, &in.options)
	plan := states.Plan{Changes: value.NewDict(len(in.targets)), Content: in.content}
	var fresh, again []string
	for i, t := range in.targets {
		shown, err := in.choose(ctx, i)
		if fault = cmp.Or(fault, err); t.again {
			again = append(again, in.due[i].String())
		} else {
			fresh = append(fresh, t.name)
		}
		plan.Changes.Set(t.name, oldAndNew("", cmp.Or(shown, "installed")))
	}
	plan.Preview = strings.Join(slices.Concat(
		sentence("The following packages would be installed/updated: ", fresh),
		sentence("The following packages would be reinstalled: ", again)), "\n")
	if len(fresh) == 0 {
		plan.Motive = states.Always
	} else if len(fresh) == in.upstream {
		plan.Motive = states.Upstream
	}
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if fault != nil {
			return states.Outcome{}, problem(installing, fault.Error())
		}
		return in.apply(ctx, w)
	}
	return plan, nil
}

// sentence lists names after a lead, or is nothing if there are none.
func sentence(lead string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{lead + strings.Join(names, ", ")}
}

// choose sets a target's version to the newest that meets its conditions, and returns the one to preview.
func (in *installation) choose(ctx context.Context, i int) (string, error) {
	t, wanted := &in.targets[i], in.due[i]
	if t.again && t.file == nil {
		t.version = in.db.installed[t.name][len(in.db.installed[t.name])-1] // apt would otherwise take the newest
	}
	if t.file != nil || t.again {
		return "", nil
	}
	offered, err := in.offer(ctx, t.name, in.repositories)
	conditions, _ := wanted.conditions()
	if err != nil || conditions == nil {
		return offered.candidate, err
	}
	exact := len(conditions) == 1 && conditions[0].operator == "="
	at := slices.IndexFunc(offered.versions, func(v string) bool { return in.meets([]string{v}, conditions, in.IgnoreEpoch) })
	switch {
	case at >= 0 && exact:
		t.version = offered.versions[at]
		return t.version, nil
	case at >= 0:
		t.version = offered.versions[at]
	case exact:
		// The manager says best why it has no such version, and dnf may have one that a hold hides.
		t.version = conditions[0].version
	default:
		return "", fmt.Errorf("No version matching '%s' could be found (available: %s)", wanted, cmp.Or(strings.Join(offered.versions, ", "), "None"))
	}
	return "", nil
}
