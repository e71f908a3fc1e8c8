package gitwrite

import (
	"fmt"
	"io/fs"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// flatTree holds the blob of each path. Every file is a plain one.
type flatTree map[string]plumbing.Hash

func flatten(commit *object.Commit) (flatTree, error) {
	files, err := commit.Files()
	if err != nil {
		return nil, err
	}
	tree := flatTree{}
	return tree, files.ForEach(func(file *object.File) error {
		tree[file.Name] = file.Hash
		return nil
	})
}

func (r *Repository) writeBlob(name, content string) (plumbing.Hash, error) {
	if !fs.ValidPath(name) || name == "." {
		return plumbing.ZeroHash, fmt.Errorf("%q is not a path inside a repository", name)
	}
	blob := &plumbing.MemoryObject{}
	blob.SetType(plumbing.BlobObject)
	if _, err := blob.Write([]byte(content)); err != nil {
		return plumbing.ZeroHash, err
	}
	return r.git.Storer.SetEncodedObject(blob)
}

func (r *Repository) writeTree(files flatTree) (plumbing.Hash, error) {
	var entries []object.TreeEntry
	folders := map[string]flatTree{}
	for name, hash := range files {
		first, rest, nested := strings.Cut(name, "/")
		switch {
		case !nested:
			entries = append(entries, object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: hash})
		case folders[first] == nil:
			folders[first] = flatTree{rest: hash}
		default:
			folders[first][rest] = hash
		}
	}
	for name, folder := range folders {
		if _, clash := files[name]; clash {
			return plumbing.ZeroHash, fmt.Errorf("%s is both a file and a folder", name)
		}
		hash, err := r.writeTree(folder)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		entries = append(entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	sort.Sort(object.TreeEntrySorter(entries))
	return r.write(&object.Tree{Entries: entries})
}

func (r *Repository) write(o object.Object) (plumbing.Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := o.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return r.git.Storer.SetEncodedObject(encoded)
}
