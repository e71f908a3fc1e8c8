package rig

import (
	"bufio"
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"sync"
	"syscall"
	"testing"
)

var (
	//go:embed throwaway.sh
	throwawayScript string
	//go:embed machine tools
	embedded embed.FS
)

const namespaces = syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWNET | syscall.CLONE_NEWIPC

// ownFolders start empty on every throwaway machine.
var ownFolders = []string{"srv", "etc/salt", "etc/brine", "var/lib/brine"}

// Throwaway returns a copy-on-write view of this machine, with its accounts and
// packages. It has no init system, /sys or disks, and of the kernel's settings
// only net.* can be written.
func Throwaway(t testing.TB) *Machine {
	t.Helper()
	m := throwaway(t, ownFolders)
	m.copyEmbedded("machine/etc/salt", "/etc/salt", 0o644)
	return m
}

// Bare is Throwaway reset to what the conformance cases were recorded on: the
// files in machine/, no home folders, and no package installed or on offer.
func Bare(t testing.TB) *Machine {
	t.Helper()
	m := throwaway(t, append([]string{
		"home", "etc/apt/sources.list.d", "etc/apt/apt.conf.d", "var/lib/apt/lists", "var/spool/cron/crontabs",
	}, ownFolders...))
	for _, file := range []string{"/var/lib/dpkg/statoverride", "/var/lib/dpkg/status", "/etc/apt/sources.list"} {
		m.Write(file, "")
	}
	m.copyEmbedded("machine", "/", 0o644)
	return m
}

// namespacesError is why root may not make namespaces, as in a default container.
var namespacesError = sync.OnceValue(func() error {
	probe := exec.Command("true")
	probe.SysProcAttr = &syscall.SysProcAttr{Cloneflags: namespaces}
	return probe.Run()
})

func needNamespaces(t testing.TB) {
	t.Helper()
	needRoot(t)
	NeedPrograms(t, "nsenter", "mount", "pivot_root", "ip")
	if err := namespacesError(); err != nil {
		t.Skipf("needs to make namespaces: %v", err)
	}
}

func throwaway(t testing.TB, emptied []string) *Machine {
	t.Helper()
	needNamespaces(t)
	first := exec.Command("sh", append([]string{"-ec", throwawayScript, "sh", t.TempDir(), Binary(t)}, emptied...)...)
	first.SysProcAttr = &syscall.SysProcAttr{Cloneflags: namespaces}
	boot(t, first)
	return attach(t, first.Process.Pid, fmt.Sprintf("/proc/%d/fd/3", first.Process.Pid))
}

// boot starts a machine's script and returns the line that says it is ready.
// The script ends the machine when its input closes, so a test that dies leaves nothing running.
func boot(t testing.TB, script *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	script.Env, script.Stderr = environment, &complaints
	input, err := script.StdinPipe()
	must(t, err)
	output, err := script.StdoutPipe()
	must(t, err)
	must(t, script.Start())
	stop := sync.OnceFunc(func() {
		_ = input.Close()
		_ = script.Wait() // the machine's end has no result to judge
	})
	t.Cleanup(stop)
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		stop()
		t.Fatalf("the machine did not start: %s", &complaints)
	}
	return line
}

func (m *Machine) copyEmbedded(from, to string, mode fs.FileMode) {
	m.t.Helper()
	files, err := fs.Sub(embedded, from)
	must(m.t, err)
	must(m.t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return m.write(path.Join(to, name), content, mode)
	}))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
