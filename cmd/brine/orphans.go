package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
)

func orphansCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "orphans [--prune]",
		Short: "List what the repository once managed and no longer names",
		Long: `List the files, packages and services that the repository once managed and no longer names.

--prune shows the list, asks, and removes only the files that brine created and
nobody has changed since. Remove anything else with a state, or by hand.`,
		Example: `  brine orphans
  brine orphans --prune`,
		Args: cobra.NoArgs,
	}
	prune := command.Flags().Bool("prune", false, "remove the files that brine created and nobody changed since")
	yes := command.Flags().BoolP("yes", "y", false, "prune without asking")
	forget := command.Flags().Bool("forget", false, "stop listing the present orphans, and leave them on the machine")
	command.MarkFlagsMutuallyExclusive("prune", "forget")
	asJSON := addJSONFlag(command)
	return addRecordSettings(command).runs(func(node *reconcile.Node, _ []string) error {
		orphans, err := node.Orphans()
		if err == nil {
			err = asJSON.print(command.OutOrStdout(), orphans, func(p *printer) { p.orphans(orphans) })
		}
		if err != nil || !*prune && !*forget {
			return err
		}
		out := command.OutOrStdout()
		if *asJSON {
			out = command.ErrOrStderr()
		}
		if *prune {
			return pruneOrphans(command, out, node, orphans, *yes)
		}
		if err := node.ForgetOrphans(command.Context()); err != nil {
			return exitError{exitFault, err}
		}
		say(out, "They are forgotten, and nothing was removed.")
		return nil
	})
}

func pruneOrphans(command *cobra.Command, out io.Writer, node *reconcile.Node, orphans []reconcile.Orphan, confirmed bool) error {
	orphans = slices.DeleteFunc(orphans, func(o reconcile.Orphan) bool { return o.Kept != "" })
	if len(orphans) == 0 {
		say(out, "There is nothing to prune.")
		return nil
	}
	if !confirmed {
		question := fmt.Sprintf(`Remove the %d marked "removes"?`, len(orphans))
		if agreed, _ := newDialogue(command.InOrStdin(), out).confirm(command.Context(), question); !agreed {
			return exitError{exitFault, errors.New("nothing was removed; answer y, or pass --yes")}
		}
	}
	removed, err := node.Prune(command.Context(), orphans)
	for _, orphan := range removed {
		say(out, "Removed %s", orphan.Name)
	}
	if err != nil {
		return exitError{exitFault, err}
	}
	return nil
}

func (p *printer) orphans(orphans []reconcile.Orphan) {
	if len(orphans) == 0 {
		p.line("There are no orphans.")
		return
	}
	rows := [][]string{{"KIND", "NAME", "WAS MANAGED BY", "PRUNE"}}
	for _, orphan := range orphans {
		fate := "removes"
		if orphan.Kept != "" {
			fate = "keeps: " + orphan.Kept
		}
		rows = append(rows, []string{string(orphan.Kind), orphan.Name, orphan.State.Function + " in " + orphan.State.File, fate})
	}
	p.table(rows)
}
