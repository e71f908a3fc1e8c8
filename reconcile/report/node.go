package report

import "time"

// Node is where a node stands: what status, the status page and a scrape show.
type Node struct {
	ID          string `json:"id"`
	Version     string `json:"version"`
	Environment string `json:"environment"`
	Audit       bool   `json:"audit"`
	// Last is nil before the first run.
	Last *Run `json:"last_run"`
	// Recent lists the latest runs, newest first, without their states.
	Recent  []Run     `json:"recent_runs"`
	NextRun time.Time `json:"next_run,omitzero"`
	Totals  Totals    `json:"totals"`
	// DaemonPID is 0 when no daemon is running.
	DaemonPID int `json:"daemon_pid,omitempty"`
	// Pauses lists those that had not expired when the record was made.
	Pauses []Pause `json:"pauses,omitempty"`
	// Pin is the pinned commit, if there is one.
	Pin     string `json:"pin,omitempty"`
	Orphans int    `json:"orphaned_states"`
	// Waiting is set while a rollout delay holds a new commit back.
	Waiting *Wait `json:"waiting,omitempty"`
	// RolledBack is the commit that a rollback abandoned, while it is still the tip.
	RolledBack string `json:"rolled_back,omitempty"`
}

// Totals accumulate over every run, and survive a restart.
type Totals struct {
	Runs        map[Outcome]int     `json:"runs"`
	Changes     map[Cause]int       `json:"changes"`
	Durations   map[Stage]Histogram `json:"durations"`
	LastSuccess time.Time           `json:"last_success,omitzero"`
	LastFetch   time.Time           `json:"last_fetch,omitzero"`
	LastDrift   time.Time           `json:"last_drift,omitzero"`
}

// DurationBounds are the upper bounds of a Histogram's buckets, in seconds.
var DurationBounds = [...]float64{0.01, 0.1, 1, 10, 60, 600}

// Histogram counts durations. Each bucket includes the ones before it.
type Histogram struct {
	Count   uint64                      `json:"count"`
	Sum     float64                     `json:"sum"`
	Buckets [len(DurationBounds)]uint64 `json:"buckets"`
}

// Pause holds back changes to the whole node, or to the states that match a glob.
type Pause struct {
	States string    `json:"states,omitempty"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
}

// Wait is a commit that a rollout delay holds back.
type Wait struct {
	Commit string `json:"commit"`
	// Since is when the node first fell behind. Newer commits move Until only.
	Since        time.Time `json:"since"`
	Until        time.Time `json:"until"`
	DelaySeconds float64   `json:"delay_seconds"`
}
