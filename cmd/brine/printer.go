package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/brine/brine/reconcile/report"
)

// printer writes a node's reports for people. All that it prints is made printable.
type printer struct {
	out *bufio.Writer
	painter
}

func printText(out io.Writer, write func(*printer)) error {
	p := &printer{bufio.NewWriter(out), painterFor(out)}
	write(p)
	return p.out.Flush()
}

// say prints one line.
func say(out io.Writer, format string, values ...any) {
	fmt.Fprintln(out, printable(fmt.Sprintf(format, values...)))
}

func (p *printer) line(format string, values ...any) { say(p.out, format, values...) }

func (p *printer) coloured(c colour, format string, values ...any) {
	fmt.Fprintln(p.out, p.paint(c, fmt.Sprintf(format, values...)))
}

// table aligns rows, each cell on one line.
func (p *printer) table(rows [][]string) {
	aligned := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
		}
		say(aligned, "%s", strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = aligned.Flush()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// state prints a result: a headline, and under it the comment and the changes.
func (p *printer) state(s report.State) {
	colours := map[report.Status]colour{report.StateChanged: cyan, report.StatePending: yellow, report.StateFailed: red}
	label := string(s.Status)
	if s.Paused {
		label = "paused"
	}
	what := s.Function + " " + s.ID
	if s.Name != s.ID {
		what += ": " + report.Clip(s.Name, 120)
	}
	if s.Owed {
		what += " (" + string(s.Cause) + ", owed from an earlier run)"
	} else if s.Cause != "" {
		what += " (" + string(s.Cause) + ")"
	}
	fmt.Fprintf(p.out, "%s %s  %s\n", p.paint(cmp.Or(colours[s.Status], faint), fmt.Sprintf("%-7s", label)), printable(oneLine(what)), p.paint(faint, oneLine(s.Place())))
	const indent = "        "
	for line := range strings.Lines(strings.TrimSpace(s.Comment)) {
		p.line("%s%s", indent, strings.TrimRight(line, "\r\n"))
	}
	for line := range strings.Lines(s.Changes) {
		p.coloured(cmp.Or(map[byte]colour{'+': green, '-': red}[line[0]], faint), "%s%s", indent, strings.TrimRight(line, "\r\n"))
	}
}

// faults prints why stages failed.
func (p *printer) faults(run report.Run) {
	for _, stage := range report.Stages {
		if text := run.Errors[stage]; text != "" {
			p.coloured(red, "%s failed: %s", stage, text)
		}
	}
}

// run prints what changed or failed, and a summary.
func (p *printer) run(run report.Run) {
	for _, state := range run.States {
		p.state(state)
	}
	if run.Omitted > 0 {
		p.coloured(faint, "and %d more, which the history does not keep", run.Omitted)
	}
	p.faults(run)
	if run.Outcome == report.Converged && run.Counts[report.StatePending] > 0 {
		p.coloured(faint, "note: what acts on every run is pending, but is no difference")
	}
	for _, notice := range run.Notices {
		p.coloured(yellow, "note: %s", notice)
	}
	kind, at := "Run", ""
	if run.Audit {
		kind = "Audit"
	}
	if commit := run.Commit(); commit != "" {
		at = " at " + commit
	}
	if run.Stopped {
		at += ", stopped by a signal"
	}
	colours := map[report.Outcome]colour{report.Converged: green, report.Changed: cyan, report.Pending: yellow, report.Failed: red}
	p.coloured(colours[run.Outcome], "%s %d %s%s: %s in %s", kind, run.Number, run.Outcome, at, stateCounts(run), run.Took())
}

// stateCounts reads like "8 ok, 2 changed".
func stateCounts(run report.Run) string {
	var parts []string
	for _, status := range report.Statuses {
		if count := run.Counts[status]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, status))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no states")
}
