package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/reconcile/report"
)

// How late a run may be, as in the alert BrineNoRecentRun.
const (
	lateAfterDue       = 15 * time.Minute
	lateWithNoSchedule = 2 * time.Hour
)

// Node is where one node stands in one of its environments.
type Node struct {
	ID          string `json:"node"`
	Environment string `json:"environment"`
	// Instance is the scraped address, which tells apart two nodes with one id.
	Instance string `json:"instance,omitempty"`
	// Commit is the one applied, if any.
	Commit string `json:"commit"`
	// Problems is empty if the node is healthy.
	Problems []string `json:"problems"`
	// Notes do not count against its health.
	Notes []string `json:"notes"`
}

// Ready reports whether the node is healthy at a commit, which may be abbreviated.
func (n Node) Ready(commit string) bool {
	return len(n.Problems) == 0 && n.Commit != "" && strings.HasPrefix(n.Commit, commit)
}

// Passes reports whether there are nodes, and all are ready at a commit.
func Passes(nodes []Node, commit string) bool {
	return len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n Node) bool { return !n.Ready(commit) })
}

// assemble lists nodes by environment and id.
func assemble(present, past []*target, inventory map[string]string) []Node {
	nodes := []Node{}
	up, listed := map[string]bool{}, map[[2]string]bool{}
	add := func(n Node) {
		nodes, listed[[2]string{n.ID, n.Environment}] = append(nodes, n), true
	}
	absent := func(id, environment, problem string) {
		if !listed[[2]string{id, environment}] {
			add(Node{ID: id, Environment: environment, Problems: []string{problem}, Notes: []string{}})
		}
	}
	for _, t := range present {
		t.each(func(id, environment string) {
			up[id] = true
			add(Node{id, environment, t.instance, t.applied[environment], t.problems(), t.notes()})
		})
	}
	for _, t := range past {
		t.each(func(id, environment string) {
			expected, known := inventory[id]
			if !up[id] && (len(inventory) == 0 || known && cmp.Or(expected, environment) == environment) {
				absent(id, environment, "down")
			}
		})
	}
	for id, environment := range inventory {
		switch {
		case !up[id]:
			absent(id, cmp.Or(environment, "base"), "not seen")
		case environment != "":
			absent(id, environment, "in another environment")
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(a.Environment, b.Environment), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Instance, b.Instance))
	})
	return nodes
}

func (t *target) each(f func(id, environment string)) {
	for _, id := range t.ids {
		for _, environment := range t.environments {
			f(id, environment)
		}
	}
}

// problems lists what keeps the node from showing that its commit works.
func (t *target) problems() []string {
	problems := []string{}
	for _, stage := range report.Stages {
		switch failed := t.values[string(report.StateFailed)]; {
		case stage == report.Apply && failed > 0:
			problems = append(problems, fmt.Sprintf("%.0f failed", failed))
		case t.values[string(stage)] != 0:
			problems = append(problems, string(stage)+" failing")
		}
	}
	for _, series := range []string{"rolled_back", "paused", "audit"} {
		if t.values[series] != 0 {
			problems = append(problems, strings.ReplaceAll(series, "_", " "))
		}
	}
	last, next := t.values["last_run_timestamp_seconds"], t.values["next_run_timestamp_seconds"]
	since := func(seconds float64) time.Duration { return t.now.Sub(time.Unix(int64(seconds), 0)) }
	switch {
	case last == 0:
		problems = append(problems, "no run yet")
	case next > 0 && since(next) > lateAfterDue, next == 0 && since(last) > lateWithNoSchedule:
		problems = append(problems, "no recent run")
	}
	return problems
}

func (t *target) notes() []string {
	notes := []string{}
	if t.values["rollout_waiting"] != 0 {
		notes = append(notes, "waiting")
	}
	if t.values["pinned"] != 0 {
		notes = append(notes, "pinned")
	}
	if drifted := t.values["drifted_states"]; drifted > 0 {
		notes = append(notes, fmt.Sprintf("%.0f drifted", drifted))
	}
	return notes
}
