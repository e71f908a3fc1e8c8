package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/report"
)

func historyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "history [RUN]",
		Short: "List past runs, or show what one of them changed",
		Example: `  brine history
  brine history --eventful --limit 100
  brine history 42`,
		Args: cobra.MaximumNArgs(1),
	}
	limit := command.Flags().Uint("limit", 20, "list at most this many `runs`; 0 for all")
	eventful := command.Flags().Bool("eventful", false, "leave out the runs that found nothing to do")
	asJSON := addJSONFlag(command)
	return addRecordSettings(command).runs(func(node *reconcile.Node, arguments []string) error {
		if len(arguments) == 1 {
			run, err := findRun(node, arguments[0])
			if err != nil {
				return err
			}
			return asJSON.print(command.OutOrStdout(), run, func(p *printer) {
				p.coloured(faint, "Started %s", report.When(run.Started))
				p.run(run)
			})
		}
		runs, err := newestRuns(node, int(*limit), func(run report.Run) bool { return !*eventful || run.Outcome != report.Converged })
		if err != nil {
			return err
		}
		return asJSON.print(command.OutOrStdout(), runs, func(p *printer) { p.history(runs) })
	})
}

func newestRuns(node *reconcile.Node, limit int, wanted func(report.Run) bool) ([]report.Run, error) {
	runs := []report.Run{}
	for run, err := range node.Folder.History() {
		if err != nil {
			return nil, err
		}
		if !wanted(run) {
			continue
		}
		if runs = append(runs, run); len(runs) == limit {
			break
		}
	}
	return runs, nil
}

func findRun(node *reconcile.Node, text string) (report.Run, error) {
	number, err := strconv.Atoi(text)
	if err != nil {
		return report.Run{}, fmt.Errorf("%q is not a run's number; `brine history` lists them", text)
	}
	runs, err := newestRuns(node, 1, func(run report.Run) bool { return run.Number == number })
	if err != nil {
		return report.Run{}, err
	}
	if len(runs) == 0 {
		return report.Run{}, fmt.Errorf("run %d is not in the history; `brine history` lists those that are", number)
	}
	return runs[0], nil
}

func (p *printer) history(runs []report.Run) {
	if len(runs) == 0 {
		p.line("No runs are on record.")
		return
	}
	rows := [][]string{{"RUN", "STARTED", "OUTCOME", "COMMIT", "TOOK", "STATES", "WHY"}}
	for _, run := range runs {
		rows = append(rows, []string{
			strconv.Itoa(run.Number), report.When(run.Started), string(run.Outcome), run.Commit(), run.Took().String(), stateCounts(run), runReasons(run),
		})
	}
	p.table(rows)
}

// runReasons names the causes of a run's changes, and the stages that failed.
func runReasons(run report.Run) string {
	var reasons []string
	for _, cause := range report.Causes {
		if slices.ContainsFunc(run.States, func(s report.State) bool { return s.Cause == cause }) {
			reasons = append(reasons, string(cause))
		}
	}
	for _, stage := range report.Stages {
		if run.Errors[stage] != "" {
			reasons = append(reasons, string(stage)+" failed")
		}
	}
	return strings.Join(reasons, ", ")
}
