package journal

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/states/host"
)

const backupsFolder = "backups"

// The bounds of the backups.
const (
	MaxBackupSize  = 64 << 20
	MaxBackupsSize = 256 << 20
	MaxBackupAge   = 30 * 24 * time.Hour
	// blockSize is the least that a file takes on disk.
	blockSize = 4 << 10
	// maxSyncedBackups is how many of a run's backups reach the disk one by
	// one. The rest, as when a whole tree is removed, do so together.
	maxSyncedBackups = 32
)

// Backup describes a copy of content that brine overwrote or deleted, and had not written.
type Backup struct {
	// Path is left out of the copy if it holds a secret. The copy's name has its digest.
	Path string    `json:"path,omitempty"`
	Time time.Time `json:"time"`
	// Run is the run that took it, or 0 for a restore.
	Run  int   `json:"run"`
	Size int64 `json:"size"`
	Access
	// Folders describes those above Path, nearest first, since a file may owe its privacy to them.
	Folders []Access `json:"folders,omitempty"`

	file string
}

// Access is an owner and a mode.
type Access struct {
	Mode host.Mode `json:"mode"`
	UID  int       `json:"uid"`
	GID  int       `json:"gid"`
}

func accessOf(info fs.FileInfo) Access {
	stat := info.Sys().(*syscall.Stat_t)
	return Access{Mode: host.Mode(stat.Mode & 0o7777), UID: int(stat.Uid), GID: int(stat.Gid)}
}

// Attrs gives a file that access.
func (a Access) Attrs() host.Attrs { return host.Attrs{UID: &a.UID, GID: &a.GID, Mode: &a.Mode} }

// Ancestors yields the folders above path, nearest first.
func Ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for parent := filepath.Dir(path); parent != path && yield(parent); {
			path, parent = parent, filepath.Dir(parent)
		}
	}
}

// Keeper takes the backups of one run.
type Keeper struct {
	folder  Folder
	run     int
	secrets *mask.Set
	count   int
	bytes   int64
}

// Keeper returns a Keeper for the holder of the run lock. Close it.
func (f Folder) Keeper(run int, secrets *mask.Set) *Keeper {
	return &Keeper{folder: f, run: run, secrets: secrets}
}

// Fits reports whether a file of that size is within the bounds. What a state
// sets out to delete gets half the room, so that a large tree cannot crowd out a hand edit.
func (k *Keeper) Fits(size int64, unwanted bool) bool {
	room := int64(MaxBackupsSize)
	if unwanted {
		room /= 2
	}
	return size <= MaxBackupSize && k.bytes+size+blockSize <= room
}

// backupPrefix starts the names of a path's backups.
func backupPrefix(path string) string {
	digest, _ := Digest(strings.NewReader(path))
	return digest + "-"
}

// Keep copies content, which Fits and has that digest. An equal copy from earlier is replaced.
func (k *Keeper) Keep(path string, content *os.File, digest string) error {
	info, err := content.Stat()
	if err != nil {
		return err
	}
	backup := Backup{Time: time.Now().UTC(), Run: k.run, Size: info.Size(), Access: accessOf(info)}
	if !k.secrets.Holds(path) {
		backup.Path = path
	}
	for folder := range Ancestors(path) {
		above, err := os.Stat(folder)
		if err != nil {
			break
		}
		backup.Folders = append(backup.Folders, accessOf(above))
	}
	header, err := encode(backup)
	if err != nil {
		return err
	}
	folder := k.folder.path(backupsFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	draft, err := os.OpenFile(folder+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = draft.Write(header); err == nil {
		_, err = io.Copy(draft, io.NewSectionReader(content, 0, info.Size()))
	}
	k.count++
	k.bytes += info.Size() + blockSize
	return commit(draft, filepath.Join(folder, backupPrefix(path)+digest), k.count <= maxSyncedBackups, err)
}

// Close makes the run's backups durable, and drops older ones to make room for them.
func (k *Keeper) Close() error {
	if k.count == 0 {
		return nil
	}
	if err := k.folder.TrimBackups(); err != nil || k.count <= maxSyncedBackups {
		return err
	}
	folder, err := os.Open(string(k.folder))
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}

// TrimBackups removes the oldest backups until the rest are within the bounds.
func (f Folder) TrimBackups() error {
	entries, err := f.backupEntries()
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += max(file.Size(), blockSize); total > MaxBackupsSize || time.Since(file.ModTime()) > MaxBackupAge {
			err = cmp.Or(err, os.Remove(filepath.Join(f.path(backupsFolder), file.Name())))
		}
	}
	return err
}

func (f Folder) backupEntries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(f.path(backupsFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Backups lists the copies of a path, newest first.
func (f Folder) Backups(path string) ([]Backup, error) {
	backups, err := f.backupsNamed(backupPrefix(path))
	for i := range backups {
		backups[i].Path = path
	}
	return backups, err
}

// BackupsBelow lists the copies of the files in a folder, newest first.
func (f Folder) BackupsBelow(folder string) ([]Backup, error) {
	backups, err := f.backupsNamed("")
	prefix := strings.TrimSuffix(folder, "/") + "/"
	return slices.DeleteFunc(backups, func(b Backup) bool { return !strings.HasPrefix(b.Path, prefix) }), err
}

func (f Folder) backupsNamed(prefix string) ([]Backup, error) {
	entries, err := f.backupEntries()
	if err != nil {
		return nil, err
	}
	var backups []Backup
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		file := filepath.Join(f.path(backupsFolder), entry.Name())
		err := readBackup(file, func(b Backup, _ io.Reader) error {
			backups = append(backups, b)
			return nil
		})
		if err != nil && !errors.Is(err, ErrDamaged) {
			return nil, err
		}
	}
	slices.SortFunc(backups, func(a, b Backup) int { return b.Time.Compare(a.Time) })
	return backups, nil
}

// Read hands the copied content to use.
func (b Backup) Read(use func(content io.Reader) error) error {
	return readBackup(b.file, func(_ Backup, content io.Reader) error { return use(content) })
}

func readBackup(path string, use func(Backup, io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	header, _ := content.ReadBytes('\n')
	b, err := decode[Backup](path, header)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err != nil || info.Size() != int64(len(header))+b.Size {
		return fmt.Errorf("%s %w", path, ErrDamaged)
	}
	b.file = path
	return use(b, content)
}
