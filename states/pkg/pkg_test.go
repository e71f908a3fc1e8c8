package pkg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine/brine/states/rig"
)

func aptMachine(t *testing.T, packages string) *rig.Machine {
	t.Parallel()
	rig.NeedPrograms(t, "apt-get", "dpkg-deb")
	m := rig.Bare(t)
	m.Write("/etc/apt/sources.list", "deb [trusted=yes] file:/srv/apt ./\n")
	m.Sh("apt-repo /srv/apt " + packages)
	return m
}

func wantStatuses(t *testing.T, ran []rig.State, want string) {
	t.Helper()
	var got []string
	for _, state := range ran {
		got = append(got, state.Status())
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("want %s, got %q: %+v", want, got, ran)
	}
}

func TestOneRefreshAndThenNoProcess(t *testing.T) {
	m := aptMachine(t, "a=1 b=1 c=1")
	m.Write("salt/x.sls", "a: pkg.installed\nb: {pkg.installed: [refresh: true]}\nc: pkg.installed\nd: pkg.removed\n")
	m.Write("salt/y.sls", "a: pkg.latest\nb: pkg.latest\nc: pkg.latest\n")
	m.Sh(`for program in apt-get apt-cache dpkg dpkg-query; do
		printf '#!/bin/sh\n[ "$(cat /proc/$PPID/comm)" != brine ] || echo %s "$*" >> /tmp/w/log\nexec /usr/bin/%s "$@"\n' $program $program > /usr/local/bin/$program
		chmod +x /usr/local/bin/$program
	done`)
	started := func() string { return m.Sh("touch log; cat log; rm log") }

	wantStatuses(t, m.Apply("x"), "changed changed changed ok")
	if log := started(); strings.Count(log, " update\n") != 1 || strings.Count(log, "apt-cache") != 1 {
		t.Errorf("want one refresh and one look at the index:\n%s", log)
	}
	wantStatuses(t, m.Apply("x"), "ok ok ok ok")
	if log := started(); log != "" {
		t.Errorf("with nothing to do, the run started:\n%s", log)
	}
	wantStatuses(t, m.Apply("y"), "ok ok ok")
	if log := started(); strings.Count(log, "\n") != 2 {
		t.Errorf("want one refresh and one look at the index:\n%s", log)
	}
}

func TestRepositoryAddedDuringTheRunIsRead(t *testing.T) {
	m := aptMachine(t, "a=1")
	m.Sh("apt-repo /srv/more b=1")
	m.Write("salt/x.sls", `
a: pkg.installed
/etc/apt/sources.list.d/more.list: {file.managed: [contents: "deb [trusted=yes] file:/srv/more ./"]}
b: pkg.installed
`)
	wantStatuses(t, m.Apply("x"), "changed changed changed")
}

// slowScript keeps dpkg at work, with its lock, until the test releases it.
const slowScript = "#!/bin/sh\ntouch /tmp/w/locked\nuntil [ -e /tmp/w/release ]; do sleep .05; done\n"

func TestLockIsAwaitedAndItsHolderNamed(t *testing.T) {
	m := aptMachine(t, "a=1 b=1")
	m.Write("payload/slow/DEBIAN/postinst", slowScript)
	m.Sh(`chmod 755 /srv/payload/slow/DEBIAN/postinst; apt-repo /srv/apt slow=1; apt-get update
		dpkg -i /srv/apt/slow_1.deb &
		until [ -e locked ]; do sleep .05; done`)

	m.Write("salt/x.sls", "a: {pkg.installed: [lock_timeout: 1]}\n")
	ran := m.Apply("x")
	wantStatuses(t, ran, "failed")
	if comment := fmt.Sprint(ran[0].Comment); !strings.Contains(comment, "(dpkg) holds the lock /var/lib/dpkg/lock-frontend") {
		t.Errorf("the holder is not named: %s", comment)
	}

	m.Write("salt/x.sls", "a: pkg.installed\n")
	m.Sh("(sleep .5; touch release) &")
	wantStatuses(t, m.Apply("x"), "changed")
}

func TestStoppingBrinesUnitLetsAnInstallFinish(t *testing.T) {
	t.Parallel()
	m := rig.Systemd(t)
	m.Write("/etc/apt/sources.list", "deb [trusted=yes] file:/srv/apt ./\n")
	m.Write("payload/slow/DEBIAN/postinst", slowScript)
	m.Write("salt/x.sls", "slow: pkg.installed\n")
	m.Sh(`chmod 755 /srv/payload/slow/DEBIAN/postinst; apt-repo /srv/apt slow=1
		systemd-run --unit=agent brine call -c /etc/salt --local state.apply x
		until [ -e locked ]; do sleep .05; done
		(until systemctl status agent | grep -q stop-sigterm; do sleep .05; done; touch release) &
		systemctl stop agent`)
	if status := m.Sh("dpkg-query -W -f '${Status}' slow"); status != "install ok installed" {
		t.Errorf("the package is left as %q", status)
	}
}

func TestHalfConfiguredPackageIsNotInstalled(t *testing.T) {
	m := aptMachine(t, "a=1")
	m.Write("payload/picky/DEBIAN/postinst", "#!/bin/sh\ntest -n \"$ACCEPTED\"\n")
	m.Sh("chmod 755 /srv/payload/picky/DEBIAN/postinst; apt-repo /srv/apt picky=1")
	m.Write("salt/x.sls", "picky: pkg.installed\n")
	wantStatuses(t, m.Apply("x"), "failed")
	wantStatuses(t, m.Apply("x"), "failed")
	m.Write("salt/x.sls", "picky: {pkg.installed: [env: {ACCEPTED: 'yes'}]}\n")
	wantStatuses(t, m.Apply("x"), "changed")
}

func TestUnknownNameIsNoPattern(t *testing.T) {
	m := aptMachine(t, "lib1x2=1")
	m.Write("salt/x.sls", "lib1.2: pkg.installed\n")
	wantStatuses(t, m.Apply("x"), "failed")
	if installed := m.Sh("dpkg-query -W"); installed != "" {
		t.Errorf("installed %s", installed)
	}
}

func BenchmarkParseDpkgStatus(b *testing.B) {
	var status strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&status, "Package: p%d\nStatus: install ok installed\nArchitecture: amd64\nVersion: 1.%d\nDescription: x\n%s\n",
			i, i, strings.Repeat(" a line of the long description\n", 20))
	}
	for b.Loop() {
		parseDpkgStatus(status.String(), "amd64")
	}
}

func TestRefreshedIndexListsTheNewestFirst(t *testing.T) {
	m := aptMachine(t, "one=1.0 one=2.0")
	for _, step := range []struct{ call, want string }{
		{"pkg.refresh_db", "file:/srv/apt"},
		{"pkg.list_repo_pkgs one nothing", `{"local":{"one":["2.0","1.0"]}}`},
		{"pkg.available_version one", `{"local":"2.0"}`},
	} {
		if got := m.Call(strings.Fields(step.call)...); !strings.Contains(strings.Join(strings.Fields(got.Stdout), ""), step.want) {
			t.Errorf("%s: got %s%s, want %s", step.call, got.Stdout, got.Stderr, step.want)
		}
	}
}
