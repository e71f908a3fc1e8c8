// Package gittest builds repositories with the real git and serves them on
// loopback, for tests. A test is skipped if a program that it needs is missing.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a repository whose default branch is main.
type Repo struct {
	// Dir is the bare repository, which also works as a URL. The repositories that
	// Sibling makes lie beside it, and share its servers.
	Dir string
	t   testing.TB
}

// New creates an empty repository named infra.git.
func New(t testing.TB) *Repo { return create(t, filepath.Join(t.TempDir(), "infra.git")) }

// Sibling creates a repository that a submodule can name as "../"+name.
func (r *Repo) Sibling(name string) *Repo { return create(r.t, filepath.Join(r.root(), name)) }

func create(t testing.TB, dir string) *Repo {
	t.Helper()
	Run(t, "", "git", "init", "-q", "--bare", "--template=", "--initial-branch=main", dir)
	return &Repo{Dir: dir, t: t}
}

func (r *Repo) root() string { return filepath.Dir(r.Dir) }

// Git runs git in the repository and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.Pipe("", args...)
}

// Pipe is Git with standard input.
func (r *Repo) Pipe(input string, args ...string) string {
	r.t.Helper()
	return Run(r.t, input, "git", append([]string{"-C", r.Dir}, args...)...)
}

// Tip returns the commit of a branch, or "" if there is no such branch.
func (r *Repo) Tip(branch string) string {
	r.t.Helper()
	// The brackets make it a pattern, which a longer name does not match.
	last := len(branch) - 1
	return r.Git("for-each-ref", "--format=%(objectname)", "refs/heads/"+branch[:last]+"["+branch[last:]+"]")
}

// Branch points a branch at any revision, as a push or a force-push would.
func (r *Repo) Branch(name, revision string) {
	r.t.Helper()
	r.Git("update-ref", "refs/heads/"+name, revision)
}

// DeleteBranch removes a branch.
func (r *Repo) DeleteBranch(name string) {
	r.t.Helper()
	r.Git("update-ref", "-d", "refs/heads/"+name)
}

// Merge makes a merge commit of from on into, and returns it.
func (r *Repo) Merge(into, from string) string {
	r.t.Helper()
	tree := r.Git("merge-tree", "--write-tree", into, from)
	commit := r.Git("commit-tree", "-m", "Merge "+from, "-p", into, "-p", from, tree)
	r.Branch(into, commit)
	return commit
}

// Clone returns a new working clone.
func (r *Repo) Clone() string {
	r.t.Helper()
	dir := r.t.TempDir()
	Run(r.t, "", "git", "clone", "-q", r.Dir, dir)
	return dir
}

// Run runs a program, apart from the user's git configuration, and returns its trimmed output.
func Run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	cmd := command(t, program, args...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), need(t, program), args...)
	cmd.Env = append(os.Environ(),
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	return cmd
}

func need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("needs %s", program)
	}
	return path
}

// WriteFile puts text in a new temporary file, for its owner only, and returns the path.
func WriteFile(t testing.TB, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}
