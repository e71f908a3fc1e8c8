package rig

import (
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestMachinesKeepTheirChanges(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *Machine{"throwaway": Throwaway, "bare": Bare, "systemd": Systemd} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := start(t)
			m.Sh("echo a > /etc/rig-edited; echo a > /etc/rig-removed")
			before := m.Snapshot()
			if changed := before.Differences(m.Snapshot()); len(changed) > 0 {
				t.Errorf("an idle machine changed %q", changed)
			}
			m.Sh("echo b > /etc/rig-edited; rm /etc/rig-removed; touch /tmp/w/new")
			want := []string{"/etc/rig-edited", "/etc/rig-removed", "/tmp/w/new"}
			if changed := before.Differences(m.Snapshot()); !slices.Equal(changed, want) {
				t.Errorf("changed %q, want %q", changed, want)
			}
			if _, err := os.Stat("/etc/rig-edited"); err == nil {
				t.Error("a write reached the real machine")
			}
			if links := m.Sh("ip -o link show up"); strings.Count(links, "\n") != 1 {
				t.Errorf("want only loopback, got %s", links)
			}
			if mounts := m.Sh("cat /proc/mounts"); !strings.Contains(mounts, " /proc/sys proc ro") {
				t.Errorf("the kernel's settings can be written:\n%s", mounts)
			}
		})
	}
}

func TestListenServesTheMachine(t *testing.T) {
	NeedPrograms(t, "curl")
	m := Throwaway(t)
	listener := m.Listen()
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { //nolint:errcheck // ends with the listener
		_, _ = io.WriteString(w, "hello")
	}))
	if got := m.Sh("curl -sS http://" + listener.Addr().String()); got != "hello" {
		t.Errorf("got %q", got)
	}
}
