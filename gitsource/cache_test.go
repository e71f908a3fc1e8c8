package gitsource

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
)

func manyFiles(n int) files {
	many := files{}
	for i := range n {
		many[fmt.Sprintf("d%d/f%d", i%10, i)] = strings.Repeat(rand.Text(), 3) + rand.Text()
	}
	return many
}

func wantFiles(t testing.TB, snapshot *Snapshot, want files) {
	t.Helper()
	for name, content := range want {
		wantFile(t, snapshot, name, content)
	}
}

func rewrite(pattern string, edit func([]byte) []byte) func(string) error {
	return func(dir string) error {
		name := glob(dir, pattern)[0]
		edited := edit(must(os.ReadFile(name)))
		if err := os.Remove(name); err != nil {
			return err
		}
		return os.WriteFile(name, edited, 0o600)
	}
}

func remove(pattern string) func(string) error {
	return func(dir string) error { return os.RemoveAll(glob(dir, pattern)[0]) }
}

func cut(raw []byte) []byte { return raw[:len(raw)/2] }
func empty([]byte) []byte   { return nil }

func flip(raw []byte) []byte {
	for i := range 4 {
		raw[len(raw)*3/4+i] ^= 0xff
	}
	return raw
}

const (
	packs   = "store-*/objects/pack/*.pack"
	indexes = "store-*/objects/pack/*.idx"
)

var damages = map[string]struct {
	do func(dir string) error
	// readable says that the objects are unharmed.
	readable bool
}{
	"pack cut short":     {do: rewrite(packs, cut)},
	"pack emptied":       {do: rewrite(packs, empty)},
	"pack changed":       {do: rewrite(packs, flip)},
	"pack missing":       {do: remove(packs)},
	"index cut short":    {do: rewrite(indexes, cut)},
	"index emptied":      {do: rewrite(indexes, empty)},
	"index missing":      {do: remove(indexes)},
	"store deleted":      {do: remove("store-*")},
	"cache deleted":      {do: os.RemoveAll},
	"manifest emptied":   {do: rewrite(manifestName, empty), readable: true},
	"manifest cut short": {do: rewrite(manifestName, cut), readable: true},
	"manifest missing":   {do: remove(manifestName), readable: true},
}

func TestDamageIsRepaired(t *testing.T) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, content := gittest.New(t), manyFiles(100)
			commit, server := repo.Commit("main", content), repo.ServeHTTP()
			config := configFor(t, server)
			s := open(t, config)
			early := pull(t, s, "main")
			check(t, s.Close())
			check(t, damage.do(config.Dir))

			server.Set(gittest.Down)
			if _, err := s.Snapshot(t.Context(), commit); (err == nil) != damage.readable {
				t.Fatalf("with the server down, Snapshot gave %v", err)
			}
			server.Set(gittest.Up)
			wantFiles(t, pull(t, s, "main"), content)
			wantFiles(t, early, content)
			if stores := glob(config.Dir, "store-*"); len(stores) != 1 {
				t.Errorf("left %v", stores)
			}
		})
	}
}

func TestSnapshotRepairsWithoutAFetch(t *testing.T) {
	repo, content := gittest.New(t), manyFiles(100)
	commit := repo.Commit("main", content)
	config := configFor(t, repo.ServeHTTP())
	pull(t, open(t, config), "main")
	check(t, rewrite(packs, flip)(config.Dir))
	wantFiles(t, snapshotOf(t, open(t, config), commit), content)
}

func TestRotThatKeepsSizeAndTimeIsRepairedOnceRead(t *testing.T) {
	repo, content := gittest.New(t), manyFiles(100)
	commit, server := repo.Commit("main", content), repo.ServeHTTP()
	lose := func(object string) func([]byte) []byte {
		return func(index []byte) []byte {
			hash := must(hex.DecodeString(repo.Git("rev-parse", object)))
			index[bytes.Index(index, hash)+len(hash)-1]++
			return index
		}
	}
	for _, rot := range []struct {
		pattern string
		edit    func([]byte) []byte
	}{{packs, flip}, {indexes, lose("main")}, {indexes, lose("main:d0")}, {indexes, lose("main:d0/f0")}} {
		config := configFor(t, server)
		pull(t, open(t, config), "main")
		file := glob(config.Dir, rot.pattern)[0]
		written := must(os.Stat(file)).ModTime()
		check(t, rewrite(rot.pattern, rot.edit)(config.Dir))
		check(t, os.Chtimes(file, written, written))

		wantError(t, open(t, config).Check(t.Context(), commit), nil, "")
		s := open(t, config)
		wantFiles(t, pull(t, s, "main"), content)
		check(t, s.Check(t.Context(), commit))
	}
}

func TestKeptCommitOutlivesItsBranchAndRebuilds(t *testing.T) {
	eachTransport(t, "http path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		formula := repo.Sibling("formula.git")
		kept := repo.Commit("prod", files{
			"a": "in force", "f": gittest.Submodule(formula.Commit("main", files{"init.sls": "formula"})),
			modulesFile: modules("f", "../formula.git"),
		})
		config := configFor(t, server)
		s := open(t, config)
		pull(t, s, "prod")
		repo.DeleteBranch("prod")
		repo.Git("gc", "-q", "--prune=now")
		check(t, os.RemoveAll(formula.Dir))

		s.Keep(kept)
		for i := range 2 {
			check(t, remove(manifestName)(config.Dir))
			repo.Commit("main", files{"a": fmt.Sprint(i)})
			pull(t, s, "main")
		}
		check(t, os.RemoveAll(repo.Dir))
		wantFiles(t, snapshotOf(t, open(t, config), kept), files{"a": "in force", "f/init.sls": "formula"})
	})
}

func TestPacksAndDescriptorsStayBounded(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	config := configFor(t, repo.ServeHTTP())
	s := open(t, config)
	repo.Commit("dev", files{"a": "dev"})
	dev := pull(t, s, "dev")
	for i := range maxPacks + 5 {
		repo.Commit("main", files{"a": fmt.Sprint(i)})
		wantFile(t, pull(t, s, "main"), "a", fmt.Sprint(i))
	}
	if n := len(glob(config.Dir, packs)); n > 10 {
		t.Errorf("%d packs remain", n)
	}
	if n := len(s.cache.Whole); n > recentCommits+3 {
		t.Errorf("the manifest lists %d commits", n)
	}
	wantFile(t, dev, "a", "dev")
	check(t, s.Close())
	for _, descriptor := range glob("/proc/self/fd", "*") {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, config.Dir) {
			t.Errorf("%s is still open", target)
		}
	}
}

func TestLeftoversAreSwept(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("main", files{"a": "1"})
	config := Config{URL: repo.Dir, Dir: t.TempDir()}
	s := open(t, config)
	pull(t, s, "main")
	leftovers := []string{
		filepath.Join(s.cache.objects.packDir(), "tmp_pack_1"),
		filepath.Join(s.cache.objects.packDir(), "pack-"+strings.Repeat("1", 40)+".idx"),
		filepath.Join(config.Dir, "store-9"),
		filepath.Join(config.Dir, ".manifest.json123"),
	}
	for _, name := range leftovers {
		check(t, os.WriteFile(name, []byte("partial"), 0o600))
	}
	wantFile(t, pull(t, s, "main"), "a", "1")
	for _, name := range leftovers {
		if _, err := os.Stat(name); err == nil {
			t.Errorf("%s remains", name)
		}
	}
}

func TestServerThatCannotNegotiateGetsAWholeFetch(t *testing.T) {
	repo := gittest.New(t)
	backend := repo.Backend()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body := peek(r); strings.Contains(body, "have ") || r.Method == http.MethodPost && !strings.Contains(body, "multi_ack") {
			http.Error(w, "no", http.StatusBadRequest)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	s := open(t, Config{URL: server.URL + "/infra.git", Dir: t.TempDir()})
	for _, content := range []string{"1", "2"} {
		repo.Commit("main", files{"a": content})
		wantFile(t, pull(t, s, "main"), "a", content)
	}
}

func TestSourcesShareACache(t *testing.T) {
	repo, content := gittest.New(t), manyFiles(50)
	repo.Commit("main", content)
	config := configFor(t, repo.ServeHTTP())
	var all sync.WaitGroup
	for range 4 {
		s := open(t, config)
		all.Go(func() {
			snapshot, err := poll(t, s, "main")
			if err == nil {
				err = s.Check(t.Context(), snapshot.Commit())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if n := len(glob(config.Dir, packs)); n != 1 {
		t.Errorf("fetched %d packs", n)
	}
}
