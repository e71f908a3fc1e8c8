package host

import "sync"

type memo[T any] struct {
	mu         sync.Mutex
	loaded     bool
	generation int64
	stamp      Info
	value      T
}

func memoFor[T any](r *Reader, key string) *memo[T] {
	entry, ok := r.memos.Load(key)
	if !ok {
		entry, _ = r.memos.LoadOrStore(key, &memo[T]{})
	}
	return entry.(*memo[T])
}

// Memo returns what load gave under key, until the run next changes anything.
func Memo[T any](r *Reader, key string, load func() (T, error)) (T, error) {
	return FileMemo(r, key, "", load)
}

// FileMemo is Memo for what load derives from one file: it outlives changes
// that leave that file alone.
func FileMemo[T any](r *Reader, key, path string, load func() (T, error)) (T, error) {
	m := memoFor[T](r, key)
	m.mu.Lock()
	defer m.mu.Unlock()
	generation := r.generation.Load()
	if m.loaded && m.generation == generation {
		return m.value, nil
	}
	stamp, statErr := r.Stat(path)
	if !m.loaded || statErr != nil || !stamp.sameVersion(m.stamp) {
		loaded, err := load()
		if err != nil {
			return loaded, err
		}
		m.value = loaded
	}
	m.loaded, m.generation, m.stamp = true, generation, stamp
	return m.value, nil
}

// Once returns what load gave under key, for the whole run.
func Once[T any](r *Reader, key string, load func() T) T {
	m := memoFor[T](r, key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.loaded {
		m.value, m.loaded = load(), true
	}
	return m.value
}

// Forget marks every memo as possibly stale, as each change of a Writer does.
func (r *Reader) Forget() {
	r.generation.Add(1)
	r.upheavals.Add(1)
}
