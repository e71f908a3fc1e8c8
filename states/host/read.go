package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

var errNotRegular = errors.New("not a regular file")

// Stat describes what path leads to.
func (r *Reader) Stat(path string) (Info, error) {
	info, err := statAt(unix.AT_FDCWD, path, 0)
	return info, pathError("stat", path, err)
}

// Lstat describes path itself, even if it is a symlink.
func (r *Reader) Lstat(path string) (Info, error) {
	info, err := statAt(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
	return info, pathError("stat", path, err)
}

// Exists reports whether path leads to anything.
func (r *Reader) Exists(path string) bool {
	info, _ := r.Stat(path)
	return info.Exists()
}

// Readlink returns a symlink's target.
func (r *Reader) Readlink(path string) (string, error) { return os.Readlink(path) }

// Glob returns the paths that match a shell pattern.
func (r *Reader) Glob(pattern string) ([]string, error) { return filepath.Glob(pattern) }

// openRegular cannot block on a planted FIFO.
func (r *Reader) openRegular(path string) (int, Info, error) {
	fd, err := r.open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return -1, Info{}, err
	}
	info, err := fstat(fd)
	if err == nil && !info.IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		closeFD(fd)
		return -1, Info{}, pathError("open", path, err)
	}
	return fd, info, nil
}

// File is an open file that can only be read.
type File interface {
	io.ReadSeekCloser
	io.ReaderAt
}

// Open opens a regular file, for content that may be large.
func (r *Reader) Open(path string) (File, error) {
	fd, _, err := r.openRegular(path)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// ReadFile returns a regular file's content.
func (r *Reader) ReadFile(path string) ([]byte, error) {
	fd, info, err := r.openRegular(path)
	if err != nil {
		return nil, err
	}
	defer closeFD(fd)
	// Files in /proc claim to be empty, and some answer only the first read.
	data := make([]byte, 0, max(info.Size+1, 512))
	for {
		n, err := unix.Read(fd, data[len(data):cap(data)])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return data, pathError("read", path, err)
		}
		data = slices.Grow(data[:len(data)+n], 1)
	}
}

// ReadDir returns a folder's entries, sorted by name.
func (r *Reader) ReadDir(path string) ([]fs.DirEntry, error) {
	fd, err := r.open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// Spool copies content to a nameless file on disk, so that a download can be
// checked before it is used, without being held in memory.
func (r *Reader) Spool(content io.Reader) (File, int64, error) {
	spool, err := os.CreateTemp("/var/tmp", "brine-")
	if err != nil {
		return nil, 0, err
	}
	var size int64
	if err = os.Remove(spool.Name()); err == nil {
		size, err = io.Copy(spool, content)
	}
	if err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, 0, errors.Join(err, spool.Close())
	}
	return spool, size, nil
}
