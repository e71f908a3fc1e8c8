package host

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Mkdir makes one folder.
func (w *Writer) Mkdir(path string, attrs Attrs) error {
	defer w.Forget()
	return w.inParent("mkdir", path, func(dir int, name string) error {
		perm := uint32(0o777)
		if attrs.Mode != nil {
			perm = 0o700
		}
		if err := unix.Mkdirat(dir, name, perm); err != nil {
			return err
		}
		return w.setAttrsAt(dir, name, path, attrs)
	})
}

// MkdirAll makes path and its missing parents, and gives each new folder attrs.
func (w *Writer) MkdirAll(path string, attrs Attrs) error {
	path = filepath.Clean(path)
	if info, _ := w.Stat(path); info.IsDir() {
		return nil
	}
	if err := w.MkdirAll(filepath.Dir(path), attrs); err != nil {
		return err
	}
	return w.Mkdir(path, attrs)
}

// SetAttrs changes path itself. A symlink takes the owner, as far as ReadlinkFor
// allows, and ignores the mode; to change what it leads to, Resolve it first.
func (w *Writer) SetAttrs(path string, attrs Attrs) error {
	defer w.Forget()
	return w.inParent("set owner and mode of", path, func(dir int, name string) error {
		return w.setAttrsAt(dir, name, path, attrs)
	})
}

func (w *Writer) setAttrsAt(dir int, name, path string, attrs Attrs) error {
	if attrs == (Attrs{}) {
		return nil
	}
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	info, err := fstat(fd)
	if err != nil {
		return err
	}
	if info.IsLink() && !w.trusts(info.UID) {
		target, readErr := targetOf(fd)
		folder, err := w.Resolve(filepath.Dir(path))
		if err = cmp.Or(readErr, err); err != nil {
			return err
		}
		attrs = w.grantable(folder, info, target, attrs)
	}
	if uid, gid := attrs.owner(); uid >= 0 && uid != info.UID || gid >= 0 && gid != info.GID {
		if err := unix.Fchownat(fd, "", uid, gid, unix.AT_EMPTY_PATH); err != nil {
			return err
		}
	}
	if attrs.Mode == nil || info.IsLink() {
		return nil
	}
	// chmod cannot be told not to follow links, so it goes through the descriptor.
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), uint32(*attrs.Mode))
}

// SetTimes sets the access and modification times of path itself.
func (w *Writer) SetTimes(path string, accessed, modified time.Time) error {
	defer w.Forget()
	times := []unix.Timespec{unix.NsecToTimespec(accessed.UnixNano()), unix.NsecToTimespec(modified.UnixNano())}
	return w.inParent("set times of", path, func(dir int, name string) error {
		return unix.UtimesNanoAt(dir, name, times, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// Rename moves from to to, within one filesystem. Across two, the error is syscall.EXDEV.
func (w *Writer) Rename(from, to string) error {
	defer w.Forget()
	return w.inParent("rename", from, func(fromDir int, fromName string) error {
		return w.inParent("rename to", to, func(toDir int, toName string) error {
			if err := w.announceLossAt(toDir, toName, to); err != nil {
				return err
			}
			defer w.syncLater(to, true)
			return unix.Renameat(fromDir, fromName, toDir, toName)
		})
	})
}

// Remove deletes a file, a symlink or an empty folder.
func (w *Writer) Remove(path string) error { return w.remove(path, false) }

// RemoveAll deletes path and all below it, following no link. A path that is absent is no error.
func (w *Writer) RemoveAll(path string) error {
	if err := w.remove(path, true); !IsAbsent(err) {
		return err
	}
	return nil
}

func (w *Writer) remove(path string, recursive bool) error {
	defer w.Forget()
	return w.inParent("remove", path, func(dir int, name string) error {
		if name == "." || name == ".." {
			return unix.EINVAL
		}
		defer w.syncLater(path, false)
		return w.removeAt(dir, name, path, recursive)
	})
}

func (w *Writer) removeAt(dir int, name, path string, recursive bool) error {
	if err := w.announceLossAt(dir, name, path); err != nil {
		return err
	}
	if err := unix.Unlinkat(dir, name, 0); !errors.Is(err, unix.EISDIR) {
		return pathError("remove", path, err)
	}
	if recursive {
		if err := w.emptyAt(dir, name, path); err != nil {
			return err
		}
	}
	return pathError("remove", path, unix.Unlinkat(dir, name, unix.AT_REMOVEDIR))
}

func (w *Writer) emptyAt(parent int, name, path string) error {
	dir, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return pathError("remove", path, err)
	}
	folder := os.NewFile(uintptr(dir), path)
	defer folder.Close()
	children, err := folder.Readdirnames(-1)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := w.removeAt(dir, child, filepath.Join(path, child), true); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (w *Writer) announceLossAt(dir int, name, path string) error {
	if w.observer == nil {
		return nil
	}
	old, _, err := openIfRegular(dir, name, path)
	if old == nil {
		return err
	}
	defer old.Close()
	return w.announceLoss(path, old)
}
