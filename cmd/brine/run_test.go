package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal returns what `brine run` writes to a pseudo-terminal.
func (n *testNode) onTerminal(environment ...string) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	n.must(err)
	defer screen.Close()
	n.must(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	n.must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	n.must(err)
	command := n.command("run")
	command.Stdout, command.Stderr, command.Env = terminal, terminal, append([]string{"TERM=xterm"}, environment...)
	n.must(errors.Join(command.Start(), terminal.Close()))
	shown, _ := io.ReadAll(screen) // it ends with EIO when brine exits
	n.must(command.Wait())
	return string(shown)
}

func TestOnlyATerminalGetsColourProgressAndPrivateDiffs(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "hidden")+"    - mode: 600\n")
	node.run(0, "conf:update")
	const green = "\x1b[32m"

	node.write("conf", "by hand\n")
	node.mentions(node.onTerminal(), "[0/1] conf", green+"        +hidden")
	node.write("conf", "by hand\n")
	if shown := node.onTerminal("NO_COLOR=1"); strings.Contains(shown, green) || !strings.Contains(shown, "+hidden") {
		t.Errorf("with NO_COLOR it shows %q", shown)
	}
	node.write("conf", "by hand\n")
	if piped := node.brine(0, "run"); strings.ContainsAny(piped, "\x1b\r") || strings.Contains(piped, "hidden") {
		t.Errorf("a pipe gets %q", piped)
	}
}
