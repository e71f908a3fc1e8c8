package host

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// TempPrefix starts the name of every temporary file and folder.
const TempPrefix = ".brine-"

const accessACL = "system.posix_acl_access"

// WriteFile atomically gives the file that path leads to new content. The
// owner and mode that attrs leaves out, ACLs and extended attributes are kept.
// If reading content fails, nothing is written.
func (w *Writer) WriteFile(path string, content io.Reader, attrs Attrs) error {
	if info, _ := w.Lstat(path); info.IsLink() {
		resolved, err := w.Resolve(path)
		if err != nil {
			return err
		}
		path = resolved
	}
	return w.ReplaceFile(path, content, attrs)
}

// ReplaceFile is WriteFile, except that a symlink at path is itself replaced.
func (w *Writer) ReplaceFile(path string, content io.Reader, attrs Attrs) error {
	return w.replace("write", path, func(dir int, temp string, old *os.File) error {
		perm := uint32(0o600)
		if old == nil && attrs.Mode == nil {
			perm = 0o666 // the umask or a default ACL decides
		}
		fd, err := unix.Openat(dir, temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, perm)
		if err != nil {
			return err
		}
		file := os.NewFile(uintptr(fd), path)
		if _, err = io.Copy(file, content); err == nil {
			err = dress(fd, old, attrs)
		}
		if err == nil && old != nil {
			err = file.Sync()
		}
		return cmp.Or(err, file.Close())
	})
}

// Symlink atomically makes path a link to target, in place of any file or link there.
func (w *Writer) Symlink(target, path string, attrs Attrs) error {
	return w.replace("symlink", path, func(dir int, temp string, _ *os.File) error {
		if err := unix.Symlinkat(target, dir, temp); err != nil {
			return err
		}
		return w.setAttrsAt(dir, temp, path, attrs)
	})
}

// Hardlink atomically makes path another name of target.
func (w *Writer) Hardlink(target, path string) error {
	return w.inParent("link", target, func(targetDir int, targetName string) error {
		return w.replace("link", path, func(dir int, temp string, _ *os.File) error {
			return unix.Linkat(targetDir, targetName, dir, temp, 0)
		})
	})
}

// replace has build make a temporary entry beside path, and renames it over
// path. old is the regular file that is there, or nil.
func (w *Writer) replace(op, path string, build func(dir int, temp string, old *os.File) error) error {
	return w.inParent(op, path, func(dir int, name string) error {
		old, was, err := openIfRegular(dir, name, path)
		if err != nil {
			return err
		}
		if old == nil {
			defer w.Forget()
		} else {
			defer w.forgetFile(path, was)
			// The last close of a replaced file frees its blocks, which can wait on the disk.
			defer w.background.Go(old.Close)
		}
		temp := TempPrefix + rand.Text()
		if err := w.announceTemporary(filepath.Join(filepath.Dir(path), temp)); err != nil {
			return err
		}
		if err = build(dir, temp, old); err == nil {
			err = w.announceLoss(path, old)
		}
		if err == nil {
			err = unix.Renameat(dir, temp, dir, name)
		}
		// A rename between two names of one file succeeds and leaves both.
		if err != nil || op == "link" {
			_ = unix.Unlinkat(dir, temp, 0)
		}
		if err == nil {
			w.syncLater(path, old == nil) // a replacement was synced before its rename
			w.announceWrite(path, !was.Exists())
		}
		return err
	})
}

// openIfRegular also describes whatever is there.
func openIfRegular(dir int, name, path string) (*os.File, Info, error) {
	info, _ := statAt(dir, name, unix.AT_SYMLINK_NOFOLLOW)
	if !info.IsRegular() {
		return nil, info, nil
	}
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, info, err
	}
	return os.NewFile(uintptr(fd), path), info, nil
}

// dress gives a new file attrs, over whatever old had.
func dress(fd int, old *os.File, attrs Attrs) error {
	if old != nil {
		info, err := fstat(int(old.Fd()))
		if err != nil {
			return err
		}
		attrs = attrs.Over(info)
	}
	// The owner comes first, since chown clears setuid bits and capabilities.
	if uid, gid := attrs.owner(); uid >= 0 || gid >= 0 {
		if err := unix.Fchown(fd, uid, gid); err != nil {
			return err
		}
	}
	if old != nil {
		if err := copyXattrs(int(old.Fd()), fd); err != nil {
			return err
		}
	}
	if attrs.Mode == nil {
		return nil
	}
	return unix.Fchmod(fd, uint32(*attrs.Mode))
}

func copyXattrs(from, to int) error {
	_ = unix.Fremovexattr(to, accessACL) // the folder's default ACL, which the old file may not have had
	size, err := unix.Flistxattr(from, nil)
	if size <= 0 || errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	const kernelLimit = 64 << 10
	names, data := make([]byte, kernelLimit), make([]byte, kernelLimit)
	if size, err = unix.Flistxattr(from, names); err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(string(names[:size]), func(c rune) bool { return c == 0 }) {
		if name == "security.ima" || name == "security.evm" {
			continue // they vouch for the old content
		}
		if size, err = unix.Fgetxattr(from, name, data); err == nil {
			err = unix.Fsetxattr(to, name, data[:size], 0)
		}
		if err != nil && !errors.Is(err, unix.ENOTSUP) {
			return err
		}
	}
	return nil
}

// WriteKernelFile writes in place, for files in /proc and /sys that cannot be replaced.
func (w *Writer) WriteKernelFile(path, text string) error {
	defer w.Forget()
	fd, err := w.open(path, unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer closeFD(fd)
	_, err = unix.Write(fd, []byte(text))
	return pathError("write", path, err)
}

// TempDir makes a private folder that lasts until Close. Others can pass
// through its parent, so a script in it can be handed to another user.
func (w *Writer) TempDir() (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.scratch == "" {
		scratch := filepath.Join(os.TempDir(), TempPrefix+rand.Text())
		if err := w.announceTemporary(scratch); err != nil {
			return "", err
		}
		if err := w.Mkdir(scratch, Attrs{Mode: new(Mode(0o711))}); err != nil {
			return "", err
		}
		w.scratch = scratch
	}
	return os.MkdirTemp(w.scratch, "")
}

// Umask sets the mask of new files, until restore is called.
func (w *Writer) Umask(mask Mode) (restore func()) {
	previous := unix.Umask(int(mask))
	return func() { unix.Umask(previous) }
}

func (w *Writer) announceTemporary(path string) error {
	if w.observer == nil {
		return nil
	}
	w.observerMu.Lock()
	defer w.observerMu.Unlock()
	return w.observer.Temporary(path)
}

func (w *Writer) announceLoss(path string, old *os.File) error {
	if w.observer == nil || old == nil || strings.Contains(path, "/"+TempPrefix) {
		return nil
	}
	w.observerMu.Lock()
	defer w.observerMu.Unlock()
	return w.observer.Losing(path, old)
}

func (w *Writer) announceWrite(path string, created bool) {
	if w.observer != nil && !strings.Contains(path, "/"+TempPrefix) {
		w.observerMu.Lock()
		defer w.observerMu.Unlock()
		w.observer.Wrote(path, created)
	}
}
