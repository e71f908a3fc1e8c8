package host

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// aheadBatch is how many paths are looked at in one go, and aheadMaxSize the largest file that is read.
	aheadBatch   = 48
	aheadMaxSize = 16 << 10
	// aheadMaxAge keeps a slow state from handing the next ones an old view.
	aheadMaxAge = 50 * time.Millisecond
	// aheadCalm is how many paths must need no change before looking ahead seems worth it.
	aheadCalm = 4
)

// glimpse is what was at a path a moment ago.
type glimpse struct {
	upheavals int64
	at        time.Time
	info      Info
	// content is nil if the file was not read.
	content []byte
}

// lookahead makes a run's system calls on another core, just before its states need them.
type lookahead struct {
	paths    []string
	place    map[string]int
	glimpses []atomic.Pointer[glimpse]
	// reached is the latest place that a state asked for.
	reached atomic.Int64
	// replaced holds the path and the identity of each file that the run has replaced.
	replaced sync.Map

	mu                    sync.Mutex
	upheavals             int64
	calm, requested, kept int
}

// Expect names the paths that states will look at, in order.
func (r *Reader) Expect(paths []string) {
	ahead := &lookahead{paths: paths, place: make(map[string]int, len(paths)), glimpses: make([]atomic.Pointer[glimpse], len(paths))}
	for i := len(paths) - 1; i >= 0; i-- {
		ahead.place[paths[i]] = i
	}
	r.ahead.Store(ahead)
}

// Glance is Lstat for a comparison: its answer may be a moment old, but never older than the run's last change.
func (r *Reader) Glance(path string) (Info, error) {
	ahead := r.ahead.Load()
	if i, expected := ahead.find(path); expected {
		ahead.advance(r, i)
	}
	if seen := r.glimpsed(path); seen != nil {
		return seen.info, nil
	}
	return r.Lstat(path)
}

func (a *lookahead) find(path string) (int, bool) {
	if a == nil {
		return 0, false
	}
	i, expected := a.place[path]
	return i, expected
}

func (r *Reader) glimpsed(path string) *glimpse {
	ahead := r.ahead.Load()
	if i, expected := ahead.find(path); expected {
		if seen := ahead.glimpses[i].Load(); seen != nil && seen.upheavals == r.upheavals.Load() && time.Since(seen.at) < aheadMaxAge {
			_, byName := ahead.replaced.Load(path)
			if _, byAlias := ahead.replaced.Load(seen.info.identity()); !byName && !byAlias {
				return seen
			}
		}
	}
	return nil
}

// forgetFile is Forget after a regular file was replaced, which leaves the view of other files good.
func (r *Reader) forgetFile(path string, old Info) {
	r.generation.Add(1)
	if ahead := r.ahead.Load(); ahead != nil {
		ahead.replaced.Store(path, true)
		ahead.replaced.Store(old.identity(), true)
	}
}

// advance forgets what lies before place i, and keeps a batch or two ready after it.
func (a *lookahead) advance(r *Reader, i int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i < a.kept || i > a.requested+aheadBatch && a.calm > 0 {
		a.calm = 0 // a requisite pulled this state out of its turn
		return
	}
	a.reached.Store(int64(i))
	for ; a.kept < i; a.kept++ {
		a.glimpses[a.kept].Store(nil)
	}
	if now := r.upheavals.Load(); now != a.upheavals {
		a.upheavals, a.calm, a.requested = now, 0, i
	}
	if a.calm++; a.calm >= aheadCalm && a.requested < min(i+aheadBatch, len(a.paths)) {
		from := max(a.requested, i+1)
		a.requested = min(from+aheadBatch, len(a.paths))
		go a.look(r, from, a.requested, a.upheavals)
	}
}

func (a *lookahead) look(r *Reader, from, to int, upheavals int64) {
	for i := from; i < to && r.upheavals.Load() == upheavals; i++ {
		if int64(i) <= a.reached.Load()+1 {
			continue // the run will be there first
		}
		seen := &glimpse{upheavals: upheavals, at: time.Now()}
		if seen.info, _ = r.Lstat(a.paths[i]); !seen.info.Exists() {
			continue
		}
		if seen.info.IsRegular() && seen.info.Size > 0 && seen.info.Size <= aheadMaxSize {
			if content, err := r.ReadFile(a.paths[i]); err == nil {
				seen.content = content
			}
		}
		a.glimpses[i].Store(seen)
	}
}
