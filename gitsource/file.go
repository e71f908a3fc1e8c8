package gitsource

import (
	"io"
	"io/fs"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// info implements fs.FileInfo. Git keeps no times.
type info struct {
	name string
	node node
	size int64
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.node.mode() }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) IsDir() bool        { return i.node.mode().IsDir() }

func (i info) Sys() any {
	if n, ok := i.node.(*gitNode); ok && !i.IsDir() {
		return Blob(n.entry.Hash)
	}
	return nil
}

// Blob identifies a file's content without reading it.
type Blob plumbing.Hash

// BlobID returns git's hash of the content.
func (b Blob) BlobID() string { return plumbing.Hash(b).String() }

func describe(name string, n node) (fs.FileInfo, error) {
	if n.mode().IsDir() {
		return info{name, n, 0}, nil
	}
	size, err := n.size()
	return info{name, n, size}, err
}

// dirEntry implements fs.DirEntry.
type dirEntry struct{ node }

func (e dirEntry) Name() string               { return e.base() }
func (e dirEntry) IsDir() bool                { return e.mode().IsDir() }
func (e dirEntry) Type() fs.FileMode          { return e.mode().Type() }
func (e dirEntry) Info() (fs.FileInfo, error) { return describe(e.base(), e.node) }

func listEntries(dir node) ([]fs.DirEntry, error) {
	if !dir.mode().IsDir() {
		return nil, syscall.ENOTDIR
	}
	children, err := dir.children()
	entries := make([]fs.DirEntry, len(children))
	for i, n := range children {
		entries[i] = dirEntry{n}
	}
	return entries, err
}

// openFile implements fs.File.
type openFile struct {
	io.ReadCloser
	info info
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }

// openDir implements fs.ReadDirFile.
type openDir struct {
	info   info
	unread []fs.DirEntry
}

func (d *openDir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (d *openDir) Read([]byte) (int, error)   { return 0, syscall.EISDIR }
func (d *openDir) Close() error               { return nil }

func (d *openDir) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.unread) {
		n = len(d.unread)
	}
	entries := d.unread[:n:n]
	d.unread = d.unread[n:]
	return entries, nil
}
