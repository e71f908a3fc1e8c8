package main

import (
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/states/rig"
)

func TestCausesOfPackagesAndServices(t *testing.T) {
	t.Parallel()
	const states = `
package:
  pkg.installed: [name: cron]
conf:
  file.managed: [name: /etc/cron.d/job, contents: "# one"]
service:
  service.running: [name: cron, enable: true, watch: [file: conf]]
`
	machine := rig.Systemd(t)
	repo := machineNode(t, machine, site(states))
	runOn(t, machine, 0, "package:update conf:update service:reaction")
	runOn(t, machine, 0, "")
	machine.Sh("systemctl stop cron")
	runOn(t, machine, 0, "service:drift")
	machine.Sh("rm /etc/cron.d/job")
	runOn(t, machine, 0, "conf:drift service:reaction")
	// Enabling the service takes the place of its restart, as in Salt, but the restart stays owed.
	machine.Sh("systemctl reset-failed cron; systemctl disable cron; rm /etc/cron.d/job")
	runOn(t, machine, 0, "conf:drift service:drift")
	runOn(t, machine, 0, "service:reaction")
	machine.Sh("systemctl reset-failed cron; dpkg --remove cron")
	runOn(t, machine, 0, "package:drift")

	repo.Commit("main", site("nothing: test.nop"))
	runOn(t, machine, 0, "")
	if listed := machine.Sh("brine orphans | cut -d' ' -f1; systemctl is-active cron"); listed != "KIND\npackage\npath\nservice\nactive\n" {
		t.Errorf("the orphans and the service are %q", listed)
	}
}

func TestAStateCanRestartTheDaemon(t *testing.T) {
	t.Parallel()
	for function, arguments := range map[string]string{
		"service.running": "[name: brine, watch: [file: conf]]",
		"cmd.run":         "[name: systemctl daemon-reload && systemctl restart brine && true, onchanges: [file: conf]]",
	} {
		t.Run(function, func(t *testing.T) {
			t.Parallel()
			machine := rig.Systemd(t)
			machineNode(t, machine, site(fileState("conf", "one")+"self:\n  "+function+": "+arguments+"\n"+fileState("last", "one")))
			binary := strings.TrimSpace(machine.Sh("command -v brine"))
			machine.Write("/etc/systemd/system/brine.service", "[Service]\nType=notify\nKillMode=process\nTimeoutStopSec=1h\nExecStart="+binary+" daemon\n")
			machine.Sh("systemctl start brine; timeout 60 sh -c 'until brine history 2 >/dev/null 2>&1; do sleep 0.1; done'")
			if first := machine.Sh("brine history 1"); !strings.Contains(first, "changed "+function+" self") {
				t.Errorf("the run that restarted the daemon is recorded as:\n%s", first)
			}
			if second := machine.Sh("brine history 2; cat /mnt/last"); strings.Contains(second, function) {
				t.Errorf("the daemon was restarted again:\n%s", second)
			}
		})
	}
}

func TestARunReloadsGrains(t *testing.T) {
	t.Parallel()
	machine := rig.Throwaway(t)
	machineNode(t, machine, site(`
role:
  file.managed: [name: /etc/brine/grains, contents: 'role: web', reload_grains: true]
conf:
  file.managed: [name: ROOT/conf, source: 'salt://conf.j2', template: jinja]`, gittest.Files{"salt/conf.j2": "{{ grains.role }}"}))
	runOn(t, machine, 0, "role:update conf:update")
	if conf := machine.Sh("cat /mnt/conf"); conf != "web" {
		t.Errorf("the template saw the role %q", conf)
	}
}
