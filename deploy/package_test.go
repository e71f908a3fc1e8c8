package deploy_test

import (
	"debug/elf"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"gopkg.in/yaml.v3"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/states/rig"
)

// dist is where build leaves the packages.
var dist string

func TestMain(m *testing.M) {
	var err error
	if dist, err = os.MkdirTemp("", "brine-dist-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dist)
	m.Run()
}

// build leaves out -trimpath, with which nothing in Go's cache could be used.
var build = sync.OnceValues(func() ([]byte, error) {
	command := exec.Command("./build", runtime.GOARCH)
	command.Env = append(os.Environ(), "DIST="+dist, "BUILD_FLAGS=")
	return command.CombinedOutput()
})

// deliver puts the package of a format in /srv/dist, under the name that the manual uses.
func deliver(t testing.TB, machine *rig.Machine, format string) {
	t.Helper()
	rig.NeedPrograms(t, "nfpm")
	if output, err := build(); err != nil {
		t.Fatalf("deploy/build: %v\n%s", err, output)
	}
	machine.Write("/srv/dist/brine_amd64."+format, readFile(t, filepath.Join(dist, "brine_"+runtime.GOARCH+"."+format)))
}

// freshServer runs systemd, and has brine only as a package to install.
func freshServer(t testing.TB) *rig.Machine {
	t.Helper()
	machine := rig.Systemd(t)
	machine.Sh("umount /usr/local/bin/brine; rm /usr/local/bin/brine")
	deliver(t, machine, "deb")
	return machine
}

func serve(t *testing.T, machine *rig.Machine, handler http.Handler) (url string) {
	listener := machine.Listen()
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(func() { _ = server.Close() })
	return "http://" + listener.Addr().String()
}

func expect(t *testing.T, machine *rig.Machine, script, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(machine.Sh(script)), " "); got != want {
		t.Fatalf("%s\n got %q\nwant %q", script, got, want)
	}
}

func await(machine *rig.Machine, condition string) {
	machine.Sh(shellquote.Join("timeout", "60", "sh", "-c", "until "+condition+"; do sleep 0.1; done") + " || { journalctl -u brine; false; }")
}

const (
	daemonPID = "systemctl show --property=MainPID --value brine"
	unitState = "systemctl show --property=ActiveState,UnitFileState --value "
)

// The slow command ends when the test says so. The upgrade is brine's own.
const lifeCycle = `
own daemon:
  cmd.run: [name: "sleep 600 >/dev/null 2>&1 & echo $! >/run/own.pid", creates: /run/own.pid]
slow:
  cmd.run: [name: "touch /run/begun; until [ -e /run/go ]; do sleep 0.1; done; echo $HOME >/run/ended", creates: /run/ended]
upgrade:
  pkg.installed: [sources: [brine: /srv/dist/newer.deb]]
last:
  file.managed: [name: /run/last, contents: done]
`

func TestDebianPackage(t *testing.T) {
	t.Parallel()
	machine := freshServer(t)
	machine.Sh("dpkg -i /srv/dist/brine_amd64.deb")
	expect(t, machine, unitState+"brine brine-run.timer", "inactive disabled inactive disabled")
	expect(t, machine, "systemd-analyze verify --man=no /usr/lib/systemd/system/brine* 2>&1", "")
	machine.Sh("cd /usr/share; ls man/man1/brine-enroll.1.gz bash-completion/completions/brine zsh/*/_brine fish/*/brine.fish")
	if commit, err := exec.Command("git", "rev-parse", "HEAD").Output(); err == nil {
		machine.Sh("brine version | grep " + string(commit))
	}
	machine.Sh(`dpkg-deb -R /srv/dist/brine_amd64.deb newer; sed -i 's/^Version: .*/Version: 999/' newer/DEBIAN/control
		dpkg-deb -Znone -b newer /srv/dist/newer.deb`)

	repo := gittest.New(t)
	repo.Commit("main", gittest.Files{"top.sls": "base: {'*': [site]}", "site.sls": lifeCycle})
	machine.Sh("brine enroll --yes --repo " + serve(t, machine, repo.Backend()) + "/infra.git")
	expect(t, machine, unitState+"brine", "active enabled")
	settings := machine.Sh("cat /etc/brine/brine.yaml")

	await(machine, "[ -e /run/begun ]")
	machine.Sh("systemctl stop --no-block brine")
	await(machine, "systemctl is-active brine | grep -q deactivating")
	expect(t, machine, "touch /run/go; systemctl stop brine; cat /run/ended; kill -0 $(cat /run/own.pid); test ! -e /run/last", "/root")

	old := strings.TrimSpace(machine.Sh("systemctl start brine; " + daemonPID))
	await(machine, fmt.Sprintf("[ -e /run/last ] && [ $(%s) != %s ] && systemctl is-active -q brine", daemonPID, old))
	expect(t, machine, "dpkg-query -Wf '${Version} '  brine; readlink /proc/$("+daemonPID+")/exe; kill -0 $(cat /run/own.pid)", "999 /usr/bin/brine")
	machine.Sh("brine history 3 | grep 'changed pkg.installed upgrade'; systemctl reload brine; brine doctor")
	if now := machine.Sh("cat /etc/brine/brine.yaml"); now != settings {
		t.Errorf("the upgrade changed the config from %q to %q", settings, now)
	}

	machine.Sh("rm /run/last; brine enroll --yes --timer")
	await(machine, "[ -e /run/last ]")
	expect(t, machine, unitState+"brine brine-run.timer", "inactive disabled active enabled")

	machine.Sh("dpkg --purge brine")
	expect(t, machine, "find /etc/systemd -name 'brine*'; systemctl is-active brine-run.timer || ls /etc/brine/brine.yaml /var/lib/brine/id",
		"inactive /etc/brine/brine.yaml /var/lib/brine/id")
}

func TestRPMPackage(t *testing.T) {
	t.Parallel()
	rig.NeedPrograms(t, "dnf", "rpm")
	machine := rig.Throwaway(t)
	deliver(t, machine, "rpm")
	const dnf = "dnf -qy --releasever=9 --disablerepo='*' "
	machine.Sh(dnf + "install /srv/dist/brine_amd64.rpm; /usr/bin/brine demo; ls /usr/lib/systemd/system/brine.service")
	machine.Sh("echo 'repo: /srv/infra' >/etc/brine/brine.yaml; " + dnf + "remove brine; test ! -e /usr/bin/brine; ls /etc/brine/brine.yaml")

	binary, err := elf.Open(filepath.Join(dist, "brine-linux-"+runtime.GOARCH))
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	if binary.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
}

// The example's last command runs against a server of the test's, given by later flags.
func TestCloudInitExampleEnrols(t *testing.T) {
	t.Parallel()
	var example struct{ Runcmd [][]string }
	if err := yaml.Unmarshal([]byte(readFile(t, "cloud-init.yaml")), &example); err != nil {
		t.Fatal(err)
	}
	repo := gittest.New(t)
	repo.Commit("prod", gittest.Files{"top.sls": "base: {'role:web': [match: grain, site]}", "site.sls": "web: test.nop"})
	server, folder := repo.ServeSSH(), t.TempDir()
	gittest.Run(t, "", "cp", server.SSHKey, filepath.Join(folder, "deploy_key"))
	fingerprint := strings.Fields(gittest.Run(t, "", "ssh-keygen", "-lf", server.KnownHosts))[1]
	arguments := append(example.Runcmd[len(example.Runcmd)-1][1:], "--repo", server.URL, "--host-key", fingerprint, "--wait=0",
		"--listen=127.0.0.1:0", "--no-start", "--config", folder+"/brine.yaml", "--state-dir", folder+"/state")
	gittest.Run(t, "", rig.Binary(t), arguments...)
	gittest.Run(t, "", rig.Binary(t), "run", "--config", folder+"/brine.yaml")
}
