package reconcile

import (
	"context"
	"slices"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/reconcile/supervise"
)

// failuresToRollBack is how often one state must fail under a new commit. Once may be chance.
const failuresToRollBack = 2

// previous is what a rollback would return to.
func previous(position *journal.Position) []report.Revision {
	if position.Trial == nil {
		return nil
	}
	return position.Trial.Previous
}

// trialOf returns the trial that a commit faces on taking force, or nil.
func (c *cycle) trialOf(chosen *checkout) *journal.Trial {
	switch trial := c.position.Trial; {
	case !chosen.settings().Rollback || c.position.InForce == nil || c.pin != "":
		return nil
	case trial == nil:
		return &journal.Trial{Previous: c.position.InForce, Excused: c.supervisor.Failing()}
	case within(chosen.used, trial.Previous):
		return nil
	default: // the commit that it replaces never passed, so it is nothing to return to
		return &journal.Trial{Previous: trial.Previous, Excused: trial.Excused}
	}
}

// failsTrial counts a run's new failures against the commit on trial. A whole run with none ends the trial.
func (c *cycle) failsTrial(results supervise.Results) (fails bool) {
	trial := c.position.Trial
	if trial == nil || c.preview || c.pin != "" {
		return false
	}
	if trial.Failures == nil {
		trial.Failures = map[journal.Key]int{}
	}
	passed := results.Unreached == 0
	for key := range results.Failed {
		if _, excused := slices.BinarySearch(trial.Excused, key); !excused {
			trial.Failures[key]++
			passed, fails = false, fails || trial.Failures[key] >= failuresToRollBack
		}
	}
	if passed {
		c.position.Trial = nil
	}
	return fails
}

// rollBack puts the previous commit in force again, and converges to it.
func (c *cycle) rollBack(ctx context.Context) error {
	restored := c.compiled(ctx, c.position.Trial.Previous)
	if restored == nil {
		return nil
	}
	next := c.position
	next.InForce, next.RolledBack, next.Trial = next.Trial.Previous, next.InForce, nil
	if err := c.Folder.SavePosition(next); err != nil {
		return err
	}
	c.position = next
	c.notice("rolled back from %s to %s, since a state failed twice; `brine run --now` tries again",
		report.Short(newCommit(next.RolledBack, next.InForce)), report.Short(next.InForce[0].Commit))
	_, err := c.converge(ctx, restored)
	return err
}
