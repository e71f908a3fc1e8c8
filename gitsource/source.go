// Package gitsource turns the branches of a git repository into verified,
// immutable snapshots, each an fs.FS. It needs no git binary.
//
// A cycle lists the remote once, fetches the branches that it uses, verifies
// their tips and opens their snapshots. Everything fetched stays in a cache, so
// a snapshot opens without the network. The cache repairs itself.
package gitsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// The kinds of failure, for errors.Is. No error holds a credential.
var (
	ErrUnreachable = errors.New("cannot fetch")
	ErrNoBranch    = errors.New("no such branch")
	ErrNoCommit    = errors.New("no such commit")
	ErrRefused     = errors.New("refused commit")
	ErrDamaged     = errors.New("the git cache is damaged")
)

// DefaultTimeout is how long a server may stay silent.
const DefaultTimeout = 30 * time.Second

// Config says where a repository is and how to reach it.
type Config struct {
	URL string
	// Dir holds the cache, and nothing else.
	Dir  string
	Auth Auth
	// Timeout replaces DefaultTimeout.
	Timeout time.Duration
}

// Source is one repository and its cache. It is safe for concurrent use, and
// several processes may share the cache.
type Source struct {
	network *network
	origin  address
	// base is what relative submodule URLs start from.
	base address
	// checkouts are local repositories to search before fetching a submodule.
	checkouts []string

	mu    sync.Mutex
	cache *cache
	keep  []plumbing.Hash
}

// Open checks the configuration. It touches neither the network nor the cache.
func Open(c Config) (*Source, error) {
	origin, err := parseAddress(c.URL)
	if err != nil {
		return nil, err
	}
	return &Source{
		network: &network{auth: c.Auth, home: origin, timeout: cmp.Or(c.Timeout, DefaultTimeout)},
		origin:  origin,
		base:    origin,
		cache:   newCache(c.Dir, origin.String()),
	}, nil
}

// Close releases open files and memory. The Source and its snapshots stay
// usable, so a daemon can call it after each cycle.
func (s *Source) Close() error { return s.cache.objects.close() }

// Keep names the commits that must outlive a force-push, a deleted branch or a
// rebuild of the cache. It replaces the earlier list; call it before Fetch.
func (s *Source) Keep(commits ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keep = hashes(slices.Values(commits))
}

// Listing is what the remote held at one moment.
type Listing struct {
	// Default is the remote's default branch, or "" if it has none.
	Default  string
	Branches map[string]string
}

// List asks the remote for its branches. It is the only network call of a poll
// that finds nothing new.
func (s *Source) List(ctx context.Context) (*Listing, error) {
	listing, err := s.network.remote(s.origin).list(ctx)
	if err != nil {
		return nil, err
	}
	return listing, s.locked(ctx, func() error { return s.cache.noteListing(listing) })
}

// Cached returns the default branch and the tips as they were last fetched.
func (s *Source) Cached() *Listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache.load()
	return &Listing{Default: s.cache.Default, Branches: maps.Clone(s.cache.Tips)}
}

// Fetch brings a listed branch into the cache, unless it is there already, and
// returns its tip.
func (s *Source) Fetch(ctx context.Context, listing *Listing, branch string) (string, error) {
	if err := s.RequireBranch(listing, branch); err != nil {
		return "", err
	}
	tip := listing.Branches[branch]
	err := s.locked(ctx, func() error {
		intact := s.cache.intact()
		if intact && s.cache.Tips[branch] == tip {
			return nil
		}
		return s.update(ctx, branch, intact)
	})
	if err != nil {
		return "", err
	}
	return s.Cached().Branches[branch], nil
}

// update adds a branch's new commits to the cache, or fetches everything afresh.
func (s *Source) update(ctx context.Context, branch string, intact bool) error {
	if !intact {
		return s.rebuild(ctx, branch)
	}
	if s.cache.crowded() && s.rebuild(ctx, branch) == nil {
		return nil
	}
	got, err := s.network.remote(s.origin).fetch(ctx, s.cache.objects, request{
		branches: []string{branch},
		haves:    hashes(maps.Values(s.cache.Tips)),
	})
	if err != nil {
		if errors.Is(err, errSilent) || ctx.Err() != nil {
			return err
		}
		// Some servers cannot negotiate with go-git, but do serve a whole fetch.
		return s.rebuild(ctx, branch)
	}
	if got[branch] == "" {
		return s.vanished(branch)
	}
	s.cache.Tips[branch] = got[branch]
	return s.cache.seal()
}

// RequireBranch returns ErrNoBranch unless the branch is listed.
func (s *Source) RequireBranch(listing *Listing, branch string) error {
	_, listed := listing.Branches[branch]
	switch {
	case branch == "":
		return fmt.Errorf("%w: %s has no default branch; push one, or name it under environments", ErrNoBranch, s.origin)
	case !listed:
		return fmt.Errorf("%w: %s has no branch %q; push it, or correct the environment", ErrNoBranch, s.origin, branch)
	}
	return nil
}

func (s *Source) vanished(branch string) error {
	return fmt.Errorf("%w: %q was deleted from %s during the fetch", ErrNoBranch, branch, s.origin)
}

// rebuild fetches the known branches, and any named here, into a new store and
// carries the kept commits over. The old store goes only when that has worked.
func (s *Source) rebuild(ctx context.Context, wanted ...string) error {
	fresh, err := s.cache.newStore()
	if err != nil {
		return err
	}
	defer s.cache.discard(fresh)
	branches := slices.AppendSeq(slices.Clone(wanted), maps.Keys(s.cache.Tips))
	tips, err := s.network.remote(s.origin).fetch(ctx, fresh, request{branches: branches})
	if err != nil {
		return err
	}
	for _, branch := range wanted {
		if tips[branch] == "" {
			return s.vanished(branch)
		}
	}
	carried := slices.Concat(s.keep, hashes(slices.Values(s.cache.Whole)))
	if err := salvage(ctx, s.cache.objects, fresh, carried); err != nil {
		return err
	}
	return s.cache.replace(fresh, tips)
}

// Snapshot returns the files of a commit, having made sure that the cache holds
// all of them. It uses the network only for submodules that it has not seen and
// to repair damage. Verify the commit first, as it names those submodules.
func (s *Source) Snapshot(ctx context.Context, commit string) (*Snapshot, error) {
	if !plumbing.IsHash(commit) {
		return nil, fmt.Errorf("%w: %q is not a full commit hash", ErrNoCommit, commit)
	}
	hash := plumbing.NewHash(commit)
	if err := s.locked(ctx, func() error { return s.prepare(ctx, hash) }); err != nil {
		return nil, err
	}
	return &Snapshot{commit: hash.String(), root: commitNode(s.cache.objects, hash)}, nil
}

// prepare makes a commit whole. While the packs are as they were written that is
// known from the manifest; otherwise every file is read.
func (s *Source) prepare(ctx context.Context, commit plumbing.Hash) error {
	intact := s.cache.intact()
	if intact && slices.Contains(s.cache.Whole, commit.String()) {
		if s.cache.objects.holds(commit) {
			return nil
		}
		s.cache.objects.markDamaged()
		intact = false
	}
	if !intact {
		damage := s.readWhole(ctx, commit)
		if damage == nil {
			return nil
		}
		if err := s.rebuild(ctx); err != nil {
			return fmt.Errorf("commit %s is not whole in the cache (%w), and: %w", short(commit), damage, err)
		}
	}
	if err := s.complete(ctx, commit); err != nil {
		return err
	}
	return s.cache.noteWhole(commit, s.keep)
}

// complete fetches whatever the cache lacks of a commit and its submodules.
func (s *Source) complete(ctx context.Context, commit plumbing.Hash) error {
	if !s.cache.objects.holds(commit) {
		_, err := s.network.remote(s.origin).fetch(ctx, s.cache.objects, request{
			commit: commit,
			haves:  hashes(maps.Values(s.cache.Tips)),
		})
		if err != nil {
			return fmt.Errorf("%w: %s is not in the cache, and: %w", ErrNoCommit, short(commit), err)
		}
		if err := s.cache.seal(); err != nil {
			return err
		}
		if !s.cache.objects.holds(commit) {
			return fmt.Errorf("%w: %s is on no fetched branch of %s", ErrNoCommit, short(commit), s.origin)
		}
	}
	return s.fetchSubmodules(ctx, commit, s.base, 0)
}

// Check reads every file of a commit from the cache and compares it with its
// hash. Damage that it finds is repaired by the next Fetch or Snapshot.
func (s *Source) Check(ctx context.Context, commit string) error {
	return s.locked(ctx, func() error { return s.readWhole(ctx, plumbing.NewHash(commit)) })
}

// Resolve expands an abbreviated hash to a commit in the cache.
func (s *Source) Resolve(ctx context.Context, abbreviation string) (string, error) {
	var commit plumbing.Hash
	err := s.locked(ctx, func() (err error) {
		commit, err = s.cache.objects.expand(abbreviation)
		return err
	})
	if err != nil {
		return "", err
	}
	return commit.String(), nil
}

// locked runs f alone among the users of the cache, with the manifest up to date.
func (s *Source) locked(ctx context.Context, f func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	unlock, err := s.cache.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	s.cache.load()
	return f()
}
