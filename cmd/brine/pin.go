package main

import (
	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/report"
)

func pinCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pin COMMIT",
		Short: "Keep healing this node to one commit, whatever is pushed",
		Long: `Keep healing this node to one commit, whatever is pushed, from the next run on.

COMMIT is a hash, which may be abbreviated. With verify set, it must be signed.`,
		Example: "  brine pin 3f9c2ab && brine run",
		Args:    cobra.ExactArgs(1),
	}
	return addRecordSettings(command).runs(func(node *reconcile.Node, arguments []string) error {
		commit, err := node.Pin(command.Context(), arguments[0])
		if err == nil {
			say(command.OutOrStdout(), "Pinned to %s from the next run on; `brine run` makes one now.", report.Short(commit))
		}
		return err
	})
}
