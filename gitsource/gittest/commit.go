package gittest

import (
	"fmt"
	"strings"
	"time"
)

// Files maps paths to contents, or to Deleted, a Link, an Executable or a Submodule.
type Files = map[string]string

// special starts a content that carries its git mode.
const special = "\x00mode "

// Deleted removes a file.
const Deleted = special + "000000"

// Link is a symbolic link.
func Link(target string) string { return special + "120000" + target }

// Executable is a file with its executable bit set.
func Executable(content string) string { return special + "100755" + content }

// Submodule pins a commit. Its URL goes in .gitmodules.
func Submodule(commit string) string { return special + "160000" + commit }

// Commit changes files on a branch and returns the new commit. A branch that does
// not exist starts with no history: call Branch first to fork it from another.
func (r *Repo) Commit(branch string, files Files) string {
	r.t.Helper()
	commit := r.stage(branch, files)
	r.Branch(branch, commit)
	return commit
}

// CommitSigned is Commit with a signature. The branch never points at an unsigned commit.
func (r *Repo) CommitSigned(branch string, key Key, files Files) string {
	r.t.Helper()
	args := append([]string{"GNUPGHOME=" + key.home, "git", "-C", r.Dir}, key.options...)
	args = append(args, "commit-tree", "-S", "-m", "Signed change", r.stage(branch, files)+"^{tree}")
	if tip := r.Tip(branch); tip != "" {
		args = append(args, "-p", tip)
	}
	commit := Run(r.t, "", "env", args...)
	r.Branch(branch, commit)
	return commit
}

// stage writes a commit on top of a branch, which it does not move.
func (r *Repo) stage(branch string, files Files) string {
	r.t.Helper()
	var script strings.Builder
	now := time.Now()
	message := fmt.Sprintf("Change %d", now.UnixNano())
	fmt.Fprintf(&script, "commit refs/staged\nmark :1\ncommitter test <test@example.com> %d +0000\ndata %d\n%s\n", now.Unix(), len(message), message)
	if tip := r.Tip(branch); tip != "" {
		fmt.Fprintf(&script, "from %s\n", tip)
	}
	for name, content := range files {
		mode := "100644"
		if rest, ok := strings.CutPrefix(content, special); ok {
			mode, content = rest[:len(mode)], rest[len(mode):]
		}
		switch mode {
		case "000000":
			fmt.Fprintf(&script, "D %q\n", name)
		case "160000":
			fmt.Fprintf(&script, "M %s %s %q\n", mode, content, name)
		default:
			fmt.Fprintf(&script, "M %s inline %q\ndata %d\n%s\n", mode, name, len(content), content)
		}
	}
	// The reset leaves no ref behind.
	script.WriteString("\nget-mark :1\nreset refs/staged\n")
	return r.Pipe(script.String(), "fast-import", "--quiet")
}
