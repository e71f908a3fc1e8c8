package gitsource

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	maxLinkHops = 40
	lfsPrefix   = "version https://git-lfs.github.com/spec/v1"
	// maxLFSPointer is the size below which Git LFS looks for a pointer.
	maxLFSPointer = 1024
)

var (
	errOutside = errors.New("a symbolic link leads outside the repository")
	errLFS     = errors.New("this is a Git LFS pointer, not the file; commit the file itself, or serve it over https with a source_hash")
	errNotDir  = notDirError{}
)

// notDirError is for a path that goes through a file, and so does not exist.
type notDirError struct{}

func (notDirError) Error() string { return syscall.ENOTDIR.Error() }
func (notDirError) Unwrap() error { return fs.ErrNotExist }

// node is a file, link or folder, in a commit or on disk.
type node interface {
	base() string
	mode() fs.FileMode
	size() (int64, error)
	// children is sorted by name.
	children() ([]node, error)
	// open reads a file's content, or a link's target.
	open() (io.ReadCloser, int64, error)
}

// Snapshot is the files of a commit, or of a working tree. It is safe for
// concurrent use and reads lazily. Symbolic links resolve inside it and
// submodules are folders. A Git LFS pointer cannot be read. In a commit, the Sys
// of a file's FileInfo is a Blob.
type Snapshot struct {
	commit string
	root   node
}

var _ interface {
	fs.ReadDirFS
	fs.ReadFileFS
	fs.ReadLinkFS
	fs.StatFS
} = (*Snapshot)(nil)

// Commit is the commit's full hash, or "" for a working tree.
func (s *Snapshot) Commit() string { return s.commit }

// find resolves a name. It follows a link at the end only if asked.
func (s *Snapshot) find(name string, follow bool) (node, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	trail := append(make([]node, 0, 8), s.root)
	for hops := 0; name != ""; {
		var part string
		part, name, _ = strings.Cut(name, "/")
		here := trail[len(trail)-1]
		switch {
		case !here.mode().IsDir():
			return nil, errNotDir
		case part == "" || part == ".":
			continue
		case part == ".." && len(trail) == 1:
			return nil, errOutside
		case part == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		next, err := child(here, part)
		if err != nil {
			return nil, err
		}
		if next.mode().Type() != fs.ModeSymlink || name == "" && !follow {
			trail = append(trail, next)
			continue
		}
		if hops++; hops > maxLinkHops {
			return nil, syscall.ELOOP
		}
		target, err := readAll(next)
		if err != nil {
			return nil, err
		}
		if path.IsAbs(string(target)) {
			return nil, errOutside
		}
		name = string(target) + "/" + name
	}
	return trail[len(trail)-1], nil
}

func child(dir node, name string) (node, error) {
	children, err := dir.children()
	if err != nil {
		return nil, err
	}
	i, found := slices.BinarySearchFunc(children, name, func(n node, name string) int { return strings.Compare(n.base(), name) })
	if !found {
		return nil, fs.ErrNotExist
	}
	return children[i], nil
}

// reachable reports whether an entry may appear. A .git folder holds credentials.
func reachable(name string) bool {
	return name != "." && name != ".." && !strings.Contains(name, "/") && !strings.EqualFold(name, ".git")
}

func readAll(n node) ([]byte, error) {
	r, size, err := n.open()
	if err != nil {
		return nil, err
	}
	return drain(r, size)
}

func drain(r io.ReadCloser, size int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buffer.ReadFrom(r)
	return buffer.Bytes(), errors.Join(err, r.Close())
}

// openContent opens a regular file, unless it is an LFS pointer.
func openContent(n node) (io.ReadCloser, int64, error) {
	if n.mode().IsDir() {
		return nil, 0, syscall.EISDIR
	}
	r, size, err := n.open()
	if err != nil || size >= maxLFSPointer {
		return r, size, err
	}
	content, err := drain(r, size)
	if bytes.HasPrefix(content, []byte(lfsPrefix)) {
		err = errLFS
	}
	return io.NopCloser(bytes.NewReader(content)), size, err
}

// at runs f on the node at name, and gives any error the path.
func at[T any](s *Snapshot, op, name string, follow bool, f func(node) (T, error)) (result T, err error) {
	n, err := s.find(name, follow)
	if err == nil {
		result, err = f(n)
	}
	if err != nil {
		var zero T
		return zero, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return result, nil
}

// Open implements fs.FS. A large file is streamed.
func (s *Snapshot) Open(name string) (fs.File, error) {
	return at(s, "open", name, true, func(n node) (fs.File, error) {
		if n.mode().IsDir() {
			entries, err := listEntries(n)
			return &openDir{info{path.Base(name), n, 0}, entries}, err
		}
		r, size, err := openContent(n)
		return &openFile{r, info{path.Base(name), n, size}}, err
	})
}

// ReadFile implements fs.ReadFileFS.
func (s *Snapshot) ReadFile(name string) ([]byte, error) {
	return at(s, "read", name, true, func(n node) ([]byte, error) {
		r, size, err := openContent(n)
		if err != nil {
			return nil, err
		}
		return drain(r, size)
	})
}

// ReadDir implements fs.ReadDirFS.
func (s *Snapshot) ReadDir(name string) ([]fs.DirEntry, error) {
	return at(s, "readdir", name, true, listEntries)
}

// Stat implements fs.StatFS.
func (s *Snapshot) Stat(name string) (fs.FileInfo, error) {
	return at(s, "stat", name, true, func(n node) (fs.FileInfo, error) { return describe(path.Base(name), n) })
}

// Lstat implements fs.ReadLinkFS.
func (s *Snapshot) Lstat(name string) (fs.FileInfo, error) {
	return at(s, "lstat", name, false, func(n node) (fs.FileInfo, error) { return describe(path.Base(name), n) })
}

// ReadLink implements fs.ReadLinkFS.
func (s *Snapshot) ReadLink(name string) (string, error) {
	return at(s, "readlink", name, false, func(n node) (string, error) {
		if n.mode().Type() != fs.ModeSymlink {
			return "", fs.ErrInvalid
		}
		target, err := readAll(n)
		return string(target), err
	})
}
