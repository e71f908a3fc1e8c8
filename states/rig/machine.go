package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

var environment = []string{
	"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
	"HOME=/root", "LANG=C.UTF-8", "TZ=UTC", "SHELL=/bin/sh",
}

// runSeconds bounds each Run, so that a hang fails one test and not the suite.
const runSeconds = "120"

// Machine is a root of its own, which lasts until the test ends. Commands start
// in /tmp/w, with brine and the scripts in tools/ on their PATH. /etc/salt/minion
// names /srv/salt and /srv/pillar as roots.
type Machine struct {
	t       testing.TB
	pid     int
	root    *os.Root
	upper   string // the overlay's upper layer
	systemd bool
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func attach(t testing.TB, pid int, upper string) *Machine {
	t.Helper()
	// Through an os.Root, no absolute symlink can lead a write to the real machine.
	root, err := os.OpenRoot(fmt.Sprintf("/proc/%d/root", pid))
	must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	m := &Machine{t: t, pid: pid, root: root, upper: upper}
	m.copyEmbedded("tools", "/usr/local/bin", 0o755)
	return m
}

// Command returns a command for the test to start itself, such as a server. Its
// process is nsenter, which passes on no signal: send those with Sh.
func (m *Machine) Command(args ...string) *exec.Cmd {
	command := exec.Command("nsenter", append([]string{"-a", "-t", strconv.Itoa(m.pid), "env", "-C", "/tmp/w"}, args...)...)
	command.Env = environment
	return command
}

// Run runs a command, which may fail.
func (m *Machine) Run(args ...string) Result {
	m.t.Helper()
	command := m.Command(append([]string{"timeout", "--foreground", "--signal=KILL", runSeconds}, args...)...)
	// Files, because a pipe would keep Run waiting for a background child.
	stdout, stderr := m.memoryFile(), m.memoryFile()
	command.Stdout, command.Stderr = stdout, stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(m.t, err)
	}
	return Result{Stdout: m.drain(stdout), Stderr: m.drain(stderr), Code: command.ProcessState.ExitCode()}
}

func (m *Machine) memoryFile() *os.File {
	fd, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
	must(m.t, err)
	return os.NewFile(uintptr(fd), "output")
}

func (m *Machine) drain(file *os.File) string {
	defer file.Close()
	content, err := os.ReadFile(fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
	must(m.t, err)
	return string(content)
}

// Sh runs a script in which every command must succeed, and returns its standard output.
func (m *Machine) Sh(script string) string {
	m.t.Helper()
	result := m.Run("sh", "-ec", script)
	if result.Code != 0 {
		m.t.Fatalf("exit status %d from: %s\n%s%s", result.Code, script, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Write makes a file and its folders. A relative name lands under /srv.
func (m *Machine) Write(name, text string) {
	m.t.Helper()
	if !path.IsAbs(name) {
		name = path.Join("/srv", name)
	}
	must(m.t, m.write(name, []byte(text), 0o644))
}

func (m *Machine) write(name string, content []byte, mode fs.FileMode) error {
	name = strings.TrimPrefix(name, "/")
	if err := m.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return m.root.WriteFile(name, content, mode)
}

// Listen returns a listener on the machine's loopback, for a server that runs in the test.
func (m *Machine) Listen() net.Listener {
	m.t.Helper()
	// The thread must come back and live on: its end would kill the servers that it started with a Pdeathsig.
	runtime.LockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	must(m.t, err)
	defer home.Close()
	away, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", m.pid))
	must(m.t, err)
	defer away.Close()
	must(m.t, unix.Setns(int(away.Fd()), unix.CLONE_NEWNET))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(m.t, unix.Setns(int(home.Fd()), unix.CLONE_NEWNET))
	runtime.UnlockOSThread()
	must(m.t, err)
	m.t.Cleanup(func() { _ = listener.Close() })
	return listener
}
