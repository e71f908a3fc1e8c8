package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/report"
)

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show where this node stands, whether or not the daemon is up",
		Example: `  brine status
  brine status --out json`,
		Args: cobra.NoArgs,
	}
	asJSON := addJSONFlag(command)
	return addRecordSettings(command).runs(func(node *reconcile.Node, _ []string) error {
		standing, err := node.Report()
		if err != nil {
			return err
		}
		return asJSON.print(command.OutOrStdout(), standing, func(p *printer) { p.status(standing) })
	})
}

func (p *printer) status(node report.Node) {
	p.table(statusRows(node))
	last := node.Last
	if last == nil || len(last.States)+len(last.Errors) == 0 {
		return
	}
	p.line("")
	for _, state := range last.States {
		p.state(state)
	}
	p.faults(*last)
	p.coloured(faint, "`brine history %d` shows the changes.", last.Number)
}

func statusRows(node report.Node) [][]string {
	var rows [][]string
	add := func(shown bool, name, format string, values ...any) {
		if shown {
			rows = append(rows, []string{name, fmt.Sprintf(format, values...)})
		}
	}
	add(true, "node", "%s", node.ID)
	add(true, "environment", "%s", node.Environment)
	add(node.Audit, "mode", "audit: nothing is changed")
	add(node.Last == nil, "last run", "none yet; `brine run` makes one")
	if last := node.Last; last != nil {
		for _, applied := range last.Applied {
			add(true, "commit", "%s on %s", report.Short(applied.Commit), applied.Branch)
		}
		for _, fetched := range last.Fetched {
			add(!slices.Contains(last.Applied, fetched), "newest", "%s on %s, not in force", report.Short(fetched.Commit), fetched.Branch)
		}
		add(true, "last run", "%d %s, %s: %s", last.Number, last.Outcome, timeAgo(last.Finished), stateCounts(*last))
	}
	add(!node.Totals.LastDrift.IsZero(), "last drift", "%s", timeAgo(node.Totals.LastDrift))
	add(node.DaemonPID == 0, "daemon", "not running")
	add(node.DaemonPID != 0, "daemon", "pid %d, next run at %s", node.DaemonPID, report.When(node.NextRun))
	for _, pause := range node.Pauses {
		add(true, "paused", "%s", pause)
	}
	add(node.Pin != "", "pinned", "%s; `brine unpin` follows the branch again", report.Short(node.Pin))
	add(node.Waiting != nil, "waiting", "%s", node.Waiting)
	add(node.RolledBack != "", "rolled back", "%s; `brine run --now` tries it again", report.Short(node.RolledBack))
	add(node.Orphans > 0, "orphans", "%d; `brine orphans` lists them", node.Orphans)
	return rows
}

func timeAgo(t time.Time) string {
	return fmt.Sprintf("%s (%s ago)", report.When(t), time.Since(t).Round(time.Second))
}
