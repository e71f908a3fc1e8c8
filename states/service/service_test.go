package service

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine/brine/states/rig"
)

const unitState = `
/etc/systemd/system/demo.service:
  file.managed:
    - contents: |
        [Service]
        Environment=WORD=%s
        ExecStart=/bin/sh -c 'echo $WORD >> /tmp/w/starts; exec sleep infinity'
        ExecStartPost=/bin/sleep .1
demo:
  service.running:
    - %s: [file: /etc/systemd/system/demo.service]
`

func applyWithoutFailure(t *testing.T, m *rig.Machine, sls string) []rig.State {
	t.Helper()
	m.Write("salt/x.sls", sls)
	ran := m.Apply("x")
	for _, state := range ran {
		if state.Status() == "failed" {
			t.Fatalf("%s: %v", state.Key, state.Comment)
		}
	}
	return ran
}

func TestChangedUnitIsReadAgain(t *testing.T) {
	t.Parallel()
	m := rig.Systemd(t)
	m.Write("salt/x.sls", fmt.Sprintf(unitState, "one", "watch"))
	if state := m.Apply("x", "test=True")[1]; state.Status() != "pending" {
		t.Errorf("a unit that an earlier state writes is %s: %v", state.Status(), state.Comment)
	}
	for _, word := range []string{"one", "one", "two", "two"} {
		applyWithoutFailure(t, m, fmt.Sprintf(unitState, word, "watch"))
	}
	applyWithoutFailure(t, m, fmt.Sprintf(unitState, "unwatched", "require"))
	if got := m.Sh("cat starts; systemctl show --value -p NeedDaemonReload demo"); got != "one\ntwo\nno\n" {
		t.Errorf("want one start for each watched change and no stale unit, got %q", got)
	}
}

func TestStartLimitDoesNotKeepAServiceDown(t *testing.T) {
	t.Parallel()
	m := rig.Systemd(t)
	m.Write("/etc/systemd/system/demo.service", "[Unit]\nStartLimitIntervalSec=1h\nStartLimitBurst=1\n[Service]\nExecStart=/bin/sleep infinity\n")
	m.Sh("systemctl start demo; if systemctl restart demo; then exit 1; fi")
	applyWithoutFailure(t, m, "demo: service.running\n")
	m.Sh("systemctl is-active demo")
}

func TestUnitsAreAskedAboutTogether(t *testing.T) {
	t.Parallel()
	m := rig.Systemd(t)
	m.Write("/usr/local/bin/systemctl", "#!/bin/sh\necho \"$*\" >> /tmp/w/log\nexec /usr/bin/systemctl \"$@\"\n")
	m.Sh("chmod +x /usr/local/bin/systemctl")
	applyWithoutFailure(t, m, "dbus: {service.running: [enable: true]}\nsystemd-journald: service.running\nabsent: service.dead\nrescue: service.dead\n")
	if log := m.Sh("cat log"); strings.Count(log, "\n") != 1 {
		t.Errorf("want one question, got:\n%s", log)
	}
}

func TestOwnUnitRestartsAfterTheRun(t *testing.T) {
	t.Parallel()
	m := rig.Systemd(t)
	m.Write("salt/x.sls", `
/tmp/w/config: {file.managed: [contents: new]}
agent: {service.running: [watch: [file: /tmp/w/config]]}
sleep .3; touch /tmp/w/last: {cmd.run: [creates: /tmp/w/last]}
`)
	m.Write("/etc/systemd/system/agent.service", `[Service]
ExecStart=/bin/sh -c 'brine call -c /etc/salt --local --out json state.apply x >> /tmp/w/reports; exec sleep infinity'
ExecStartPre=/bin/sh -c 'ls /tmp/w/last >> /tmp/w/starts || echo first >> /tmp/w/starts'
`)
	m.Sh(`systemctl start agent; until grep -q "already running" reports; do sleep .05; done`)
	if starts := m.Sh("cat starts"); starts != "first\n/tmp/w/last\n" {
		t.Errorf("want one restart, after the last state: %q", starts)
	}
	first := rig.Result{Stdout: m.Sh("cat reports")}.States()
	if len(first) != 3 || first[1].Status() != "changed" || first[2].Status() != "changed" {
		t.Errorf("the first run's report is not whole: %+v", first)
	}
}

func TestListingsFollowAUnit(t *testing.T) {
	t.Parallel()
	m := rig.Systemd(t)
	m.Write("/etc/systemd/system/demo.service", "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n")
	for _, step := range []struct {
		call   string
		listed bool
	}{
		{"systemctl_reload", false}, {"get_all", true}, {"get_running", false},
		{"start demo", false}, {"force_reload demo", false}, {"get_running", true},
	} {
		got := m.Call(strings.Fields("service." + step.call)...)
		if got.Code != 0 || strings.Contains(got.Stdout, `"demo"`) != step.listed {
			t.Errorf("%s: status %d, %s%s", step.call, got.Code, got.Stdout, got.Stderr)
		}
	}
}
