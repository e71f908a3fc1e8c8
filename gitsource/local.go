package gitsource

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// localRemote is a repository on this machine. go-git would run the git binary
// to fetch from it, so objects are copied instead: the files of each tip, and
// of its history only the commits.
type localRemote struct{ path string }

// openRepository opens a bare repository or a clone, searching upwards if asked.
func openRepository(path string, search bool) (*git.Repository, *store, error) {
	repository, err := git.PlainOpenWithOptions(path, &git.PlainOpenOptions{DetectDotGit: search, EnableDotGitCommonDir: true})
	switch {
	case errors.Is(err, git.ErrRepositoryNotExists):
		return nil, nil, errors.New("there is no git repository there")
	case err != nil && strings.Contains(err.Error(), "objectformat"):
		return nil, nil, errors.New(sha256Advice)
	case err != nil:
		return nil, nil, err
	}
	storage, ok := repository.Storer.(*filesystem.Storage)
	if !ok {
		return nil, nil, errors.New("the repository is not on disk")
	}
	return repository, &store{foreign: storage.Filesystem()}, nil
}

// read runs f on the repository's branches and objects.
func (l localRemote) read(f func(*Listing, *store) error) error {
	repository, objects, err := openRepository(l.path, false)
	if err != nil {
		return fmt.Errorf("%w %s: %w", ErrUnreachable, l.path, err)
	}
	defer func() { _ = objects.close() }()
	listing, err := listRepository(repository)
	if err == nil {
		err = f(listing, objects)
	}
	if err != nil {
		return fmt.Errorf("%w %s: %w", ErrUnreachable, l.path, err)
	}
	return nil
}

func listRepository(repository *git.Repository) (*Listing, error) {
	listing := &Listing{Branches: map[string]string{}}
	refs, err := repository.References()
	if err != nil {
		return nil, err
	}
	return listing, refs.ForEach(func(ref *plumbing.Reference) error {
		if branch, ok := branchName(ref.Name().String()); ok && ref.Type() == plumbing.HashReference {
			listing.Branches[branch] = ref.Hash().String()
		} else if ref.Name() == plumbing.HEAD {
			listing.Default, _ = branchName(ref.Target().String())
		}
		return nil
	})
}

func (l localRemote) list(context.Context) (listing *Listing, err error) {
	err = l.read(func(found *Listing, _ *store) error {
		listing = found
		return nil
	})
	return listing, err
}

func (l localRemote) fetch(ctx context.Context, into *store, r request) (map[string]string, error) {
	tips := map[string]string{}
	return tips, l.read(func(listing *Listing, objects *store) error {
		c := newCopier(objects, into)
		for _, branch := range r.branches {
			tip, listed := listing.Branches[branch]
			if !listed {
				continue
			}
			tips[branch] = tip
			hash := plumbing.NewHash(tip)
			if err := errors.Join(c.addFiles(ctx, hash), c.addHistory(ctx, hash, r.haves)); err != nil {
				return err
			}
		}
		if objects.holds(r.commit) {
			if err := c.addFiles(ctx, r.commit); err != nil {
				return err
			}
		}
		return c.flush()
	})
}
