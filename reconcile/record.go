package reconcile

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
)

func (n *Node) lastRunNumber(status journal.Status) int {
	if status.Last != nil {
		return status.Last.Number
	}
	for run, err := range n.Folder.History() {
		if err == nil {
			return run.Number
		}
	}
	return 0
}

// conclude completes the report.
func (c *cycle) conclude() {
	run := &c.run
	if c.git != nil {
		run.Fetched = c.git.fetched
		maps.Copy(run.Seconds, c.git.seconds)
		for stage, err := range c.git.faults {
			c.fail(stage, err)
		}
	}
	if run.Applied = c.position.InForce; run.Applied == nil {
		run.Applied = run.Audited
	}
	if failed := run.Counts[report.StateFailed]; failed > 0 {
		c.fail(report.Apply, fmt.Errorf("%d of %d states failed", failed, run.Total()))
	}
	switch {
	case len(run.Errors) > 0:
		run.Outcome = report.Failed
	case run.Counts[report.StateChanged] > 0:
		run.Outcome = report.Changed
	case run.Differs() || run.Stopped:
		run.Outcome = report.Pending
	default:
		run.Outcome = report.Converged
	}
	run.Finished = time.Now().UTC()
}

// record ends the cycle: the history, the status and the textfile all come from its report.
func (c *cycle) record(before journal.Status) {
	c.conclude()
	status := before.With(c.run)
	status.ID, status.Environment = c.ID, c.home()
	if c.supervisor != nil {
		status.Orphans = c.supervisor.Orphans()
	}
	var trimErr error
	if before.Last == nil || before.Last.Started.YearDay() != c.run.Started.YearDay() {
		trimErr = c.Folder.TrimBackups()
	}
	if err := errors.Join(trimErr, c.Folder.AppendHistory(c.run), c.saveStatus(status), c.writeTextfile()); err != nil {
		c.Log.Error("cannot record the run", "error", err)
	}
}

func (n *Node) saveStatus(status journal.Status) error {
	err := n.Folder.SaveStatus(status)
	if n.unsaved.Store(nil); err != nil {
		n.unsaved.Store(&status)
	}
	return err
}

func (n *Node) writeTextfile() error {
	if n.Config.Textfile == "" || n.Export == nil {
		return nil
	}
	standing, err := n.Report()
	return errors.Join(err, n.Export(n.Config.Textfile, &standing))
}

// LogRun writes a line for each change and failure of a run, and one for the run.
func (n *Node) LogRun(ctx context.Context, run report.Run) {
	log := n.Log.With("run", run.Number)
	waiting := 0
	for _, state := range run.Public().States {
		if state.Status == report.StatePending && !state.Drifted() {
			if waiting++; waiting > maxPendingLogged {
				continue
			}
		}
		level := slog.LevelInfo
		if state.Status == report.StateFailed {
			level = slog.LevelError
		} else if state.Drifted() {
			level = slog.LevelWarn
		}
		log.LogAttrs(ctx, level, "state "+string(state.Status), given(
			slog.String("id", state.ID), slog.String("function", state.Function), slog.String("name", state.Name),
			slog.String("cause", string(state.Cause)), slog.String("at", state.Place()),
			slog.String("comment", report.Clip(state.Comment, maxLogText)), slog.String("changes", report.Clip(state.Changes, maxLogText)),
		)...)
	}
	level := slog.LevelInfo
	for _, stage := range report.Stages {
		if text := run.Errors[stage]; text != "" {
			level = slog.LevelError
			log.Error("stage failed", "stage", stage, "error", report.Clip(text, maxLogText))
		}
	}
	attrs := []slog.Attr{slog.String("commit", run.Commit()), slog.Duration("took", run.Took())}
	for _, status := range report.Statuses {
		attrs = append(attrs, slog.Int(string(status), run.Counts[status]))
	}
	attrs = append(attrs, slog.String("notices", strings.Join(run.Notices, "; ")))
	log.LogAttrs(ctx, level, "run "+string(run.Outcome), given(attrs...)...)
}

// maxPendingLogged keeps an audit, which finds the same on every run, from flooding the log. The run's line counts them all.
const maxPendingLogged = 100

// maxLogText keeps a line within what journald takes. The history has more.
const maxLogText = 4 << 10

// given leaves out the attributes that are empty.
func given(attrs ...slog.Attr) []slog.Attr {
	return slices.DeleteFunc(attrs, func(attr slog.Attr) bool { return attr.Value.String() == "" })
}
