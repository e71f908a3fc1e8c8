package reconcile

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/states"
)

// Explanation says what manages a thing, or once did.
type Explanation struct {
	journal.Declaration
	// Commit is the one that declares the state. It is empty for an orphan.
	Commit     string          `json:"commit,omitempty"`
	Orphaned   bool            `json:"orphaned,omitempty"`
	LastChange *journal.Change `json:"last_change,omitempty"`
	// LastRun is the state's result, unless the last run found it correct.
	LastRun *report.State `json:"last_run,omitempty"`
}

// Why finds the states with that ID or name, or that manage a path, package or service of that name.
func (n *Node) Why(thing string) ([]Explanation, error) {
	ledger, ledgerErr := n.maskedLedger()
	position, positionErr := n.Folder.Position()
	status, statusErr := n.status()
	path, pathErr := filepath.Abs(thing)
	if err := cmp.Or(ledgerErr, positionErr, statusErr, pathErr); err != nil {
		return nil, err
	}
	names := []string{ledger.NameOf(thing), ledger.NameOf(path)}
	// An archive's files are known only by their folder.
	if own := (states.Resource{Kind: states.KindPath, Name: names[1]}); ledger.Orphans[own].Name == "" {
		names = append(names, ledger.File(path).Under)
	}
	thing = n.redact(thing)
	isThing := func(resource states.Resource) bool {
		return slices.Contains(names, resource.Name)
	}
	var found []Explanation
	for _, entry := range ledger.States {
		if entry.ID == thing || entry.Name == thing || slices.ContainsFunc(entry.Resources, isThing) {
			revision, _ := revisionOf(slices.Concat(position.Audited, position.InForce), entry.Env)
			found = append(found, Explanation{
				Declaration: entry.Declaration, Commit: revision.Commit, LastChange: entry.LastChange, LastRun: resultOf(status.Last, entry),
			})
		}
	}
	for _, orphan := range ledger.Orphans {
		if orphan.State.ID == thing || isThing(orphan.Resource) {
			found = append(found, Explanation{Declaration: orphan.State, Orphaned: true})
		}
	}
	slices.SortFunc(found, func(a, b Explanation) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(found), nil
}

func resultOf(run *report.Run, entry *journal.Entry) *report.State {
	if run == nil {
		return nil
	}
	for _, state := range run.States {
		if state.ID == entry.ID && state.Name == entry.Name && state.Function == entry.Function {
			return &state
		}
	}
	return nil
}
