package file

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

func copyFile(w *host.Writer, from, to string, attrs host.Attrs) error {
	content, err := w.Open(from)
	if err != nil {
		return err
	}
	defer content.Close()
	return w.ReplaceFile(to, content, attrs)
}

// copyTree copies the folder from to the new path to, with its links, modes and
// times. Entries get owner's user and group, or keep their own where it has none.
func copyTree(w *host.Writer, from, to string, owner host.Attrs) error {
	top, err := look(w.Reader, from)
	if err != nil {
		return err
	}
	top.own = top.Info
	entries := []entry{top}
	if err := walk(w.Reader, from, func(found entry, _ int) error {
		entries = append(entries, found)
		return nil
	}); err != nil {
		return err
	}
	for _, found := range entries {
		if err := copyEntry(w, found, to+found.path[len(from):], owner); err != nil {
			return err
		}
	}
	// Folders stay private and writable until they are full, and filling them sets their times.
	for _, found := range slices.Backward(entries) {
		path := to + found.path[len(from):]
		if found.own.IsDir() {
			err = w.SetAttrs(path, owner.Over(found.own))
		}
		if err = cmp.Or(err, w.SetTimes(path, found.own.Accessed, found.own.Modified)); err != nil {
			return err
		}
	}
	return nil
}

// copyEntry copies a file or a link. For a folder it makes an empty, private one.
func copyEntry(w *host.Writer, found entry, to string, owner host.Attrs) error {
	attrs := owner.Over(found.own)
	switch {
	case found.own.IsDir():
		return w.Mkdir(to, host.Attrs{Mode: new(host.Mode(0o700))})
	case found.own.IsLink():
		target, attrs, err := w.ReadlinkFor(found.path, attrs)
		if err != nil {
			return err
		}
		return w.Symlink(target, to, attrs)
	}
	return copyFile(w, found.path, to, attrs)
}

// staged has build make a temporary entry beside path, and only then puts it in
// place of what is there, so that a copy that fails half-way loses nothing.
func staged(w *host.Writer, path string, build func(stage string) error) error {
	stage := filepath.Join(parentOf(path), host.TempPrefix+rand.Text())
	err := build(stage)
	if err == nil {
		err = renameOver(w, stage, path)
	}
	if err != nil {
		return errors.Join(err, w.RemoveAll(stage))
	}
	return nil
}

// renameOver renames from to to, in place of whatever is there.
func renameOver(w *host.Writer, from, to string) error {
	from, to = filepath.Clean(from), filepath.Clean(to)
	if err := apart(w.Reader, from, to); err != nil {
		return err
	}
	err := w.Rename(from, to)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ENOTDIR) && w.Names(from) > 0 {
		if err = w.RemoveAll(to); err == nil {
			err = w.Rename(from, to)
		}
	}
	if err == nil && w.Names(from) > 0 {
		return w.Remove(from) // a rename between two names of one file leaves both
	}
	return err
}

// moveOver is renameOver, also from one filesystem to another.
func moveOver(w *host.Writer, from, to string) error {
	if err := renameOver(w, from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	found, err := look(w.Reader, filepath.Clean(from))
	if err != nil {
		return err
	}
	if err := staged(w, to, func(stage string) error {
		if found.own.IsDir() {
			return copyTree(w, found.path, stage, host.Attrs{})
		}
		return cmp.Or(copyEntry(w, found, stage, host.Attrs{}), w.SetTimes(stage, found.own.Accessed, found.own.Modified))
	}); err != nil {
		return err
	}
	return w.RemoveAll(from)
}

// apart refuses two paths of which one holds the other, since replacing either would lose both.
func apart(machine *host.Reader, from, to string) error {
	var actual [2]string
	for i, path := range [...]string{from, to} {
		parent, err := machine.Resolve(parentOf(path))
		if err != nil {
			return err
		}
		actual[i] = filepath.Join(parent, filepath.Base(path))
	}
	if kit.Within(actual[0], actual[1]) || kit.Within(actual[1], actual[0]) {
		return fmt.Errorf("%s and %s are the same, or one holds the other", from, to)
	}
	return nil
}
