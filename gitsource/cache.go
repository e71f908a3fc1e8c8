package gitsource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	manifestName = "manifest.json"
	lockName     = "lock"
	storePrefix  = "store-"
	// maxPacks is where reading becomes slower than fetching afresh.
	maxPacks = 64
	// recentCommits is how many snapshots outlive a rebuild without being kept by name.
	recentCommits = 8
)

// manifest is the cache's only record. It stands in for git's refs, which go-git
// writes in place, and is replaced only after the packs that it names are synced.
type manifest struct {
	URL     string            `json:"url"`
	Store   string            `json:"store"`
	Default string            `json:"default_branch"`
	Tips    map[string]string `json:"tips"`
	// Submodules holds, by URL, commits whose history is in the store.
	Submodules map[string][]string `json:"submodules"`
	// Whole lists commits whose files and submodules are all here, oldest first.
	Whole []string         `json:"whole"`
	Files map[string]stamp `json:"files"`
}

// stamp is enough to notice that a pack was touched after it was synced.
type stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

// cache is a folder with a manifest and one store of objects, which the
// repository shares with its submodules.
type cache struct {
	manifest
	dir, url string
	objects  *store
}

func newCache(dir, url string) *cache {
	return &cache{dir: dir, url: url, objects: &store{}}
}

func (c *cache) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the git cache: %w", err)
	}
	lock := flock.New(filepath.Join(c.dir, lockName))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking the git cache: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

// load reads the manifest, which another process may have changed.
func (c *cache) load() {
	var m manifest
	raw, err := os.ReadFile(filepath.Join(c.dir, manifestName))
	if err != nil || json.Unmarshal(raw, &m) != nil || !filepath.IsLocal(m.Store) {
		// Without stamps the store counts as damaged, but it can still be salvaged.
		m = manifest{URL: m.URL, Default: m.Default, Store: c.oldestStore()}
	}
	if m.URL != c.url {
		m.URL, m.Default, m.Tips = c.url, "", nil
	}
	if m.Tips == nil {
		m.Tips = map[string]string{}
	}
	if m.Submodules == nil {
		m.Submodules = map[string][]string{}
	}
	if m.Store != c.Store || !maps.Equal(m.Files, c.Files) {
		c.objects.move(filepath.Join(c.dir, m.Store))
	}
	c.manifest = m
}

// oldestStore picks the store that was in use: any later one is an unfinished rebuild.
func (c *cache) oldestStore() string {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), storePrefix) {
			return entry.Name()
		}
	}
	return storePrefix + "none"
}

func (c *cache) save() error {
	raw, err := json.Marshal(c.manifest)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(c.dir, manifestName), raw, 0o600, renameio.WithTempDir(c.dir)); err != nil {
		return fmt.Errorf("writing the git cache: %w", err)
	}
	return syncPath(c.dir)
}

// intact reports whether the store is as it was sealed and no read of it has
// failed. It removes what an interrupted fetch left behind.
func (c *cache) intact() bool {
	found, err := c.objects.stamps()
	if err != nil || c.Files == nil || c.objects.damaged() {
		return false
	}
	for name, want := range c.Files {
		if found[name] != want {
			return false
		}
	}
	for name := range found {
		if _, sealed := c.Files[name]; !sealed {
			_ = os.Remove(filepath.Join(c.objects.packDir(), name))
			_ = c.objects.close()
		}
	}
	c.sweep()
	return true
}

// sweep removes earlier stores, unfinished ones and unfinished manifests.
func (c *cache) sweep() {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		name := entry.Name()
		if name != c.Store && strings.HasPrefix(name, storePrefix) || strings.HasPrefix(name, "."+manifestName) {
			_ = os.RemoveAll(filepath.Join(c.dir, name))
		}
	}
}

func (c *cache) crowded() bool { return len(c.Files) >= 2*maxPacks } // each pack has an index

// seal makes new packs durable, then records them.
func (c *cache) seal() error {
	files, err := c.objects.sync(c.Files)
	if err != nil {
		return err
	}
	c.Files = files
	return c.save()
}

func (c *cache) newStore() (*store, error) {
	c.sweep()
	fresh := &store{dir: filepath.Join(c.dir, fmt.Sprintf("%s%d", storePrefix, time.Now().UnixNano()))}
	if err := os.MkdirAll(fresh.packDir(), 0o700); err != nil {
		return nil, fmt.Errorf("creating the git cache: %w", err)
	}
	return fresh, nil
}

// discard removes a new store, unless it has become the current one.
func (c *cache) discard(fresh *store) {
	_ = fresh.close()
	c.load()
	c.sweep()
}

// replace makes fresh the current store.
func (c *cache) replace(fresh *store, tips map[string]string) error {
	files, err := fresh.sync(nil)
	if err != nil {
		return err
	}
	next := *c
	next.manifest = manifest{URL: c.URL, Default: c.Default, Store: filepath.Base(fresh.dir), Tips: tips, Files: files}
	return next.save()
}

// noteListing remembers the default branch, and forgets deleted branches.
func (c *cache) noteListing(listing *Listing) error {
	known := len(c.Tips)
	maps.DeleteFunc(c.Tips, func(branch, _ string) bool { return listing.Branches[branch] == "" })
	if known == len(c.Tips) && (listing.Default == "" || listing.Default == c.Default) {
		return nil
	}
	if listing.Default != "" {
		c.Default = listing.Default
	}
	return c.save()
}

// noteWhole records a commit as whole, and forgets old ones that nothing keeps.
func (c *cache) noteWhole(commit plumbing.Hash, keep []plumbing.Hash) error {
	wanted := slices.Concat(keep, hashes(maps.Values(c.Tips)))
	split := max(0, len(c.Whole)-recentCommits)
	older := slices.DeleteFunc(slices.Clone(c.Whole[:split]), func(old string) bool {
		return !slices.Contains(wanted, plumbing.NewHash(old))
	})
	c.Whole = slices.Concat(older, c.Whole[split:], []string{commit.String()})
	return c.save()
}

// stamps describes the files in the store's pack folder.
func (s *store) stamps() (map[string]stamp, error) {
	entries, err := os.ReadDir(s.packDir())
	if err != nil {
		return nil, err
	}
	found := make(map[string]stamp, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		found[entry.Name()] = stamp{info.Size(), info.ModTime().UnixNano()}
	}
	return found, nil
}

// sync flushes the packs that are not among the sealed ones, as go-git never does.
func (s *store) sync(sealed map[string]stamp) (map[string]stamp, error) {
	found, err := s.stamps()
	if err != nil {
		return nil, fmt.Errorf("writing the git cache: %w", err)
	}
	maps.DeleteFunc(found, func(name string, _ stamp) bool { return !strings.HasPrefix(name, "pack-") })
	paths := []string{s.packDir()}
	if sealed == nil {
		paths = append(paths, filepath.Dir(s.packDir()), s.dir)
	}
	for name, now := range found {
		if sealed[name] != now {
			paths = append(paths, filepath.Join(s.packDir(), name))
		}
	}
	for _, path := range paths {
		if err := syncPath(path); err != nil {
			return nil, fmt.Errorf("writing the git cache: %w", err)
		}
	}
	return found, nil
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
