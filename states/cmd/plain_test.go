package cmd

import (
	"os"
	"testing"

	"github.com/brine/brine/states/host"
)

func TestALineEndsAsItWouldInTheShell(t *testing.T) {
	folder := t.TempDir()
	for name, mode := range map[string]os.FileMode{"no-shebang": 0o755, "not-executable": 0o644} {
		if err := os.WriteFile(folder+"/"+name, []byte("echo from a script\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	s, machine := settings{Shell: "/bin/sh", Cwd: folder}, host.New(nil)
	for _, line := range []string{
		"ls  -1 .", "ls absent", "printenv PWD", "A=1 printenv A", "ls no*", "ls . # note", "ls\nls", "echo -e x", "cd /", "exit 3",
		"no-such-program", "./no-shebang", "./not-executable", folder, " ",
	} {
		got, err := s.runLine(t.Context(), machine, line)
		want, _ := s.runArgs(t.Context(), machine, line, []string{s.Shell, "-c", line})
		if got.PID, want.PID = 0, 0; got != want || err != nil {
			t.Errorf("%q: got %+v (%v), want %+v", line, got, err, want)
		}
	}
}
