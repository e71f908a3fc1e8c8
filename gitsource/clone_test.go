package gitsource

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
)

func openClone(t *testing.T, dir string) *Clone {
	t.Helper()
	c, err := OpenClone(dir, Auth{})
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func revision(t *testing.T, c *Clone, name string) *Snapshot {
	t.Helper()
	s, err := c.Snapshot(t.Context(), name)
	check(t, err)
	return s
}

func TestCloneRevisions(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit("main", files{"salt/a": "1"})
	repo.Git("tag", "-a", "-m", "First", "v1", first)
	repo.Commit("main", files{"salt/a": "2"})
	repo.Branch("dev", "main")
	repo.Commit("dev", files{"salt/a": "3"})
	repo.Branch(first[:5], "dev")
	dir := repo.Clone()
	check(t, os.WriteFile(filepath.Join(dir, "salt/a"), []byte("edited"), 0o600))

	c := openClone(t, filepath.Join(dir, "salt"))
	for name, want := range map[string]string{"HEAD": "2", "HEAD~1": "1", "main^": "1", "v1": "1", first[:7]: "1", "origin/dev": "3", "dev": "3", first[:5]: "3", "@~1": "1"} {
		wantFile(t, revision(t, c, name), "salt/a", want)
	}
	wantFile(t, must(c.WorkTree(t.Context())), "salt/a", "edited")
	for _, name := range []string{"absent", "HEAD~9", "", "a..b", "HEAD@{1}", "HEAD:salt"} {
		_, err := c.Snapshot(t.Context(), name)
		wantError(t, err, ErrNoCommit, "no revision")
	}
	_, err := openClone(t, repo.Dir).WorkTree(t.Context())
	wantError(t, err, nil, "bare")
	_, err = OpenClone(t.TempDir(), Auth{})
	wantError(t, err, nil, "no git repository")
}

func TestKindsOfClone(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("main", files{"a": "1"})
	repo.Commit("main", files{"a": "2"})
	for name, args := range map[string][]string{
		"shallow": {"clone", "-q", "--depth=1", "file://" + repo.Dir},
		"shared":  {"clone", "-q", "--shared", repo.Dir},
		"linked":  {"-C", repo.Clone(), "worktree", "add", "-q", "--detach"},
		"sparse":  {"clone", "-q", "--sparse", repo.Dir},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			gittest.Run(t, "", "git", append(args, dir)...)
			wantFile(t, revision(t, openClone(t, dir), "HEAD"), "a", "2")
			wantFile(t, pull(t, open(t, Config{URL: dir, Dir: t.TempDir()}), "main"), "a", "2")
		})
	}
}

func TestCloneSubmodules(t *testing.T) {
	repo := gittest.New(t)
	formula := repo.Sibling("formula.git")
	repo.Commit("main", files{
		"formulas/f": gittest.Submodule(formula.Commit("main", files{"a": "pinned"})),
		modulesFile:  modules("formulas/f", "../formula.git"),
	})
	server, dir := repo.ServeHTTP(), repo.Clone()
	both := func() {
		t.Helper()
		wantFile(t, revision(t, openClone(t, dir), "HEAD"), "formulas/f/a", "pinned")
		wantFile(t, must(openClone(t, dir).WorkTree(t.Context())), "formulas/f/a", "pinned")
	}
	gittest.Run(t, "", "git", "-C", dir, "remote", "set-url", "origin", strings.Replace(server.URL, "://", "://ci:token@", 1))
	both()

	gittest.Run(t, "", "git", "-C", dir, "submodule", "update", "-q", "--init")
	server.Set(gittest.Down)
	both()
}
