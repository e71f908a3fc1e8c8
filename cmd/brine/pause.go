package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
)

func pauseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pause --for DURATION --reason TEXT [--state GLOB]",
		Short: "Stop changing this node, or some of its states, for a while",
		Long: `Stop changing this node, or some of its states, for a while.

Runs go on auditing what is paused. The pause survives a reboot and ends by
itself. A run in progress finishes its current state and holds the rest.`,
		Example: `  brine pause --for 2h --reason "debugging the upstream timeouts"
  brine pause --for 30m --reason "trying a fix" --state '/etc/nginx/*'`,
		Args: cobra.NoArgs,
	}
	length := command.Flags().Duration("for", 0, "how long, such as 30m or 48h")
	reason := command.Flags().String("reason", "", "why, for whoever looks next")
	glob := command.Flags().String("state", "", "pause only the states whose ID, name or SLS matches this `glob`")
	return addRecordSettings(command).runs(func(node *reconcile.Node, _ []string) error {
		if *length <= 0 || strings.TrimSpace(*reason) == "" {
			return errors.New(`a pause needs a length and a reason, as in: brine pause --for 2h --reason "fixing the disk"`)
		}
		pause, covered, err := node.Pause(*glob, *reason, *length)
		if err != nil {
			return err
		}
		say(command.OutOrStdout(), "Now %s", pause)
		if covered == 0 && *glob == "" {
			say(command.ErrOrStderr(), "brine: warning: no run has used %s; if the node has another state folder, pause it with --state-dir", node.Folder)
		} else if covered == 0 {
			say(command.ErrOrStderr(), "brine: warning: no state of the last run has an ID, name or SLS that matches %s", *glob)
		}
		return nil
	})
}
