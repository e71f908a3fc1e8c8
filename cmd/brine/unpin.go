package main

import (
	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/report"
)

func unpinCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "unpin",
		Short:   "Let this node follow its branch again",
		Example: "  brine unpin && brine run",
		Args:    cobra.NoArgs,
	}
	return addRecordSettings(command).runs(func(node *reconcile.Node, _ []string) error {
		switch commit, err := node.Unpin(); {
		case err != nil:
			return err
		case commit == "":
			say(command.OutOrStdout(), "The node was not pinned.")
		default:
			say(command.OutOrStdout(), "Unpinned from %s; the next run follows the branch.", report.Short(commit))
		}
		return nil
	})
}
