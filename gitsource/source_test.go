package gitsource

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/brine/brine/gitsource/gittest"
)

func TestFollowsABranch(t *testing.T) {
	eachTransport(t, "http https ssh git path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		first := repo.Commit("main", files{"a": "1", "b/c": "x"})
		stray := repo.Commit("stray", files{"top.sls": "stray"})
		s := open(t, configFor(t, server))
		old := pull(t, s, "main")
		if old.Commit() != first || s.cache.objects.has(plumbing.NewHash(stray)) {
			t.Fatalf("got %s, want %s and no other branch", old.Commit(), first)
		}
		store := s.cache.Store

		repo.Commit("main", files{"a": "2"})
		wantFile(t, pull(t, s, "main"), "a", "2")
		wantFile(t, old, "a", "1")

		repo.Branch("main", first)
		wantFile(t, pull(t, s, "main"), "a", "1")

		repo.Branch("main", stray)
		repo.Git("gc", "-q", "--prune=now")
		wantFile(t, pull(t, s, "main"), "top.sls", "stray")
		if s.cache.Store != store {
			t.Error("an ordinary fetch rebuilt the cache")
		}
	})
}

func TestQuietPollIsOneRequestAndWritesNothing(t *testing.T) {
	eachTransport(t, "http ssh git", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		repo.Commit("main", files{"a": "1"})
		config := configFor(t, server)
		pull(t, open(t, config), "main")
		manifest := filepath.Join(config.Dir, manifestName)
		before, requests := must(os.Stat(manifest)), server.Requests.Load()
		pull(t, open(t, config), "main")
		if got := server.Requests.Load() - requests; got != 1 {
			t.Errorf("made %d requests", got)
		}
		if !os.SameFile(before, must(os.Stat(manifest))) {
			t.Error("rewrote the manifest")
		}
	})
}

func TestWorksOfflineAfterARestart(t *testing.T) {
	eachTransport(t, "http path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		repo.Commit("main", files{"a": "not this"})
		commit := repo.Commit("trunk", files{"a": "1"})
		repo.Git("symbolic-ref", "HEAD", "refs/heads/trunk")
		config := configFor(t, server)
		pull(t, open(t, config), "trunk")
		check(t, os.RemoveAll(repo.Dir))

		s := open(t, config)
		_, err := s.List(t.Context())
		wantError(t, err, ErrUnreachable, "repository")
		if cached := s.Cached(); cached.Default != "trunk" || cached.Branches["trunk"] != commit {
			t.Fatalf("remembered %+v", cached)
		}
		wantFile(t, snapshotOf(t, s, commit), "a", "1")
		if mode := must(os.Stat(config.Dir)).Mode().Perm(); mode != 0o700 {
			t.Errorf("the cache has mode %o", mode)
		}
	})
}

func TestMissingBranches(t *testing.T) {
	eachTransport(t, "http git path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		s := open(t, configFor(t, server))
		_, err := poll(t, s, "main")
		wantError(t, err, ErrNoBranch, `no branch "main"`)
		_, err = poll(t, s, "")
		wantError(t, err, ErrNoBranch, "no default branch")

		repo.Commit("f/x", files{"a": "nested"})
		wantFile(t, pull(t, s, "f/x"), "a", "nested")
		stale := must(s.List(t.Context()))
		repo.DeleteBranch("f/x")
		repo.Commit("f", files{"a": "flat"})
		wantFile(t, pull(t, s, "f"), "a", "flat")
		_, err = poll(t, s, "f/x")
		wantError(t, err, ErrNoBranch, "f/x")
		_, err = s.Fetch(t.Context(), stale, "f/x")
		wantError(t, err, ErrNoBranch, "deleted")
	})
}

func TestAnotherURLForgetsTheBranches(t *testing.T) {
	repo := gittest.New(t)
	commit := repo.Commit("main", files{"a": "1"})
	config := Config{URL: "file://" + repo.Dir, Dir: t.TempDir()}
	pull(t, open(t, config), "main")
	config.URL = gittest.New(t).Dir
	s := open(t, config)
	if cached := s.Cached(); cached.Default != "" || len(cached.Branches) != 0 {
		t.Errorf("remembered %+v", cached)
	}
	wantFile(t, snapshotOf(t, s, commit), "a", "1")
}

func TestResolve(t *testing.T) {
	eachTransport(t, "http path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		old := repo.Commit("main", files{"a": "1"})
		repo.Commit("main", files{"a": "2"})
		s := open(t, configFor(t, server))
		pull(t, s, "main")
		for _, digits := range []int{7, 8, 40} {
			if got := must(s.Resolve(t.Context(), old[:digits])); got != old {
				t.Errorf("%d digits gave %s", digits, got)
			}
		}
		wantFile(t, snapshotOf(t, s, old), "a", "1")
		for _, bad := range []string{"", "abc", "main", "0000000000", old + "00", repo.Git("rev-parse", "main^{tree}")} {
			_, err := s.Resolve(t.Context(), bad)
			wantError(t, err, ErrNoCommit, "")
		}
		_, err := s.Snapshot(t.Context(), "1234567890123456789012345678901234567890")
		wantError(t, err, ErrNoCommit, "123456789012")
	})
}

func TestSHA256IsExplained(t *testing.T) {
	eachTransport(t, "http path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		check(t, os.RemoveAll(repo.Dir))
		gittest.Run(t, "", "git", "init", "-q", "--bare", "--object-format=sha256", "--initial-branch=main", repo.Dir)
		repo.Commit("main", files{"a": "1"})
		_, err := poll(t, open(t, configFor(t, server)), "main")
		wantError(t, err, ErrUnreachable, "SHA-256")
	})
}

func TestNeedsNoGitBinary(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("main", files{"a": "1"})
	clone := repo.Clone()
	t.Setenv("PATH", "")
	for _, url := range []string{repo.Dir, "file://" + repo.Dir, clone} {
		wantFile(t, pull(t, open(t, Config{URL: url, Dir: t.TempDir()}), "main"), "a", "1")
	}
}
