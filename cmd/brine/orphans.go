package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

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
		dialogue := command.OutOrStdout()
		if *asJSON {
			dialogue = command.ErrOrStderr()
		}
		if *prune {
			return pruneOrphans(command, dialogue, node, orphans, *yes)
		}
		if err := node.ForgetOrphans(command.Context()); err != nil {
			return exitError{exitFault, err}
		}
		say(dialogue, "They are forgotten, and nothing was removed.")
		return nil
	})
}

func pruneOrphans(command *cobra.Command, dialogue io.Writer, node *reconcile.Node, orphans []reconcile.Orphan, confirmed bool) error {
	orphans = slices.DeleteFunc(orphans, func(o reconcile.Orphan) bool { return o.Kept != "" })
	if len(orphans) == 0 {
		say(dialogue, "There is nothing to prune.")
		return nil
	}
	if !confirmed {
		fmt.Fprintf(dialogue, "Remove the %d marked \"removes\"? [y/N] ", len(orphans))
		if !answersYes(command.Context(), command.InOrStdin()) {
			return exitError{exitFault, errors.New("nothing was removed; answer y, or pass --yes")}
		}
	}
	removed, err := node.Prune(command.Context(), orphans)
	for _, orphan := range removed {
		say(dialogue, "Removed %s", orphan.Name)
	}
	if err != nil {
		return exitError{exitFault, err}
	}
	return nil
}

// answersYes reads a line. An interrupt is a no.
func answersYes(ctx context.Context, in io.Reader) bool {
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-ctx.Done():
		return false
	}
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
