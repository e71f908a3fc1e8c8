package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/report"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run",
		Short: "Fetch the repository and converge this machine, once",
		Long: `Fetch the repository, verify and render it, and converge this machine, once.

Exit codes: 0 fine; 1 a state failed; 2 bad usage or config; 3 the newest commit
could not be fetched, verified or rendered; 4 an audit found differences.`,
		Example: `  brine run
  brine run --repo https://git.example.com/ops/infra.git --env prod --audit`,
		Args: cobra.NoArgs,
	}
	now := command.Flags().Bool("now", false, "skip a rollout delay, or try a commit that was rolled back again")
	asJSON := addJSONFlag(command)
	return addNodeSettings(command).runs(func(node *reconcile.Node, _ []string) error {
		if err := node.Prepare(); err != nil {
			return err
		}
		out := command.OutOrStdout()
		run, err := runOnce(command.Context(), node, reconcile.Options{Command: "brine run", Now: *now}, out)
		if err != nil {
			return exitError{exitFault, err}
		}
		if node.Config.LogLevel != "" || node.Config.LogFormat != "" {
			node.LogRun(command.Context(), run)
		}
		if err := asJSON.print(out, run, func(p *printer) { p.run(run) }); err != nil {
			return exitError{exitFault, err}
		}
		return runExit(run)
	})
}

// untilHangup makes a lost terminal stop a run as SIGTERM does, except under nohup.
func untilHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// runOnce makes a cycle, showing its progress, and returns as much of the report as out may show.
func runOnce(ctx context.Context, node *reconcile.Node, options reconcile.Options, out io.Writer) (report.Run, error) {
	ctx, stop := untilHangup(ctx)
	defer stop()
	progress, erase := progressLine(os.Stderr)
	defer erase()
	options.Progress = progress
	run, err := node.Run(ctx, options)
	if !isTerminal(out) {
		run = run.Public() // under cron or a timer, the output is a log
	}
	return run, err
}

func runExit(run report.Run) error {
	switch {
	case run.Errors[report.Apply] != "" || run.Stopped:
		return exitError{code: exitFault}
	case len(run.Errors) > 0:
		return exitError{code: exitBadCommit}
	case run.Audit && run.Differs():
		return exitError{code: exitDifferences}
	}
	return nil
}

// progressLine shows on one line of a terminal how far a run is. Elsewhere show is nil.
func progressLine(terminal *os.File) (show func(done, total int, id string), erase func()) {
	width, _, err := term.GetSize(int(terminal.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		return nil, func() {}
	}
	const clearLine = "\r\x1b[K"
	var shown time.Time
	var shownDone int
	show = func(done, total int, id string) {
		// An unchanged count means that a state starts to act, which may take long.
		if done == shownDone || time.Since(shown) > 50*time.Millisecond {
			text := []rune(printable(oneLine(fmt.Sprintf("[%d/%d] %s", done, total, id))))
			_, _ = io.WriteString(terminal, clearLine+string(text[:min(len(text), max(width-1, 20))]))
			shown = time.Now()
		}
		shownDone = done
	}
	return show, func() { _, _ = io.WriteString(terminal, clearLine) }
}
