package gitsource

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
)

type files = gittest.Files

// transports starts each kind of server, and a stand-in for paths, which need none.
var transports = map[string]func(*gittest.Repo) *gittest.Server{
	"http":  (*gittest.Repo).ServeHTTP,
	"https": (*gittest.Repo).ServeHTTPS,
	"ssh":   (*gittest.Repo).ServeSSH,
	"git":   (*gittest.Repo).ServeDaemon,
	"path":  func(r *gittest.Repo) *gittest.Server { return &gittest.Server{URL: r.Dir} },
}

func eachTransport(t *testing.T, names string, test func(*testing.T, *gittest.Repo, *gittest.Server)) {
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t)
			test(t, repo, transports[name](repo))
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configFor(t testing.TB, s *gittest.Server) Config {
	return Config{
		URL: s.URL, Dir: filepath.Join(t.TempDir(), "git"),
		Auth: Auth{SSHKey: s.SSHKey, KnownHosts: s.KnownHosts, TokenFile: s.TokenFile, CAFile: s.CAFile},
	}
}

func open(t testing.TB, c Config) *Source {
	t.Helper()
	s, err := Open(c)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// poll does what a cycle does for one branch.
func poll(t testing.TB, s *Source, branch string) (*Snapshot, error) {
	listing, err := s.List(t.Context())
	if err != nil {
		return nil, err
	}
	commit, err := s.Fetch(t.Context(), listing, branch)
	if err != nil {
		return nil, err
	}
	return s.Snapshot(t.Context(), commit)
}

func pull(t testing.TB, s *Source, branch string) *Snapshot {
	t.Helper()
	snapshot, err := poll(t, s, branch)
	check(t, err)
	return snapshot
}

func snapshotOf(t testing.TB, s *Source, commit string) *Snapshot {
	t.Helper()
	snapshot, err := s.Snapshot(t.Context(), commit)
	check(t, err)
	return snapshot
}

func wantFile(t testing.TB, fsys fs.FS, name, want string) {
	t.Helper()
	if got, err := fs.ReadFile(fsys, name); err != nil || string(got) != want {
		t.Fatalf("%s holds %.60q (%v), want %.60q", name, got, err, want)
	}
}

// wantError checks an error's text, and its kind unless that is nil.
func wantError(t testing.TB, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want %v with %q", err, kind, text)
	}
}

func glob(dir, pattern string) []string { return must(filepath.Glob(filepath.Join(dir, pattern))) }
