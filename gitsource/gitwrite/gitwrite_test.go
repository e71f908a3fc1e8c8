package gitwrite_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/gitsource/gitwrite"
)

func TestGitAcceptsWhatIsWritten(t *testing.T) {
	dir := t.TempDir()
	git := func(args ...string) string { return gittest.Run(t, "", "git", append([]string{"-C", dir}, args...)...) }
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must := func(commit string, err error) string {
		t.Helper()
		check(err)
		return commit
	}
	r, err := gitwrite.Create(dir, "main")
	check(err)
	must(r.Commit("main", "Start", gittest.Files{"a/b": "1", "a.b": "1", "a0": "1"}))
	check(r.Branch("team/dev", "main"))
	ahead := must(r.Commit("team/dev", "Change", gittest.Files{"a/b": "2"}))
	if got := must(r.Merge("main", "team/dev")); got != ahead {
		t.Errorf("did not fast-forward: %s", got)
	}
	must(r.Commit("main", "Ours", gittest.Files{"a0": "ours"}))
	must(r.Commit("team/dev", "Theirs", gittest.Files{"new": "theirs"}))
	merged := must(r.Merge("main", "team/dev"))
	if again := must(r.Merge("main", "team/dev")); again != merged || git("rev-parse", "main^2") != git("rev-parse", "team/dev") {
		t.Errorf("merged to %s, then to %s", merged, again)
	}
	check(r.Checkout())
	if got := git("grep", "-h", "."); got != "1\n2\nours\ntheirs" {
		t.Errorf("the files hold %q", got)
	}
	if got := git("status", "--short") + git("fsck", "--strict"); got != "" {
		t.Errorf("git says %s", got)
	}
	must(r.Commit("team/dev", "Clash", gittest.Files{"a0": "theirs"}))
	if _, err := r.Merge("main", "team/dev"); err == nil || !strings.Contains(err.Error(), "a0") {
		t.Errorf("a conflict gave %v", err)
	}
	for _, name := range []string{"../out", "a"} {
		if _, err := r.Commit("main", "Bad", gittest.Files{name: ""}); err == nil {
			t.Errorf("committed %q", name)
		}
	}
	edited := filepath.Join(dir, "a.b")
	check(os.WriteFile(edited, []byte("mine"), 0o600))
	if err := r.Checkout(); err == nil || git("status", "--short") != "M a.b" {
		t.Errorf("a second checkout gave %v", err)
	}
}
