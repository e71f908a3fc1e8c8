package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/rig"
)

const (
	crashFiles  = 12
	crashStates = `
{% for i in range(12) %}
file{{ i }}:
  file.managed:
    - name: ROOT/file{{ i }}
    - source: salt://content
    - onchanges_in: [cmd: restart]
{% endfor %}
restart:
  cmd.run:
    - name: cat ROOT/file* | sort -u > ROOT/loaded.$$ && mv ROOT/loaded.$$ ROOT/loaded
`
)

func crashContent(version int) string { return strings.Repeat(fmt.Sprintln(version), 5000) }

// Each round commits a new version, edits a file by hand, and kills the run that
// converges them at a random moment. BRINE_SOAK=full makes ten times as many kills.
func TestKillingARunTearsAndLosesNothing(t *testing.T) {
	kills := 20
	if os.Getenv("BRINE_SOAK") == "full" {
		kills = 200
	}
	repo, node := nodeWith(t, crashStates, gittest.Files{"salt/content": crashContent(0)})
	node.brine(0, "run")
	window, midway := 100*time.Millisecond, 0
	for version, killed := 1, 0; killed < kills; version++ {
		repo.Commit("main", gittest.Files{"salt/content": crashContent(version)})
		edited, edit := fmt.Sprint("file", rand.IntN(crashFiles)), fmt.Sprint("edit ", version)
		node.write(edited, edit)
		run := node.start(node.command("run"))
		delay := rand.N(window)
		time.Sleep(delay)
		// The window follows the length of a run, whatever the machine and its load.
		if run.end(syscall.SIGKILL) == -1 {
			killed++
			window += window / 10
		} else {
			window = delay + time.Millisecond
		}
		if updated := node.countWholeFiles(version, edited, edit); updated > 0 && updated < crashFiles {
			midway++
		}
		node.checkRecovery(version, edited, edit)
	}
	t.Logf("%d kills, %d of them between the first file and the last", kills, midway)
}

// countWholeFiles wants each file wholly old or wholly new, and counts the new ones.
func (n *testNode) countWholeFiles(version int, edited, edit string) (updated int) {
	for i := range crashFiles {
		name, old := fmt.Sprint("file", i), crashContent(version-1)
		if name == edited {
			old = edit
		}
		switch content, err := os.ReadFile(n.path(name)); string(content) {
		case crashContent(version):
			updated++
		case old:
		default:
			n.t.Fatalf("%s is torn: %d bytes (%v)", name, len(content), err)
		}
	}
	return updated
}

func (n *testNode) checkRecovery(version int, edited, edit string) {
	n.await("the killed run's command to end", func() bool {
		busy, _ := filepath.Glob(n.path("loaded.*"))
		return busy == nil
	})
	var run report.Run
	n.decode(&run, 0, "run")
	for _, state := range run.States {
		if state.Drifted() && state.ID != edited {
			n.t.Fatalf("%s counts as drift, and nobody touched it", state.ID)
		}
	}
	if updated := n.countWholeFiles(version, "", ""); updated != crashFiles {
		n.t.Fatalf("the next run converged %d files", updated)
	}
	n.holds("loaded", fmt.Sprint(version))
	n.must(filepath.WalkDir(filepath.Dir(n.root), func(path string, entry fs.DirEntry, err error) error {
		if name := entry.Name(); strings.HasPrefix(name, host.TempPrefix) || strings.HasSuffix(name, ".new") || strings.HasPrefix(name, "tmp_") {
			return fmt.Errorf("%s outlived the next run", path)
		}
		return err
	}))
	n.brine(0, "restore", n.path(edited))
	n.holds(edited, edit)
	n.write(edited, crashContent(version))
}

// machineNode gives a machine a config for a repository that the test serves.
func machineNode(t *testing.T, machine *rig.Machine, files gittest.Files) *gittest.Repo {
	repo := gittest.New(t)
	repo.Commit("main", files)
	listener := machine.Listen()
	server := &http.Server{Handler: repo.Backend(), ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(func() { _ = server.Close() })
	machine.Write("/etc/brine/brine.yaml", fmt.Sprintf("repo: http://%s/infra.git\ngrains: {root: /mnt}\n", listener.Addr()))
	return repo
}

// runOn makes a cycle on a machine, as testNode.run does.
func runOn(t *testing.T, machine *rig.Machine, code int, want string) {
	t.Helper()
	var run report.Run
	result := machine.Run("brine", "run", "--out", "json")
	if err := json.Unmarshal([]byte(result.Stdout), &run); err != nil || result.Code != code || outline(run) != want {
		t.Fatalf("got %q and exit code %d, want %q and %d\n%s%s", outline(run), result.Code, want, code, result.Stdout, result.Stderr)
	}
}

func TestAFullDiskTearsAndLosesNothing(t *testing.T) {
	t.Parallel()
	machine := rig.Throwaway(t)
	repo := machineNode(t, machine, site(fileState("conf", "one")+reloadOnChanges))
	machine.Sh("mkdir -p /var/lib/brine; mount -t tmpfs -o size=1m,mode=700 tmpfs /var/lib/brine; mount -t tmpfs -o size=1m tmpfs /mnt")
	runOn(t, machine, 0, "conf:update reload:reaction")
	holds := func(want string) {
		t.Helper()
		if got := machine.Sh("cat /mnt/conf; ls -A /mnt | grep -v -e filler -e reloads"); got != want+"\nconf\n" {
			t.Fatalf("want %s and no other file, got %q", want, got)
		}
	}

	// The disk of the managed file.
	machine.Sh("cat /dev/zero > /mnt/filler || true")
	repo.Commit("main", site(fileState("conf", "two")+reloadOnChanges))
	runOn(t, machine, 1, "conf:update:failed reload::skipped")
	holds("one")
	machine.Sh("rm /mnt/filler")
	runOn(t, machine, 0, "conf:update reload:reaction")

	// The disk of the state folder, so that a hand edit can be neither copied nor overwritten.
	machine.Sh("cat /dev/zero > /var/lib/brine/filler || true")
	runOn(t, machine, 0, "")
	machine.Sh("echo edited > /mnt/conf")
	runOn(t, machine, 1, "conf:drift:failed reload::skipped")
	holds("edited")
	machine.Sh("rm /var/lib/brine/filler")
	runOn(t, machine, 0, "conf:drift reload:reaction")
	holds("two")
}
