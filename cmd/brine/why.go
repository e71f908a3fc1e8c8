package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/report"
)

func whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "why PATH-OR-ID",
		Short: "Show which file, line and commit manage a path, package, service or state ID",
		Example: `  brine why /etc/nginx/nginx.conf
  brine why nginx --out json`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := addJSONFlag(command)
	return addRecordSettings(command).runs(func(node *reconcile.Node, arguments []string) error {
		found, err := node.Why(arguments[0])
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return exitError{exitFault, fmt.Errorf("no state of the last run manages %s, or has it as its ID or name", arguments[0])}
		}
		return asJSON.print(command.OutOrStdout(), found, func(p *printer) {
			for i, explanation := range found {
				if i > 0 {
					p.line("")
				}
				p.table(explanationRows(explanation))
			}
		})
	})
}

func explanationRows(e reconcile.Explanation) [][]string {
	rows := [][]string{
		{"state", e.Function + " " + e.ID},
		{"name", e.Name},
		{"declared in", fmt.Sprintf("%s:%d (SLS %s, environment %s)", e.File, e.Line, e.SLS, e.Env)},
	}
	if e.Target != "" {
		rows = append(rows, []string{"top-file target", e.Target})
	}
	if e.Orphaned {
		return append(rows, []string{"orphaned", "the repository no longer names it; see `brine orphans`"})
	}
	change := "none by brine"
	if c := e.LastChange; c != nil {
		change = fmt.Sprintf("%s, in run %d at commit %s, %s", c.Cause, c.Run, report.Short(c.Commit), timeAgo(c.Time))
	}
	rows = append(rows, []string{"commit", report.Short(e.Commit)}, []string{"last change", change})
	if state := e.LastRun; state != nil {
		rows = append(rows, []string{"last run", fmt.Sprintf("%s: %s", state.Status, state.Comment)})
	}
	return rows
}
