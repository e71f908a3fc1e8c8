package rig

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

//go:embed systemd.sh
var systemdScript string

// Systemd returns a small Debian that has booted under a real systemd. It can
// install the packages that .ci/systemd-tree downloaded.
func Systemd(t testing.TB) *Machine {
	t.Helper()
	needNamespaces(t)
	NeedPrograms(t, "systemd-nspawn", "pgrep")
	tree := cached("systemd-tree")
	if _, err := os.Stat(filepath.Join(tree, ".recipe")); err != nil {
		t.Skip("needs the tree that .ci/systemd-tree builds")
	}
	script := exec.Command("sh", "-ec", systemdScript, "sh", t.TempDir(), Binary(t), tree)
	// In its own process group, it outlives an interrupted test for long enough to clean up.
	script.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS, Setpgid: true}
	pid, err := strconv.Atoi(strings.TrimSpace(boot(t, script)))
	must(t, err)
	m := attach(t, pid, fmt.Sprintf("/proc/%d/fd/3", script.Process.Pid))
	m.systemd = true
	m.Write("/etc/hosts", "127.0.0.1 localhost minion1\n")
	m.copyEmbedded("machine/etc/salt", "/etc/salt", 0o644)
	return m
}
