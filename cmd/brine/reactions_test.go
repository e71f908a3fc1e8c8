package main

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
)

// restarting is a reaction to conf that fails while the file "refuse" exists.
func restarting(function, requisite string) string {
	return "restart:\n  " + function + ":\n    - name: test ! -e ROOT/refuse && echo again >> ROOT/restarts\n    - " + requisite + ": [file: conf]\n"
}

// inDebt returns a node whose conf has changed and whose restart has failed, but can now succeed.
func inDebt(t *testing.T) (*gittest.Repo, *testNode) {
	repo, node := nodeWith(t, fileState("conf", "one")+restarting("cmd.run", "onchanges"))
	node.write("refuse", "")
	node.run(1, "conf:update restart:reaction:failed")
	node.remove("refuse")
	return repo, node
}

func TestAFailedReactionIsOwed(t *testing.T) {
	t.Parallel()
	for requisite, function := range map[string]string{"onchanges": "cmd.run", "watch": "cmd.wait", "listen": "cmd.wait"} {
		t.Run(requisite, func(t *testing.T) {
			_, node := nodeWith(t, fileState("conf", "one")+restarting(function, requisite))
			reaction := "restart:reaction"
			if requisite == "listen" {
				reaction = "listener_" + reaction
			}
			node.write("refuse", "")
			node.run(1, "conf:update "+reaction+":failed")
			node.run(1, reaction+":failed")
			node.remove("refuse")
			node.run(0, reaction)
			node.run(0, "")
			node.holds("restarts", "again")
		})
	}
}

func TestAuditAndPauseLeaveADebtStanding(t *testing.T) {
	_, node := inDebt(t)
	node.run(4, "restart:reaction:pending", "--audit")
	for _, glob := range []string{"", "restart"} {
		node.brine(0, "pause", "--for", "1h", "--reason", "test", "--state", glob)
		node.run(0, "restart:reaction:paused")
		node.brine(0, "resume")
	}
	node.run(0, "restart:reaction")
	node.holds("restarts", "again")
}

func TestADebtLapsesWithItsState(t *testing.T) {
	repo, node := inDebt(t)
	repo.Commit("main", site(fileState("conf", "one")))
	node.run(0, "")
	repo.Commit("main", site(fileState("conf", "one")+restarting("cmd.run", "onchanges")))
	node.run(0, "")
}

func TestAReactionStartedBeforeARebootIsPaid(t *testing.T) {
	_, node := inDebt(t)
	debts, err := os.ReadFile(node.state + "/debts.json")
	node.must(err)
	rebooted := regexp.MustCompile(`"started_in":"[^"]+"`).ReplaceAll(debts, []byte(`"started_in":"an earlier boot"`))
	node.must(os.WriteFile(node.state+"/debts.json", rebooted, 0o600))
	node.run(0, "")
}

func TestAReactionSurvivesTheDeathOfItsRun(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "one")+blocking+restarting("cmd.run", "onchanges"))
	run := node.start(node.command("run"))
	node.awaitFile("started", "yes")
	run.end(syscall.SIGKILL)
	node.write("proceed", "")
	node.run(0, "restart:reaction")
	node.holds("restarts", "again")
}

func TestADebtLapsesIfItsChangeNeverHappened(t *testing.T) {
	const check = "    - check_cmd: sh -c 'test ! -e ROOT/die || kill -9 $(grep -o \"pid [0-9]*\" ROOT/../state/run.lock | cut -c5-)'\n"
	states := fileState("conf", "one") + check + restarting("cmd.run", "onchanges")
	repo, node := nodeWith(t, states)
	node.run(0, "conf:update restart:reaction")
	repo.Commit("main", site(strings.Replace(states, "one", "two", 1)))
	node.write("die", "")
	node.brine(-1, "run")
	node.holds("conf", "one")
	debts, err := os.ReadFile(node.state + "/debts.json")
	node.must(err)
	node.mentions(string(debts), node.path("conf"))

	repo.Commit("main", site(states))
	node.run(0, "")
	node.holds("restarts", "again")
}

func TestADebtOutlivesTheCommitThatMendsItsCommand(t *testing.T) {
	states := fileState("conf", "one") + restarting("cmd.run", "onchanges")
	repo, node := nodeWith(t, strings.Replace(states, "echo", "ehco", 1))
	node.run(1, "conf:update restart:reaction:failed")
	repo.Commit("main", site(states))
	node.run(4, "restart:reaction:pending", "--audit")
	node.mentions(node.brine(0, "run"), "owed from an earlier run")
	node.run(0, "")
	node.holds("restarts", "again")
}
