package gitsource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Limits on a commit, as a few small trees can name billions of paths.
const (
	maxEntries = 2_000_000
	maxDepth   = 256
)

// walk visits the root folder of a commit and every entry below it. It does not
// enter submodules.
func (s *store) walk(ctx context.Context, hash plumbing.Hash, visit func(dir string, entry object.TreeEntry) error) error {
	commit, err := s.commit(hash)
	if err != nil {
		return err
	}
	count := 0
	var descend func(dir string, entry object.TreeEntry, depth int) error
	descend = func(dir string, entry object.TreeEntry, depth int) error {
		if count++; count > maxEntries || depth > maxDepth {
			return fmt.Errorf("commit %s has more than %d files or %d levels of folders", short(hash), maxEntries, maxDepth)
		}
		if err := visit(dir, entry); err != nil || entry.Mode != filemode.Dir {
			return err
		}
		entries, err := s.tree(entry.Hash)
		if err != nil {
			return err
		}
		dir = path.Join(dir, entry.Name)
		for _, child := range entries {
			if err := descend(dir, child, depth+1); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	return descend("", object.TreeEntry{Mode: filemode.Dir, Hash: commit.TreeHash}, 0)
}

// history visits a commit and its ancestors, nearest first, and goes on to the
// parents of those for which visit returns true. A shallow clone's ends are ends.
func (s *store) history(ctx context.Context, tip plumbing.Hash, visit func(*object.Commit) bool) error {
	seen := map[plumbing.Hash]bool{}
	for queue := []plumbing.Hash{tip}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		commit, err := s.commit(queue[0])
		switch {
		case errors.Is(err, plumbing.ErrObjectNotFound) && queue[0] != tip:
		case err != nil:
			return err
		case visit(commit):
			queue = append(queue, commit.ParentHashes...)
		}
	}
	return ctx.Err()
}

// readWhole reads every file of a commit and of its submodules.
func (s *Source) readWhole(ctx context.Context, commit plumbing.Hash) error {
	objects := s.cache.objects
	err := objects.walk(ctx, commit, func(_ string, entry object.TreeEntry) error {
		if entry.Mode.IsFile() {
			return objects.verify(entry.Hash)
		}
		return nil
	})
	if err != nil {
		return err
	}
	submodules, err := objects.submodules(ctx, commit)
	if err != nil {
		return err
	}
	for _, submodule := range submodules {
		if err := s.readWhole(ctx, submodule.commit); err != nil {
			return err
		}
	}
	return nil
}

// copier gathers objects that one store has and another lacks.
type copier struct {
	from, to *store
	missing  map[plumbing.Hash]bool
}

func newCopier(from, to *store) *copier {
	return &copier{from, to, map[plumbing.Hash]bool{}}
}

// addFiles takes a commit with all of its files, or nothing if one is unreadable.
func (c *copier) addFiles(ctx context.Context, commit plumbing.Hash) error {
	found := map[plumbing.Hash]bool{}
	if !c.to.has(commit) {
		found[commit] = true
	}
	err := c.from.walk(ctx, commit, func(_ string, entry object.TreeEntry) error {
		if entry.Mode == filemode.Submodule || found[entry.Hash] || c.missing[entry.Hash] || c.to.has(entry.Hash) {
			return nil
		}
		found[entry.Hash] = true
		if entry.Mode == filemode.Dir {
			return nil
		}
		return c.from.verify(entry.Hash)
	})
	if err == nil {
		maps.Copy(c.missing, found)
	}
	return err
}

// addHistory takes the ancestors of a commit, without their files, back to haves.
func (c *copier) addHistory(ctx context.Context, tip plumbing.Hash, haves []plumbing.Hash) error {
	return c.from.history(ctx, tip, func(commit *object.Commit) bool {
		if !c.to.has(commit.Hash) {
			c.missing[commit.Hash] = true
		}
		return !slices.Contains(haves, commit.Hash)
	})
}

// flush writes the gathered objects as one pack.
func (c *copier) flush() error {
	if len(c.missing) == 0 {
		return nil
	}
	r, w := io.Pipe()
	go func() {
		w.CloseWithError(c.from.with(func(st *filesystem.Storage) error {
			_, err := packfile.NewEncoder(w, st, false).Encode(slices.Collect(maps.Keys(c.missing)), 0)
			return err
		}))
	}()
	return errors.Join(c.to.addPack(r), r.Close())
}

// salvage copies commits and their submodules from an old store. One that is
// unreadable there is left behind, as it would be of no use in either.
func salvage(ctx context.Context, old, fresh *store, commits []plumbing.Hash) error {
	c := newCopier(old, fresh)
	seen := map[plumbing.Hash]bool{}
	for ; len(commits) > 0; commits = commits[1:] {
		commit := commits[0]
		if seen[commit] {
			continue
		}
		seen[commit] = true
		holder := fresh
		if !fresh.holds(commit) {
			holder = old
			_ = c.addFiles(ctx, commit)
		}
		submodules, _ := holder.submodules(ctx, commit)
		for _, submodule := range submodules {
			commits = append(commits, submodule.commit)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return c.flush()
}
