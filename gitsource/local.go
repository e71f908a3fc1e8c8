package gitsource

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
)

// localRemote is a repository on this machine. go-git would run the git binary
// to fetch from it, so objects are copied instead: the files of each tip, and
// of its history only the commits.
type localRemote struct{ path string }

// read runs f on the repository's branches and objects.
func (l localRemote) read(f func(*Listing, *store) error) error {
	r, err := openRepository(l.path)
	if err != nil {
		return fmt.Errorf("%w %s: %w", ErrUnreachable, l.path, err)
	}
	defer func() { _ = r.objects.close() }()
	listing, err := r.list()
	if err == nil {
		err = f(listing, r.objects)
	}
	if err != nil {
		return fmt.Errorf("%w %s: %w", ErrUnreachable, l.path, err)
	}
	return nil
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
