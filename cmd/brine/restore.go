package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
)

func restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore PATH",
		Short: "Bring back a file that brine overwrote or deleted, and had not written",
		Long: `Bring back a file that brine overwrote or deleted, and had not written: a hand
edit, or what was there before its first run. For a folder, bring back the files
that are missing from it.

The next run repairs the file again, so pause its state first.`,
		Example: `  brine pause --for 1h --reason "keeping the hotfix" --state /etc/nginx/nginx.conf
  brine restore /etc/nginx/nginx.conf
  brine restore /etc/nginx/nginx.conf --list`,
		Args: cobra.ExactArgs(1),
	}
	list := command.Flags().Bool("list", false, "list the copies, and restore none")
	number := command.Flags().Int("copy", 1, "which `copy` of the list to restore; 1 is the newest")
	asJSON := addJSONFlag(command)
	return addRecordSettings(command).runs(func(node *reconcile.Node, arguments []string) error {
		backups, err := node.Backups(arguments[0])
		switch {
		case err != nil:
			return err
		case len(backups) == 0:
			return restoreFolder(command, node, arguments[0], *list, asJSON)
		case *list:
			return asJSON.print(command.OutOrStdout(), backups, func(p *printer) { p.backups(backups) })
		case *number < 1 || *number > len(backups):
			return fmt.Errorf("--copy must be from 1 to %d; --list shows them", len(backups))
		}
		backup := backups[*number-1]
		if err := node.Restore(command.Context(), backup); err != nil {
			return exitError{exitFault, err}
		}
		return asJSON.print(command.OutOrStdout(), backup, func(p *printer) {
			p.line("Restored %s as it was at %s.", backup.Path, report.When(backup.Time))
			p.line("If a state manages it and is not paused, the next run changes it back.")
		})
	})
}

// restoreFolder brings back the files that are missing from a folder.
func restoreFolder(command *cobra.Command, node *reconcile.Node, folder string, list bool, asJSON *jsonFlag) error {
	deleted, err := node.Deleted(folder)
	if err == nil && len(deleted) == 0 {
		err = fmt.Errorf("there is no copy of %s, nor of a file missing from it; brine keeps one, for 30 days, only of content that it did not write", folder)
	}
	verb := "There is a copy of"
	if err == nil && !list {
		verb, err = "Restored", node.Restore(command.Context(), deleted...)
	}
	if err != nil {
		return exitError{exitFault, err}
	}
	return asJSON.print(command.OutOrStdout(), deleted, func(p *printer) {
		for _, backup := range deleted {
			p.line("%s %s as it was at %s.", verb, backup.Path, report.When(backup.Time))
		}
	})
}

func (p *printer) backups(backups []journal.Backup) {
	rows := [][]string{{"COPY", "TAKEN", "BY", "BYTES", "MODE", "OWNER"}}
	for i, b := range backups {
		by := "restore"
		if b.Run > 0 {
			by = fmt.Sprint("run ", b.Run)
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), report.When(b.Time), by, fmt.Sprint(b.Size), b.Mode.String(), fmt.Sprintf("%d:%d", b.UID, b.GID)})
	}
	p.table(rows)
}
