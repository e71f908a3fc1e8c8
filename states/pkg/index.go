package pkg

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// offer is what the repositories have under one name.
type offer struct {
	// candidate is the version that an install would choose, or "".
	candidate string
	// versions has the newest first.
	versions []string
}

// index is what a run knows of the repositories. It is a cache of theirs and
// no part of the machine's configuration, so a plan may refresh it.
type index struct {
	mu sync.Mutex
	// refreshed holds how each refresh ended, by the sources that it read.
	refreshed map[indexKey]error
	offers    map[indexKey]map[string]offer
}

type indexKey struct {
	repositories
	// files changes whenever one of the files that matter does.
	files string
}

func (s system) index() *index {
	return host.Once(s.env.Host, "package index", func() *index {
		return &index{refreshed: map[indexKey]error{}, offers: map[indexKey]map[string]offer{}}
	})
}

// listing is the state of some files.
type listing struct {
	stamp string
	// changed is when the last of them was written. It is zero if there are none.
	changed time.Time
}

func (s system) list(patterns ...string) listing {
	listed, _ := host.Memo(s.env.Host, "listing of "+strings.Join(patterns, " "), func() (l listing, _ error) {
		var stamp []byte
		for _, pattern := range patterns {
			paths, _ := s.env.Host.Glob(pattern) // the patterns are constants
			for _, path := range paths {
				info, _ := s.env.Host.Lstat(path)
				stamp = fmt.Appendln(stamp, path, info.Size, info.Changed.UnixNano())
				if info.Changed.After(l.changed) {
					l.changed = info.Changed
				}
			}
		}
		l.stamp = string(stamp)
		return l, nil
	})
	return listed
}

// freshen refreshes the index, unless the state declines or the run has done so for these sources.
func (s system) freshen(ctx context.Context, o *options) error {
	sources, age := s.list(s.facts().sources...), s.list(s.facts().index...).changed
	valid := age.After(sources.changed) && time.Since(age) < time.Duration(o.CacheValidTime)*time.Second
	// Only root may write the index, and anyone may preview from the one that is there.
	if valid || !o.Refresh.Or(true) || s.env.Host.UID() != 0 {
		return nil
	}
	known := s.index()
	known.mu.Lock()
	err, done := known.refreshed[s.refreshKey(o)]
	known.mu.Unlock()
	if !done {
		_, err = s.refreshNow(ctx, o)
	}
	return err
}

func (s system) refreshKey(o *options) indexKey {
	key := indexKey{files: s.list(s.facts().sources...).stamp}
	// apt refreshes every repository, and dnf only those in use.
	if _, selective := s.manager.(dnf); selective {
		key.repositories = o.repositories
	}
	return key
}

func (s system) refreshNow(ctx context.Context, o *options) (value.Value, error) {
	if err := s.awaitLock(ctx, o.invocation); err != nil {
		return nil, err
	}
	known := s.index()
	known.mu.Lock()
	defer known.mu.Unlock()
	fates, err := s.refresh(ctx, o.repositories)
	s.env.Host.Forget()
	known.refreshed[s.refreshKey(o)] = err
	clear(known.offers)
	return fates, err
}

// Refresh brings the package index up to date with the repositories that are
// configured now, unless the run has already.
func Refresh(ctx context.Context, env *states.Env) error {
	s, err := open(env)
	if err != nil {
		return err
	}
	return s.freshen(ctx, new(defaultOptions()))
}

// offer returns what the index has under a name. It asks about all the run's packages at once.
func (s system) offer(ctx context.Context, name string, r repositories) (offer, error) {
	f := s.facts()
	key := indexKey{r, s.list(slices.Concat(f.sources, f.index, f.preferences)...).stamp}
	known := s.index()
	known.mu.Lock()
	defer known.mu.Unlock()
	if found, asked := known.offers[key][name]; asked {
		return found, nil
	}
	names := []string{name}
	if s.env.Graph != nil {
		for _, other := range s.env.Graph.Managed(states.KindPackage) {
			if validName(other) {
				names = append(names, s.canonical(other))
			}
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	offers, err := s.offers(ctx, names, r)
	if err != nil {
		return offer{}, err
	}
	if known.offers[key] == nil {
		known.offers[key] = map[string]offer{}
	}
	for _, name := range names {
		known.offers[key][name] = offers[name]
	}
	return offers[name], nil
}

// newer returns the candidate version of a package, or "" if none is on offer or it is no upgrade.
func (s system) newer(ctx context.Context, db *database, name string, r repositories) (string, error) {
	offered, err := s.offer(ctx, name, r)
	if offered.candidate == "" || slices.ContainsFunc(db.installed[name], func(v string) bool { return s.order(v, offered.candidate, false) >= 0 }) {
		return "", err
	}
	return offered.candidate, err
}

// provided reports whether name is a virtual package for which an installed one stands in.
func (s system) provided(ctx context.Context, db *database, name string, o *options) (bool, error) {
	if !db.provided[name] || db.installed[name] != nil {
		return false, nil
	}
	// With no index at all, a real package would pass for a virtual one.
	if s.list(s.facts().index...).changed.IsZero() {
		if err := s.freshen(ctx, o); err != nil {
			return false, err
		}
	}
	offered, err := s.offer(ctx, name, o.repositories)
	return offered.candidate == "", err
}
