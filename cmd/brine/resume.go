package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
)

func resumeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "resume [--state GLOB]",
		Short: "End every pause, or one of them",
		Example: `  brine resume
  brine resume --state '/etc/nginx/*'`,
		Args: cobra.NoArgs,
	}
	glob := command.Flags().String("state", "", "end only the pause that was given this `glob`")
	return addRecordSettings(command).runs(func(node *reconcile.Node, _ []string) error {
		ended, err := node.Resume(*glob)
		if err != nil {
			return err
		}
		if len(ended) == 0 {
			say(command.OutOrStdout(), "There is no such pause; `brine status` lists any that stand.")
		}
		for _, pause := range ended {
			say(command.OutOrStdout(), "Resumed %s, paused by %s: %s", cmp.Or(pause.States, "the node"), pause.By, pause.Reason)
		}
		return nil
	})
}
