package host

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// maxSingleSyncs is the number of changed files past which syncing their filesystems is quicker.
const maxSingleSyncs = 32

// syncLater has path's entry in its folder, and if asked its content, made durable by the time that Close returns.
func (w *Writer) syncLater(path string, content bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed++; w.changed > maxSingleSyncs {
		w.unsynced = append(w.unsynced, filepath.Dir(path))
		return
	}
	w.background.Go(func() (err error) {
		if content {
			err = syncPath(path, unix.Fsync)
		}
		return errors.Join(err, syncPath(filepath.Dir(path)+"/.", unix.Fsync))
	})
}

// Close removes temporary folders, and makes the run's changes durable.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	errs := []error{w.background.Wait()}
	if w.scratch != "" {
		errs = append(errs, os.RemoveAll(w.scratch))
	}
	synced := map[uint64]bool{}
	for _, folder := range slices.Compact(w.unsynced) {
		if info, err := w.Stat(folder); err == nil && !synced[info.Device] {
			synced[info.Device] = true
			errs = append(errs, syncPath(folder+"/.", unix.Syncfs))
		}
	}
	w.scratch, w.unsynced = "", nil
	return errors.Join(errs...)
}

func syncPath(path string, sync func(fd int) error) error {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // a symlink, or gone since: its folder's sync covers it
	}
	defer closeFD(fd)
	if err := sync(fd); !errors.Is(err, unix.EINVAL) {
		return pathError("sync", path, err)
	}
	return nil
}
