// Package report is the record of a run and of where a node stands. Terminal
// output, logs, history and metrics are all made from it.
package report

import (
	"slices"
	"time"
)

// Cause is why a state changed, or would change.
type Cause string

// The causes of a change.
const (
	Drift    Cause = "drift"
	Update   Cause = "update"
	Reaction Cause = "reaction"
	Always   Cause = "always"
)

// Status is how a state ended.
type Status string

// The ends of a state.
const (
	StateOK      Status = "ok"
	StateChanged Status = "changed"
	StatePending Status = "pending"
	StateFailed  Status = "failed"
	StateSkipped Status = "skipped"
)

// Outcome is how a run ended.
type Outcome string

// The ends of a run.
const (
	Converged Outcome = "converged"
	Changed   Outcome = "changed"
	Pending   Outcome = "pending"
	Failed    Outcome = "failed"
)

// Stage is a part of the cycle that can fail.
type Stage string

// The stages, in order.
const (
	Fetch  Stage = "fetch"
	Verify Stage = "verify"
	Render Stage = "render"
	Apply  Stage = "apply"
)

// Every value of each label, so that a series exists before its first event.
var (
	Causes   = []Cause{Drift, Update, Reaction, Always}
	Statuses = []Status{StateOK, StateChanged, StatePending, StateFailed, StateSkipped}
	Outcomes = []Outcome{Converged, Changed, Pending, Failed}
	Stages   = []Stage{Fetch, Verify, Render, Apply}
)

// Revision is the commit of one environment.
type Revision struct {
	Environment string `json:"environment"`
	Branch      string `json:"branch"`
	Commit      string `json:"commit"`
}

// Short abbreviates a commit's hash.
func Short(commit string) string { return commit[:min(len(commit), 12)] }

// State is the result of one state in a run. Its text is already masked.
type State struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Function string `json:"function"`
	SLS      string `json:"sls"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Status   Status `json:"status"`
	Cause    Cause  `json:"cause,omitempty"`
	// Paused marks a state that a pause held back. Its drift raises no alert.
	Paused bool `json:"paused,omitempty"`
	// Owed marks a reaction that an earlier run left to make.
	Owed    bool   `json:"owed,omitempty"`
	Comment string `json:"comment,omitempty"`
	// Changes is for people to read: a diff, or a line for each attribute.
	Changes string `json:"changes,omitempty"`
	// Private marks Changes that must stay out of logs and history.
	Private bool `json:"-"`
}

// Drifted reports whether the state counts towards the drift metrics.
func (s State) Drifted() bool { return s.Cause == Drift && !s.Paused }

// Run is the record of one cycle.
type Run struct {
	Number   int       `json:"number"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`
	Audit    bool      `json:"audit,omitempty"`
	Outcome  Outcome   `json:"outcome"`
	// Fetched is the newest commit of each environment in use, and Applied the one enforced.
	Fetched []Revision `json:"fetched"`
	Applied []Revision `json:"applied"`
	// Audited is what an audit, or the run of a paused node, compared the machine with.
	Audited []Revision `json:"audited,omitempty"`
	// Notices say why the run did not simply apply the newest commit: a pin, a pause, a wait, a rollback.
	Notices []string `json:"notices,omitempty"`
	// Stopped says that a signal ended the run early.
	Stopped bool `json:"stopped,omitempty"`
	// Seconds holds the stages that ran, and Errors those that failed.
	Seconds map[Stage]float64 `json:"seconds"`
	Errors  map[Stage]string  `json:"errors,omitempty"`
	Counts  map[Status]int    `json:"counts"`
	// States leaves out those that were already right.
	States []State `json:"states"`
	// Omitted counts the States that the history had no room for.
	Omitted int `json:"omitted_states,omitempty"`
}

// Differs reports whether a pending state shows that the machine does not match the repository.
// One that acts on every run shows nothing, and a reaction no more than what sets it off.
func (r Run) Differs() bool {
	return slices.ContainsFunc(r.States, func(s State) bool {
		return s.Status == StatePending && (s.Owed || s.Cause != Always && s.Cause != Reaction)
	})
}

// Public returns a copy of the run without its private changes.
func (r Run) Public() Run {
	r.States = append([]State{}, r.States...)
	for i, state := range r.States {
		if state.Private && state.Changes != "" {
			r.States[i].Changes = "(not kept: others cannot read this file)"
		}
	}
	return r
}
