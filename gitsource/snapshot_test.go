package gitsource

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/brine/brine/gitsource/gittest"
)

// eachKind runs a test on the same files as a commit and as a working tree.
func eachKind(t *testing.T, content files, test func(*testing.T, *Snapshot)) {
	repo := gittest.New(t)
	repo.Commit("main", content)
	t.Run("commit", func(t *testing.T) { test(t, pull(t, open(t, configFor(t, repo.ServeHTTP())), "main")) })
	t.Run("working tree", func(t *testing.T) { test(t, must(openClone(t, repo.Clone()).WorkTree(t.Context()))) })
}

func TestSnapshotIsAnFS(t *testing.T) {
	content := files{
		"a.b": "1", "a/b": "2", "a0": "", "run": gittest.Executable("#!/bin/sh"), "é ü": "3",
		"link": gittest.Link("a/b"), "a/up": gittest.Link("../a.b"),
	}
	eachKind(t, content, func(t *testing.T, s *Snapshot) {
		check(t, fstest.TestFS(s, "a.b", "a/b", "a0", "run", "é ü", "link", "a/up"))
		for name, want := range map[string]fs.FileMode{"run": 0o755, "a0": 0o644, "a": fs.ModeDir | 0o755} {
			if got := must(s.Stat(name)).Mode(); got != want {
				t.Errorf("%s has mode %v", name, got)
			}
		}
	})
}

func TestLinksStayInside(t *testing.T) {
	outside := gittest.WriteFile(t, "outside")
	content := files{
		"a/b/file": "inside", "a/near": "near", "dir": gittest.Link("a/b/"), "chain": gittest.Link("dir/./file"),
		"back": gittest.Link("dir/../near"), "absolute": gittest.Link(outside), "loop": gittest.Link("loop"),
		"out": gittest.Link("a/../../file"), "dangling": gittest.Link("nothing"), "config": gittest.Link(".git/config"),
		"pointer": lfsPrefix + "\noid sha256:00\nsize 9\n",
	}
	eachKind(t, content, func(t *testing.T, s *Snapshot) {
		wantFiles(t, s, files{"dir/file": "inside", "chain": "inside", "back": "near"})
		for name, want := range map[string]error{
			"absolute": errOutside, "out": errOutside, "loop": syscall.ELOOP, "../file": fs.ErrInvalid, "pointer": errLFS,
			"dangling": fs.ErrNotExist, "a/near/x": fs.ErrNotExist, "config": fs.ErrNotExist, ".git/config": fs.ErrNotExist,
		} {
			_, err := s.Open(name)
			wantError(t, err, want, name)
			_, err = s.ReadFile(name)
			wantError(t, err, want, name)
		}
		if got := must(s.ReadLink("absolute")); got != outside {
			t.Errorf("the link reads %q", got)
		}
	})
}

func TestWorkingTreeLeavesOutAPipe(t *testing.T) {
	dir := t.TempDir()
	check(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	folder := must(OpenFolder(dir))
	_, err := folder.ReadFile("pipe")
	wantError(t, err, fs.ErrNotExist, "pipe")
	check(t, folder.Close())
}

func TestOddNamesHideNoOthers(t *testing.T) {
	eachTransport(t, "http path", func(t *testing.T, repo *gittest.Repo, server *gittest.Server) {
		blob := repo.Pipe("x", "hash-object", "-w", "--stdin")
		var entries strings.Builder
		for _, name := range []string{"..", ".git", "Icon\r", "git~1", "z"} {
			fmt.Fprintf(&entries, "100644 blob %s\t%s\x00", blob, name)
		}
		repo.Branch("main", repo.Git("commit-tree", "-m", "Odd", repo.Pipe(entries.String(), "mktree", "-z")))
		s := pull(t, open(t, configFor(t, server)), "main")
		if got := fmt.Sprintf("%q", must(fs.Glob(s, "*"))); got != `["Icon\r" "git~1" "z"]` {
			t.Errorf("listed %s", got)
		}
		if got := must(s.Stat("z")).Sys().(Blob).BlobID(); got != blob {
			t.Errorf("the blob is %s, want %s", got, blob)
		}
	})
}

func TestExplodingTreeIsRefused(t *testing.T) {
	repo := gittest.New(t)
	entry := "100644 blob " + repo.Pipe("x", "hash-object", "-w", "--stdin")
	var tree string
	for range 5 {
		var entries strings.Builder
		for i := range 100 {
			fmt.Fprintf(&entries, "%s\t%d\n", entry, i)
		}
		tree = repo.Pipe(entries.String(), "mktree")
		entry = "040000 tree " + tree
	}
	repo.Branch("main", repo.Git("commit-tree", "-m", "Ten billion files", tree))
	_, err := poll(t, open(t, configFor(t, repo.ServeHTTP())), "main")
	wantError(t, err, nil, "more than 2000000 files")
}

func TestConcurrentReaders(t *testing.T) {
	repo, content := gittest.New(t), manyFiles(200)
	content["large"] = strings.Repeat("large\n", largeBlob/2)
	repo.Commit("main", content)
	s := open(t, configFor(t, repo.ServeHTTP()))
	snapshot := pull(t, s, "main")
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			for name, want := range content {
				if got, err := snapshot.ReadFile(name); err != nil || string(got) != want {
					t.Errorf("%s: %v", name, err)
				}
			}
			if err := s.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	readers.Wait()
}

func TestLargeFileStreams(t *testing.T) {
	const size = 16 << 20
	content := strings.Repeat(rand.Text()[:16], size/16)
	repo := gittest.New(t)
	repo.Commit("main", files{"large": content})
	config := configFor(t, repo.ServeHTTP())
	s := open(t, config)
	snapshot := pull(t, s, "main")
	digest := sha256.New()
	stream := func() error {
		f := must(snapshot.Open("large"))
		_, err := io.Copy(digest, f)
		return errors.Join(err, f.Close())
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	check(t, stream())
	runtime.ReadMemStats(&after)
	if [32]byte(digest.Sum(nil)) != sha256.Sum256([]byte(content)) {
		t.Error("the content differs")
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > size/4 {
		t.Errorf("allocated %d bytes", used)
	}

	pack := glob(config.Dir, packs)[0]
	check(t, os.Chmod(pack, 0o600))
	check(t, os.Truncate(pack, must(os.Stat(pack)).Size()/2))
	wantError(t, stream(), ErrDamaged, "")
}

func BenchmarkQuietPoll(b *testing.B) {
	repo := gittest.New(b)
	repo.Commit("main", manyFiles(2000))
	for _, name := range []string{"path", "http"} {
		config := configFor(b, transports[name](repo))
		pull(b, open(b, config), "main")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := must(Open(config))
				must(pull(b, s, "main").ReadDir("."))
				check(b, s.Close())
			}
		})
	}
}

func BenchmarkRead2000Files(b *testing.B) {
	repo, content := gittest.New(b), manyFiles(2000)
	commit := repo.Commit("main", content)
	s := open(b, configFor(b, repo.ServeHTTP()))
	pull(b, s, "main")
	for b.Loop() {
		snapshot := snapshotOf(b, s, commit)
		for name := range content {
			must(snapshot.Stat(name))
			must(snapshot.ReadFile(name))
		}
		check(b, s.Close())
	}
}

func BenchmarkFirstFetchOf20000Commits(b *testing.B) {
	repo := gittest.New(b)
	var script strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&script, "commit refs/heads/main\ncommitter test <test@example.com> %d +0000\ndata 0\nM 100644 inline d%d/f%d\ndata 26\n%s\n", i+1, i%40, i%2000, rand.Text())
	}
	repo.Pipe(script.String(), "fast-import", "--quiet")
	for _, name := range []string{"path", "http"} {
		server := transports[name](repo)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pull(b, open(b, configFor(b, server)), "main")
			}
		})
	}
}
