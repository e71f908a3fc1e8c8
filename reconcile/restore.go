package reconcile

import (
	"context"
	"errors"
	"io"
	"path/filepath"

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

// Restore puts a backup back, with its owner and mode. If brine did not write
// what is there now, that is copied in its turn.
func (n *Node) Restore(ctx context.Context, backup journal.Backup) error {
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
	err = backup.Read(func(content io.Reader) error {
		if err := machine.MkdirAll(filepath.Dir(backup.Path), host.Attrs{}); err != nil {
			return err
		}
		return machine.ReplaceFile(backup.Path, content, host.Attrs{UID: &backup.UID, GID: &backup.GID, Mode: &backup.Mode})
	})
	return errors.Join(err, machine.Close(), supervisor.Close())
}
