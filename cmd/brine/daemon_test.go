package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/states/rig"
)

// blocking is a state that says when it has started, and ends once the file "proceed" exists.
const blocking = `
slow:
  cmd.run:
    - name: echo yes > ROOT/started; while [ -d ROOT -a ! -e ROOT/proceed ]; do sleep 0.02; done; echo yes > ROOT/finished
    - creates: ROOT/proceed
`

func changesTotal(cause string, count int) string {
	return fmt.Sprintf("brine_changes_total{cause=%q} %d", cause, count)
}

func appliedCommit(branch, commit string) string {
	return fmt.Sprintf(`brine_commit_info{branch=%q,commit=%q,environment=%[1]q,role="applied"} 1`, branch, commit)
}

func TestFromAPushToTwoDaemons(t *testing.T) {
	t.Parallel()
	for name, serve := range map[string]func(*gittest.Repo) *gittest.Server{"http": (*gittest.Repo).ServeHTTP, "ssh": (*gittest.Repo).ServeSSH} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t)
			repo.Commit("main", site(fileState("conf", "one")))
			repo.Branch("dev", "main")
			repo.Branch("prod", "main")
			server := serve(repo)
			auth := fmt.Sprintf("auth: {ssh_key: %q, known_hosts: %q}", server.SSHKey, server.KnownHosts)
			dev, prod := newTestNode(t, server.URL, auth, "environment: dev"), newTestNode(t, server.URL, auth, "environment: prod")
			devDaemon, prodDaemon := dev.daemon(), prod.daemon()
			devDaemon.awaitSeries(changesTotal("update", 1))
			prodDaemon.awaitSeries(changesTotal("update", 1))

			onDev := repo.Commit("dev", site(fileState("conf", "two")))
			repo.Commit("stray", site(fileState("conf", "stray"), gittest.Files{"salt/top.sls": "prod: {'*': [site]}\nstray: {'*': [site]}"}))
			pushed := time.Now()
			devDaemon.awaitSeries(changesTotal("update", 2), appliedCommit("dev", onDev))
			dev.holds("conf", "two")
			prod.await("a run after the push", func() bool { return prod.status().Last.Started.After(pushed) })
			prod.holds("conf", "one")

			merged := repo.Merge("prod", "dev")
			prodDaemon.awaitSeries(changesTotal("update", 2), changesTotal("drift", 0), appliedCommit("prod", merged))
			prod.holds("conf", "two")

			prod.write("edited", "by hand")
			prod.must(os.Rename(prod.path("edited"), prod.path("conf")))
			prodDaemon.awaitSeries(changesTotal("update", 2), changesTotal("drift", 1))
			prod.holds("conf", "two")

			// The counters are the node's, not the process's.
			if code := prodDaemon.end(syscall.SIGTERM); code != 0 {
				t.Errorf("the daemon exited with %d", code)
			}
			prod.mentions(prod.daemon().scrape(), changesTotal("drift", 1), changesTotal("update", 2))
		})
	}
}

func TestSIGHUPReloadsTheConfig(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "{{ grains.colour }}"))
	node.configure("", "schedule: '@yearly'\n")
	daemon := node.start(node.command("daemon"))
	node.awaitFile("conf", "red")

	node.configure("@yearly", "often")
	node.must(daemon.Process.Signal(syscall.SIGHUP))
	daemon.awaitOutput("the config was not reloaded")

	node.configure("often", "@every 1s")
	node.configure("red", "blue")
	node.configure("127.0.0.1:0", "localhost:0")
	node.must(daemon.Process.Signal(syscall.SIGHUP))
	daemon.awaitOutput("config reloaded")
	daemon.awaitSeries(changesTotal("update", 2))
	node.holds("conf", "blue")
	node.mentions(node.brine(2, "daemon"), fmt.Sprintf("another daemon (pid %d)", daemon.Process.Pid))
}

func TestSIGTERMFinishesTheCurrentStateAndTellsSystemd(t *testing.T) {
	_, node := nodeWith(t, blocking+fileState("after", "one"))
	address := fmt.Sprint("@brine-test-", os.Getpid())
	socket, err := net.ListenPacket("unixgram", address)
	node.must(err)
	defer socket.Close()
	node.must(socket.SetDeadline(time.Now().Add(time.Minute)))
	hear := func(want string) {
		t.Helper()
		for message, size := make([]byte, 256), 0; string(message[:size]) != want; {
			size, _, err = socket.ReadFrom(message)
			node.must(err)
		}
	}
	command := node.command("daemon")
	command.Env = append(os.Environ(), "NOTIFY_SOCKET="+address, "WATCHDOG_USEC=300000")
	daemon := node.start(command)
	hear("READY=1")
	node.awaitFile("started", "yes")
	hear("WATCHDOG=1")
	node.mentions(daemon.scrape(), changesTotal("update", 0)) // a scrape does not wait for the run

	node.must(daemon.Process.Signal(syscall.SIGTERM))
	hear("STOPPING=1")
	node.write("proceed", "")
	if code := daemon.end(0); code != 0 {
		t.Errorf("the daemon exited with %d", code)
	}
	node.holds("finished", "yes")
	node.holds("after", "absent")
	if last := node.status().Last; outline(*last) != "slow:update" || !last.Stopped {
		t.Errorf("the record is %+v", last)
	}
	node.run(0, "after:update")
}

func TestLogsHaveALineForEachChangeAndNoPrivateContent(t *testing.T) {
	repo, node := nodeWith(t, fileState("open", "public-1")+"    - mode: 644\n"+fileState("shut", "hidden-1")+"    - mode: 600\n")
	node.run(0, "open:update shut:update")
	repo.Commit("main", site(fileState("open", "public-2")+"    - mode: 644\n"+fileState("shut", "hidden-2")+"    - mode: 600\n"))
	daemon := node.daemon("--log-format", "json", "--listen", "")
	daemon.awaitOutput("run changed")
	daemon.end(syscall.SIGTERM)
	var messages []string
	for line := range strings.Lines(daemon.printed()) {
		var entry struct {
			Msg, ID, Cause string
			Run            int
		}
		if node.must(json.Unmarshal([]byte(line), &entry)); entry.Run == 2 {
			messages = append(messages, strings.TrimSpace(entry.Msg+" "+entry.ID+" "+entry.Cause))
		}
	}
	if got := strings.Join(messages, ", "); got != "state changed open update, state changed shut update, run changed" {
		t.Errorf("the log of the run is %q", got)
	}
	history, err := os.ReadFile(node.state + "/history.jsonl")
	node.must(err)
	for _, kept := range []string{daemon.printed(), string(history)} {
		if node.mentions(kept, "+public-2"); strings.Contains(kept, "hidden-") {
			t.Errorf("a private diff is in:\n%s", kept)
		}
	}
}

func TestASecondRunWaitsAndNamesTheFirst(t *testing.T) {
	_, node := nodeWith(t, blocking)
	first := node.start(node.command("run"))
	node.awaitFile("started", "yes")
	second := node.start(node.command("run"))
	second.awaitOutput(fmt.Sprintf("brine run (pid %d", first.Process.Pid))
	node.write("proceed", "")
	if first.end(0) != 0 || second.end(0) != 0 {
		t.Error("a run failed")
	}
	node.mentions(second.printed(), "Run 2 converged")
}

func TestAStateThatRunsBrineFailsAtOnce(t *testing.T) {
	_, node := nodeWith(t, "nested:\n  cmd.run: [name: 'cd ROOT; "+rig.Binary(t)+" run --config ../brine.yaml; exit $?', timeout: 60]")
	node.mentions(node.brine(exitFault, "run"), "a state or template cannot run 'brine run'")
}

func TestASecondInterruptQuitsAtOnce(t *testing.T) {
	_, node := nodeWith(t, blocking)
	run := node.start(node.command("run"))
	node.awaitFile("started", "yes")
	node.must(run.Process.Signal(syscall.SIGINT))
	run.awaitOutput("interrupt again")
	if code := run.end(syscall.SIGINT); code != exitFault {
		t.Errorf("exit code %d", code)
	}
	node.holds("finished", "absent")
	node.write("proceed", "")
	node.awaitFile("finished", "yes")
}

func TestALostTerminalLetsTheRunBeRecorded(t *testing.T) {
	_, node := nodeWith(t, blocking)
	run := node.start(node.command("run"))
	node.awaitFile("started", "yes")
	node.must(run.Process.Signal(syscall.SIGHUP))
	node.write("proceed", "")
	run.end(0)
	node.mentions(node.brine(0, "history", "1"), "changed cmd.run slow")
}

func TestALargeAuditDoesNotFloodTheLog(t *testing.T) {
	_, node := nodeWith(t, "{% for i in range(150) %}\n"+fileState("f{{ i }}", "one")+"{% endfor %}")
	said := node.brine(4, "run", "--audit", "--log-level", "info")
	if lines := strings.Count(said, `msg="state pending"`); lines != 100 || !strings.Contains(said, "pending=150") {
		t.Errorf("%d lines for pending states in:\n%s", lines, said)
	}
}
