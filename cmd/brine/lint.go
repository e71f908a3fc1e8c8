package main

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile/review"
)

func lintCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lint [DIR]",
		Short: "Find the faults in a working tree, for every node",
		Long: `Render a working tree for every node in nodes/, or else with this machine's grains, and report
every fault at once. It runs nothing from the tree, and needs neither root nor keys.
For an existing Salt tree it lists what brine does not support.`,
		Example: `  brine lint
  brine lint /srv --node web1
  brine lint --env prod --out github`,
		Args: cobra.MaximumNArgs(1),
	}
	scope, format := addScopeFlags(command), addFormatFlag(command, "text", "json", "github")
	command.RunE = func(_ *cobra.Command, arguments []string) error {
		dir := cmp.Or(arguments...)
		found, err := inRepository(dir, func(r *review.Repository) (*review.Report, error) { return r.Lint(command.Context(), *scope) })
		if err != nil {
			return err
		}
		err = format.print(command, found, func(p *printer) {
			for _, finding := range found.Findings {
				if format.chosen == "github" {
					p.annotation(finding, dir, found.Nodes)
				} else {
					p.finding(finding, found.Nodes)
				}
			}
			p.lintSummary(found)
		})
		if err == nil && found.Faults > 0 {
			return exitError{code: exitFault}
		}
		return err
	}
	return command
}

func (p *printer) finding(f review.Finding, nodes int) {
	place := oneLine(cmp.Or(f.Place().String(), "repository"))
	if f.Severity == review.Warning {
		p.coloured(yellow, "%s: warning: %s", place, findingText(f, nodes))
	} else {
		p.coloured(red, "%s: %s", place, findingText(f, nodes))
	}
}

// findingText is the message, and which of several nodes have it.
func findingText(f review.Finding, nodes int) string {
	text := f.Message
	if f.Machine {
		text += machineMark
	}
	switch {
	case nodes == 1 || len(f.Nodes) == 0:
		return text
	case len(f.Nodes) == nodes:
		return fmt.Sprintf("%s (all %d nodes)", text, nodes)
	}
	return text + " (" + oneLine(firstFew(f.Nodes, 3)) + ")"
}

// annotation prints a workflow command of GitHub Actions, which the repository's text cannot end or add to.
func (p *printer) annotation(f review.Finding, dir string, nodes int) {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	level, place := "error", ""
	if f.Severity == review.Warning {
		level = "warning"
	}
	if file := f.File; file != "" {
		if filepath.IsLocal(dir) {
			file = path.Join(dir, file)
		}
		place = fmt.Sprintf("file=%s,line=%d,", property.Replace(file), max(f.Line, 1))
	}
	p.line("::%s %stitle=brine lint::%s", level, place, message.Replace(findingText(f, nodes)))
}

func (p *printer) lintSummary(found *review.Report) {
	if found.ThisMachine {
		p.coloured(faint, thisMachineNote)
	}
	p.line("%s, %s for %s", counted(found.Faults, "fault"), counted(found.Warnings, "warning"), counted(found.Nodes, "node"))
}
