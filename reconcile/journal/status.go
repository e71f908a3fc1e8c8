package journal

import (
	"slices"

	"github.com/brine/brine/reconcile/report"
)

const (
	statusFile = "status.json"
	// recentRuns is how many runs a Status lists.
	recentRuns = 10
)

// Status is what the runs so far add up to.
type Status struct {
	ID          string `json:"id"`
	Environment string `json:"environment"`
	// Last lacks its states' changes, which the history has.
	Last    *report.Run   `json:"last_run"`
	Recent  []report.Run  `json:"recent_runs"`
	Totals  report.Totals `json:"totals"`
	Orphans int           `json:"orphans"`
}

// Status reads the sum of the runs so far.
func (f Folder) Status() (Status, error) { return loadVolatile[Status](f, statusFile) }

// SaveStatus replaces it, without waiting for the disk.
func (f Folder) SaveStatus(s Status) error { return save(f, statusFile, s, volatile) }

// With returns the status after one more run. It shares nothing that it changes with s.
func (s Status) With(run report.Run) Status {
	s.Totals = s.Totals.With(run)
	last := abridged(run)
	for i := range last.States {
		last.States[i].Changes = ""
	}
	run.States = nil
	s.Last, s.Recent = &last, slices.Concat([]report.Run{run}, s.Recent[:min(len(s.Recent), recentRuns-1)])
	return s
}
