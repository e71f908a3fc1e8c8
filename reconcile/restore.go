package reconcile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/supervise"
	"github.com/brine/brine/states/host"
)

// Backups lists the copies kept of a path, newest first.
func (n *Node) Backups(path string) ([]journal.Backup, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	backups, err := n.Folder.Backups(path)
	// A state that manages a symlink's path writes the file that it leads to.
	if target, linkErr := filepath.EvalSymlinks(path); backups == nil && err == nil && linkErr == nil {
		return n.Folder.Backups(target)
	}
	return backups, err
}

// Deleted returns the newest copy of each file that is missing from a folder.
func (n *Node) Deleted(folder string) ([]journal.Backup, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	backups, err := n.Folder.BackupsBelow(folder)
	slices.SortStableFunc(backups, func(a, b journal.Backup) int { return cmp.Compare(a.Path, b.Path) })
	backups = slices.CompactFunc(backups, func(a, b journal.Backup) bool { return a.Path == b.Path })
	return slices.DeleteFunc(backups, func(b journal.Backup) bool {
		_, err := os.Lstat(b.Path)
		return err == nil
	}), err
}

// Restore puts backups back, with their owners and modes. If brine did not write
// what is there now, that is copied in its turn.
func (n *Node) Restore(ctx context.Context, backups ...journal.Backup) error {
	unlock, err := n.Lock(ctx, "brine restore")
	if err != nil {
		return err
	}
	defer unlock()
	if err := n.RecallSecrets(); err != nil {
		return err
	}
	supervisor, err := supervise.Open(supervise.Run{Folder: n.Folder, Log: n.Log, Secrets: n.Secrets})
	if err != nil {
		return err
	}
	machine := supervisor.ForOperator()
	for _, backup := range backups {
		err = errors.Join(err, putBack(machine, backup))
	}
	return errors.Join(err, machine.Close(), supervisor.Close())
}

func putBack(machine *host.Writer, backup journal.Backup) error {
	folders := slices.Collect(journal.Ancestors(backup.Path))
	for i, access := range slices.Backward(backup.Folders[:min(len(backup.Folders), len(folders))]) {
		if err := machine.MkdirAll(folders[i], access.Attrs()); err != nil {
			return err
		}
	}
	return backup.Read(func(content io.Reader) error { return machine.ReplaceFile(backup.Path, content, backup.Attrs()) })
}
