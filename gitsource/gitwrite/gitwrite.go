// Package gitwrite makes small repositories without the git binary: it commits
// files to branches and merges them.
package gitwrite

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/google/renameio/v2"
)

// Repository is a repository being written. It is not safe for concurrent use,
// though others may read it meanwhile.
type Repository struct {
	// Name and Email go on each commit.
	Name, Email string
	dir         string
	git         *git.Repository
}

// Create makes an empty repository in dir/.git with the given default branch.
func Create(dir, defaultBranch string) (*Repository, error) {
	repository, err := git.PlainInitWithOptions(dir, &git.PlainInitOptions{
		InitOptions: git.InitOptions{DefaultBranch: plumbing.NewBranchReferenceName(defaultBranch)},
	})
	if err != nil {
		return nil, fmt.Errorf("creating a repository in %s: %w", dir, err)
	}
	return &Repository{Name: "brine", Email: "brine@localhost", dir: dir, git: repository}, nil
}

// Commit writes files, by path, on top of a branch and returns the new commit. A
// branch that does not exist starts with no history. It leaves the working tree alone.
func (r *Repository) Commit(branch, message string, files map[string]string) (string, error) {
	var parents []plumbing.Hash
	tree := flatTree{}
	tip, err := r.tip(branch)
	if err == nil {
		parents = append(parents, tip.Hash)
		tree, err = flatten(tip)
	}
	if err != nil && !errors.Is(err, plumbing.ErrReferenceNotFound) {
		return "", err
	}
	for name, content := range files {
		if tree[name], err = r.writeBlob(name, content); err != nil {
			return "", err
		}
	}
	return r.commit(branch, message, tree, parents...)
}

// Branch points a branch, new or not, at the tip of another.
func (r *Repository) Branch(name, from string) error {
	tip, err := r.tip(from)
	if err != nil {
		return err
	}
	return r.move(name, tip.Hash)
}

// Merge merges from into a branch and returns its new tip. It fast-forwards if it
// can. A file that the two branches changed differently is an error.
func (r *Repository) Merge(into, from string) (string, error) {
	ours, err := r.tip(into)
	if err != nil {
		return "", err
	}
	theirs, err := r.tip(from)
	if err != nil {
		return "", err
	}
	bases, err := ours.MergeBase(theirs)
	switch {
	case err != nil:
		return "", err
	case len(bases) == 0:
		return "", fmt.Errorf("%s and %s share no history", into, from)
	case bases[0].Hash == theirs.Hash:
		return ours.Hash.String(), nil
	case bases[0].Hash == ours.Hash:
		return theirs.Hash.String(), r.move(into, theirs.Hash)
	}
	tree, err := mergeFiles(bases[0], ours, theirs)
	if err != nil {
		return "", err
	}
	return r.commit(into, fmt.Sprintf("Merge %s into %s", from, into), tree, ours.Hash, theirs.Hash)
}

// Checkout writes the default branch's files beside .git. It overwrites nothing.
func (r *Repository) Checkout() error {
	head, err := r.git.Head()
	if err != nil {
		return err
	}
	commit, err := r.git.CommitObject(head.Hash())
	if err != nil {
		return err
	}
	files, err := commit.Files()
	if err != nil {
		return err
	}
	if err := files.ForEach(r.create); err != nil {
		return err
	}
	worktree, err := r.git.Worktree()
	if err != nil {
		return err
	}
	return worktree.Reset(&git.ResetOptions{Commit: head.Hash(), Mode: git.MixedReset})
}

func (r *Repository) create(file *object.File) error {
	content, err := file.Contents()
	if err != nil {
		return err
	}
	name := filepath.Join(r.dir, file.Name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.WriteString(f, content)
	return errors.Join(err, f.Close())
}

func (r *Repository) tip(branch string) (*object.Commit, error) {
	ref, err := r.git.Reference(plumbing.NewBranchReferenceName(branch), true)
	if err != nil {
		return nil, fmt.Errorf("branch %s: %w", branch, err)
	}
	return r.git.CommitObject(ref.Hash())
}

func (r *Repository) commit(branch, message string, files flatTree, parents ...plumbing.Hash) (string, error) {
	tree, err := r.writeTree(files)
	if err != nil {
		return "", err
	}
	author := object.Signature{Name: r.Name, Email: r.Email, When: time.Now()}
	hash, err := r.write(&object.Commit{Author: author, Committer: author, Message: message + "\n", TreeHash: tree, ParentHashes: parents})
	if err != nil {
		return "", err
	}
	return hash.String(), r.move(branch, hash)
}

// move replaces a ref atomically; go-git would let a reader find it empty.
func (r *Repository) move(branch string, to plumbing.Hash) error {
	ref := plumbing.NewBranchReferenceName(branch)
	if err := ref.Validate(); err != nil {
		return fmt.Errorf("branch %q: %w", branch, err)
	}
	gitDir := filepath.Join(r.dir, git.GitDirName)
	name := filepath.Join(gitDir, ref.String())
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(name, []byte(to.String()+"\n"), 0o644, renameio.WithTempDir(gitDir))
}

func mergeFiles(base, ours, theirs *object.Commit) (flatTree, error) {
	var trees [3]flatTree
	every := flatTree{}
	for i, commit := range []*object.Commit{base, ours, theirs} {
		var err error
		if trees[i], err = flatten(commit); err != nil {
			return nil, err
		}
		maps.Copy(every, trees[i])
	}
	merged := flatTree{}
	for name := range every {
		was, our, their := trees[0][name], trees[1][name], trees[2][name]
		if our == was {
			our = their
		} else if their != was && their != our {
			return nil, fmt.Errorf("both branches changed %s", name)
		}
		if !our.IsZero() {
			merged[name] = our
		}
	}
	return merged, nil
}
