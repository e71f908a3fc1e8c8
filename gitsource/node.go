package gitsource

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// folder remembers a node's children. It does not remember a failure, as the
// cache may have been repaired since.
type folder struct {
	mu     sync.Mutex
	listed []node
}

func (f *folder) remember(list func() ([]node, error)) ([]node, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listed == nil {
		children, err := list()
		if err != nil {
			return nil, err
		}
		children = slices.DeleteFunc(children, func(n node) bool { return !reachable(n.base()) })
		slices.SortFunc(children, func(a, b node) int { return strings.Compare(a.base(), b.base()) })
		f.listed = children
	}
	return f.listed, nil
}

// gitMode reduces a mode to what git records.
func gitMode(mode filemode.FileMode) fs.FileMode {
	switch mode {
	case filemode.Dir, filemode.Submodule:
		return fs.ModeDir | 0o755
	case filemode.Symlink:
		return fs.ModeSymlink | 0o777
	case filemode.Executable:
		return 0o755
	default:
		return 0o644
	}
}

// gitNode is an entry of a git tree.
type gitNode struct {
	objects *store
	entry   object.TreeEntry
	folder
}

// commitNode is a commit's root folder, which reads just as a submodule does.
func commitNode(objects *store, commit plumbing.Hash) *gitNode {
	return &gitNode{objects: objects, entry: object.TreeEntry{Mode: filemode.Submodule, Hash: commit}}
}

func (n *gitNode) base() string                        { return n.entry.Name }
func (n *gitNode) mode() fs.FileMode                   { return gitMode(n.entry.Mode) }
func (n *gitNode) open() (io.ReadCloser, int64, error) { return n.objects.read(n.entry.Hash) }
func (n *gitNode) size() (int64, error)                { return n.objects.size(n.entry.Hash) }
func (n *gitNode) children() ([]node, error)           { return n.remember(n.list) }

func (n *gitNode) list() ([]node, error) {
	tree := n.entry.Hash
	if n.entry.Mode == filemode.Submodule {
		commit, err := n.objects.commit(n.entry.Hash)
		if errors.Is(err, plumbing.ErrObjectNotFound) && n.entry.Name != "" {
			return nil, fmt.Errorf("submodule %s was not fetched: in %s, give it a url and no \"update = none\"", n.entry.Name, modulesFile)
		} else if err != nil {
			return nil, err
		}
		tree = commit.TreeHash
	}
	entries, err := n.objects.tree(tree)
	children := make([]node, len(entries))
	for i, entry := range entries {
		children[i] = &gitNode{objects: n.objects, entry: entry}
	}
	return children, err
}

// diskNode is a file below a folder that it cannot leave.
type diskNode struct {
	tree *diskTree
	path string
	info fs.FileInfo
	folder
}

type diskTree struct {
	root *os.Root
	// mounts stand in, by path, for submodules that are not checked out.
	mounts map[string]node
}

func (n *diskNode) base() string              { return n.info.Name() }
func (n *diskNode) size() (int64, error)      { return n.info.Size(), nil }
func (n *diskNode) children() ([]node, error) { return n.remember(n.list) }

func (n *diskNode) mode() fs.FileMode {
	mode, _ := filemode.NewFromOSFileMode(n.info.Mode())
	return gitMode(mode)
}

// list leaves out what git cannot hold, such as a pipe, which would block a reader.
func (n *diskNode) list() ([]node, error) {
	entries, err := fs.ReadDir(n.tree.root.FS(), n.path)
	if err != nil {
		return nil, err
	}
	children := make([]node, 0, len(entries))
	for _, entry := range entries {
		name := path.Join(n.path, entry.Name())
		info, err := entry.Info()
		switch {
		case err != nil:
			return nil, err
		case n.tree.mounts[name] != nil:
			children = append(children, n.tree.mounts[name])
		case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0:
			children = append(children, &diskNode{tree: n.tree, path: name, info: info})
		}
	}
	return children, nil
}

func (n *diskNode) open() (io.ReadCloser, int64, error) {
	if n.info.Mode().Type() == fs.ModeSymlink {
		target, err := n.tree.root.Readlink(n.path)
		return io.NopCloser(strings.NewReader(target)), int64(len(target)), err
	}
	f, err := n.tree.root.Open(n.path)
	return f, n.info.Size(), err
}
