// Package journal is a node's state folder: everything that brine remembers
// from one run to the next. docs/crashes.md describes each file.
//
// Records are replaced atomically, so anyone may read them at any time. Only
// the holder of the run lock writes, except for the controls and the daemon's
// record, which have locks of their own.
package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Format is the version of every record in the folder.
const Format = 1

// draftSuffix ends the name of a record that is still being written.
const draftSuffix = ".new"

// ErrDamaged is wrapped by the error of a record that cannot be decoded.
var ErrDamaged = errors.New("is damaged")

// Folder is the path of a state folder. Reading one that does not exist gives empty records.
type Folder string

// Create makes the folder if need be, and refuses one that others could tamper with.
func (f Folder) Create() error {
	path := string(f)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return fmt.Errorf("cannot make the state folder: %w; choose another with --state-dir", err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		return fmt.Errorf("the state folder %s belongs to user %d: run brine as that user, or choose another with --state-dir", path, owner)
	}
	if info.Mode().Perm() == 0o700 {
		return nil
	}
	// A folder with other things in it may not be brine's to close.
	if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
		return os.Chmod(path, 0o700)
	}
	if info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("others can write to the state folder %s: give it mode 0700, or choose another with --state-dir", path)
	}
	return nil
}

// Cache is where the git cache belongs.
func (f Folder) Cache() string { return f.path("git") }

// HostCache is where the states keep what they can learn again.
func (f Folder) HostCache() string { return f.path("cache") }

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// ID returns the name that the node had on its first run, or else the host's name.
func (f Folder) ID() (string, error) {
	remembered, err := f.read("id")
	if id := strings.TrimSpace(string(remembered)); id != "" || err != nil {
		return id, err
	}
	return os.Hostname()
}

// RememberID keeps the node's name, so that renaming the host does not change its targeting.
func (f Folder) RememberID(id string) error { return f.replace("id", []byte(id+"\n"), durable) }

// read returns nil for a file that is absent.
func (f Folder) read(name string) ([]byte, error) {
	content, err := os.ReadFile(f.path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; only the user that brine runs as can read its records", err)
	}
	return content, err
}

// durability says whether a write must survive a power cut.
type durability bool

const (
	durable  durability = true
	volatile durability = false
)

// replace atomically gives a file new content, unless it has that already.
func (f Folder) replace(name string, content []byte, durability durability) error {
	if old, _ := f.read(name); bytes.Equal(old, content) {
		return nil
	}
	path := f.path(name)
	draft, err := os.OpenFile(path+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	return commit(draft, path, durability, err)
}

// commit closes a draft and renames it to path. If writing it failed with err, it is removed instead.
func commit(draft *os.File, path string, durability durability, err error) error {
	if err == nil && durability == durable {
		err = draft.Sync()
	}
	if err = cmp.Or(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return err
	}
	if durability == volatile {
		return nil
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// envelope is the outside of every JSON record.
type envelope[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

func encode[T any](record T) ([]byte, error) {
	content, err := json.Marshal(envelope[T]{Format, record})
	return append(content, '\n'), err
}

func decode[T any](path string, content []byte) (T, error) {
	var e envelope[T]
	err := json.Unmarshal(content, &e)
	if err = checkFormat(path, e.Format, err); err != nil {
		return *new(T), err
	}
	return e.Data, nil
}

// checkFormat explains why a record could not be used, given how decoding it went.
func checkFormat(path string, format int, decoding error) error {
	switch {
	case format > Format:
		return fmt.Errorf("%s has format %d, from a newer brine: upgrade this one", path, format)
	case decoding != nil || format != Format:
		return fmt.Errorf("%s %w: restore it, or remove it to start afresh", path, ErrDamaged)
	}
	return nil
}

func load[T any](f Folder, name string) (T, error) {
	content, err := f.read(name)
	if content == nil || err != nil {
		return *new(T), err
	}
	return decode[T](f.path(name), content)
}

// loadVolatile takes damage, which a power cut can do to such a record, for absence.
func loadVolatile[T any](f Folder, name string) (T, error) {
	record, err := load[T](f, name)
	if errors.Is(err, ErrDamaged) {
		err = nil
	}
	return record, err
}

func save[T any](f Folder, name string, record T, durability durability) error {
	content, err := encode(record)
	if err != nil {
		return err
	}
	return f.replace(name, content, durability)
}
