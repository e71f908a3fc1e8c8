package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

func (in *installation) apply(ctx context.Context, w *host.Writer) (states.Outcome, error) {
	after, changes, err := in.installTargets(ctx, w, in.targets, &in.options)
	if err != nil {
		return states.Outcome{Changes: changes}, err
	}
	var done, failed, reinstalled []string
	for i, t := range in.targets {
		conditions, _ := in.due[i].conditions()
		switch {
		case t.again:
			changes.Set(t.name, oldAndNew(in.db.installed.text(t.name), after.installed.text(t.name)))
			reinstalled = append(reinstalled, "Package "+in.due[i].String()+" was reinstalled.")
		case t.file != nil && !changes.Has(t.name),
			!in.meets(after.installed[t.name], conditions, in.IgnoreEpoch) && (conditions != nil || !after.provided[t.name]):
			failed = append(failed, in.due[i].String())
		default:
			done = append(done, in.due[i].String())
		}
	}
	if len(in.Sources) > 0 {
		slices.Sort(done)
	}
	var holds holdChange
	if in.Hold != nil && len(failed) == 0 {
		if holds, err = in.applyHolds(ctx, w, changes); err != nil {
			return states.Outcome{Changes: changes}, err
		}
	}
	aboutHolds, changed := holds.comments(true), len(holds.due)
	comment := strings.Join(slices.Concat(
		sentence("The following packages failed to install/update: ", failed),
		installedSummary(done), aboutHolds[:changed], keptSummary(in.kept), aboutHolds[changed:], reinstalled), "\n")
	if len(failed) > 0 {
		return states.Outcome{Changes: changes}, errors.New(comment)
	}
	return states.Outcome{Comment: comment, Changes: changes}, nil
}

// applyHolds holds or frees the packages, and adds that to their changes.
func (in *installation) applyHolds(ctx context.Context, w *host.Writer, changes *value.Dict) (holdChange, error) {
	holds, err := in.compareHolds(ctx, in.wanted().names(), *in.Hold)
	if err == nil {
		err = holds.apply(ctx, w, in.invocation)
	}
	if err != nil {
		return holds, err
	}
	for name, change := range holds.changes().All() {
		merged := kit.Child(changes, value.String(name))
		if merged.Len() == 0 {
			merged.Set("new", value.Str(""))
		}
		for side, version := range merged.All() {
			hold := value.String(change.(*value.Dict).GetKey(side))
			merged.SetKey(side, value.Str(strings.TrimSpace(value.String(version)+"\n"+hold)))
		}
	}
	return holds, nil
}

// Salt gives a count in place of a list past this many characters, or packages.
const summaryLimit = 20

func installedSummary(done []string) []string {
	switch {
	case len(strings.Join(done, ", ")) < summaryLimit:
		return sentence("The following packages were installed/updated: ", done)
	case len(done) == 1:
		return []string{"1 targeted package was installed/updated."}
	}
	return []string{fmt.Sprintf("%d targeted packages were installed/updated.", len(done))}
}

func keptSummary(kept packages) []string {
	if len(kept) > summaryLimit {
		return []string{fmt.Sprintf("%d targeted packages were already installed", len(kept))}
	}
	names := make([]string, len(kept))
	for i, s := range kept {
		names[i] = s.String()
	}
	return sentence("The following packages were already installed: ", names)
}
