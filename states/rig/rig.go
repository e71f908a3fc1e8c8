// Package rig is test support. It builds the brine binary and gives a test a
// machine of its own to change: a copy-on-write view of this one, or a
// container that runs a real systemd. Neither has a network beyond loopback.
package rig

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// needRoot skips the test for any other user.
func needRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
}

// NeedPrograms skips the test unless each program is on the PATH.
func NeedPrograms(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
}

// Binary returns the path of brine, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("building brine: %v", err)
	}
	return path
}

// build keeps one binary for each checkout, so that only the first test process links it.
var build = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	checkout := filepath.Dir(strings.TrimSpace(string(goMod)))
	if err := dependOn(checkout); err != nil {
		return "", err
	}
	folder := cached(fmt.Sprintf("build-%.6x", sha256.Sum256([]byte(checkout))))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	binary := filepath.Join(folder, "brine")
	command := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/brine")
	command.Dir, command.Env = checkout, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return binary, nil
})

// dependOn opens each folder of the checkout, which tells go test's result
// cache that the test depends on the files there.
func dependOn(checkout string) error {
	return filepath.WalkDir(checkout, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		return err
	})
}

func cached(name string) string {
	folder, err := os.UserCacheDir()
	if err != nil {
		folder = os.TempDir()
	}
	return filepath.Join(folder, "brine", name)
}
