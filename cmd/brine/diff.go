package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/reconcile/review"
)

func diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff FROM [TO]",
		Short: "Show what every node would change if a branch moved from one revision to another",
		Long: `Render two revisions for every node in nodes/, and show the states that are added, removed and
changed, the diffs of files, and the restarts that follow. "." is the working tree, and so is an
absent TO. It runs nothing from the repository, and needs neither root nor keys.`,
		Example: `  brine diff HEAD
  brine diff origin/prod origin/dev --env prod --out markdown`,
		Args: cobra.RangeArgs(1, 2),
	}
	scope, format := addScopeFlags(command), addFormatFlag(command, "text", "json", "markdown")
	dir := command.Flags().String("dir", "", "the top `folder` of the clone (default: the one that you are in)")
	exitCode := command.Flags().Bool("exit-code", false, "exit 4 if any node would change")
	command.RunE = func(_ *cobra.Command, arguments []string) error {
		revisions := append(arguments, review.WorkTree)
		diff, err := inRepository(*dir, func(r *review.Repository) (*review.Diff, error) {
			return r.Diff(command.Context(), revisions[0], revisions[1], *scope)
		})
		if err != nil {
			return err
		}
		err = format.print(command, diff, func(p *printer) {
			if format.chosen == "markdown" {
				p.line("%s", diffMarkdown(diff))
			} else {
				p.diff(diff)
			}
		})
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(diff.Groups, func(g *review.Group) bool { return len(g.Faults) > 0 }):
			return exitError{code: exitBadCommit}
		case *exitCode && diff.Changed > 0:
			return exitError{code: exitDifferences}
		}
		return nil
	}
	return command
}

func (p *printer) diff(d *review.Diff) {
	for _, group := range d.Groups {
		p.coloured(cyan, "%s: %s", counted(len(group.Nodes), "node"), groupHeadline(group, oneLine))
		for _, line := range groupLines(group) {
			if c, marked := map[byte]colour{'+': green, '-': red, '!': red, '@': faint}[line[0]]; marked {
				p.coloured(c, "  %s", line)
			} else {
				p.line("  %s", line)
			}
		}
		p.line("")
	}
	p.line("%s", diffSummary(d))
}

func diffSummary(d *review.Diff) string {
	name := func(commit string) string { return cmp.Or(report.Short(commit), "the working tree") }
	summary := fmt.Sprintf("%d of %s affected, from %s to %s.", d.Changed, counted(d.Nodes, "node"), name(d.From), name(d.To))
	if d.ThisMachine {
		summary += " " + thisMachineNote
	}
	return summary
}

// groupHeadline reads like "/etc/nginx/nginx.conf changes, nginx restarts". quote gets the repository's text.
func groupHeadline(g *review.Group, quote func(string) string) string {
	if len(g.Faults) > 0 {
		return "the new revision does not render, so none of it is applied"
	}
	verbs := map[review.Kind]string{review.Added: "is added", review.Removed: "is removed", review.Changed: "changes"}
	var events []string
	for _, c := range g.Changes {
		name := c.Name
		if strings.ContainsAny(name, " \n") { // a command says less than its ID
			name = c.ID
		}
		events = append(events, quote(report.Clip(name, 80))+" "+cmp.Or(verbs[c.Kind], string(c.Kind)))
	}
	return cmp.Or(firstFew(events, 5), "no change was found, but not all could be compared")
}

// groupLines describes a group, in lines that are never empty.
func groupLines(g *review.Group) []string {
	lines := []string{"nodes: " + oneLine(firstFew(g.Nodes, 10))}
	for _, fault := range g.Faults {
		lines = append(lines, "! "+oneLine(fault))
	}
	for _, note := range g.Notes {
		lines = append(lines, "note: "+oneLine(note))
	}
	for _, c := range g.Changes {
		lines = append(lines, changeHeading(c))
		for _, detail := range c.Details {
			if len(detail.Nodes) < len(g.Nodes) {
				lines = append(lines, "@ on "+oneLine(firstFew(detail.Nodes, 3)))
			}
			lines = slices.AppendSeq(lines, strings.FieldsFuncSeq(detail.Text, func(c rune) bool { return c == '\n' }))
		}
		if len(c.Unlisted) > 0 {
			lines = append(lines, "@ and in other ways on "+oneLine(firstFew(c.Unlisted, 3))+"; --node shows one")
		}
	}
	return lines
}

func changeHeading(c *review.Change) string {
	heading := fmt.Sprintf("%s %s %s", c.Kind, c.Function, c.ID)
	if c.Name != c.ID {
		heading += ": " + report.Clip(c.Name, 400)
	}
	heading += fmt.Sprintf(" (%s:%d)", c.File, c.Line)
	if len(c.After) > 0 {
		heading += ", set off by " + firstFew(c.After, 3)
	}
	if c.Machine {
		heading += machineMark
	}
	return oneLine(heading)
}
