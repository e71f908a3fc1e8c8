package main

import (
	"strings"
	"testing"
	"time"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile/journal"
)

func waves(delay string) gittest.Files {
	return gittest.Files{".brine.yaml": "rollout:\n  - {target: 'canary*', delay: 0s}\n  - {percent: 100, delay: " + delay + "}\n"}
}

func TestARevertInTimeSparesTheLaterWave(t *testing.T) {
	repo, late := nodeWith(t, fileState("conf", "good"), waves("1h"))
	late.configure("", "id: web1\n")
	canary := newTestNode(t, repo.Dir, "id: canary1")
	canary.run(0, "conf:update")
	late.run(0, "conf:update") // a node with no commit never waits

	// The delay is that of the commit in force, so this commit cannot waive it.
	bad := repo.Commit("main", site(fileState("conf", "bad"), waves("0s")))
	canary.run(0, "conf:update")
	late.remove("conf")
	late.run(0, "conf:drift")
	if waiting := late.status().Waiting; waiting == nil || waiting.Commit != bad || waiting.DelaySeconds != 3600 {
		t.Fatalf("waiting for %+v", waiting)
	}
	repo.Commit("main", site(fileState("conf", "good"), waves("1h")))
	canary.run(0, "conf:update")
	late.run(0, "")
	late.holds("conf", "good")

	repo.Commit("main", site(fileState("conf", "urgent")))
	late.run(0, "conf:update", "--now")
	if waiting := late.status().Waiting; waiting != nil {
		t.Errorf("still waiting for %+v", waiting)
	}
}

func TestOnlyATipThatRendersDifferentlyRestartsTheTimer(t *testing.T) {
	repo, node := nodeWith(t, "conf:\n  file.managed: [name: ROOT/conf, source: 'salt://conf']", waves("1h"), gittest.Files{"salt/conf": "one"})
	node.run(0, "conf:update")
	repo.Commit("main", gittest.Files{"salt/conf": "two"})
	node.run(0, "")
	first := node.status().Waiting

	unrelated := repo.Commit("main", gittest.Files{"salt/unused.sls": "# for other nodes"})
	node.run(0, "")
	if got := node.status().Waiting; !got.Until.Equal(first.Until) || got.Commit != unrelated {
		t.Errorf("an unrelated commit changed the wait from %+v to %+v", first, got)
	}
	repo.Commit("main", gittest.Files{"salt/conf": "three"})
	node.run(0, "")
	if got := node.status().Waiting; !got.Until.After(first.Until) || !got.Since.Equal(first.Since) {
		t.Errorf("new content changed the wait from %+v to %+v", first, got)
	}
}

func TestAWaveAppliesTheTipAfterItsDelay(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "one"), waves("1s"))
	node.run(0, "conf:update")
	repo.Commit("main", site(fileState("conf", "two")))
	node.run(0, "")
	time.Sleep(time.Until(node.status().Waiting.Until))
	node.run(0, "conf:update")
}

// healthCheck fails while conf says "bad".
const healthCheck = "health:\n  cmd.run: [name: 'false', onlyif: grep -q bad ROOT/conf]\n"

var rollbackOn = gittest.Files{".brine.yaml": "rollback: true"}

func TestASecondFailureRollsBack(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "good")+healthCheck, rollbackOn)
	good := node.run(0, "conf:update").Applied[0]
	bad := repo.Commit("main", site(fileState("conf", "bad")+fileState("added", "one")+healthCheck))
	node.run(1, "conf:update added:update health:drift:failed")
	node.run(1, "health:drift:failed conf:update")
	node.holds("conf", "good")
	node.run(0, "")
	if status := node.status(); status.RolledBack != bad || status.Last.Applied[0] != good {
		t.Errorf("after the rollback: %+v", status)
	}
	node.mentions(node.brine(0, "orphans"), node.path("added"))

	node.run(1, "conf:update health:drift:failed", "--now")
	// A further bad commit returns to the last good one, not to the one before it.
	repo.Commit("main", site(fileState("conf", "bad still")+healthCheck))
	node.run(1, "conf:update health:drift:failed")
	node.run(1, "health:drift:failed conf:update")
	node.holds("conf", "good")

	repo.Commit("main", site(fileState("conf", "fixed")+healthCheck))
	node.run(0, "conf:update")
	if rolledBack := node.status().RolledBack; rolledBack != "" {
		t.Errorf("%s still counts as rolled back", rolledBack)
	}
}

func TestNoRollbackForAFailureThatIsNotTheCommits(t *testing.T) {
	const flaky = "flaky:\n  cmd.run: [name: 'false', onlyif: test -e ROOT/flake]\n"
	states := fileState("conf", "one") + "broken: test.fail_without_changes\n" + flaky
	repo, node := nodeWith(t, states, rollbackOn)
	node.brine(1, "run")
	repo.Commit("main", site(strings.Replace(states, "one", "two", 1)))
	// One failure may be chance, and after a clean run the commit is no longer new.
	node.write("flake", "")
	node.brine(1, "run")
	node.remove("flake")
	node.brine(1, "run")
	node.write("flake", "")
	for range 2 {
		node.brine(1, "run")
	}
	node.holds("conf", "two")
}

func TestAClockThatIsSetBackDoesNotLengthenAWait(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "one"), waves("1h"))
	node.run(0, "conf:update")
	repo.Commit("main", site(fileState("conf", "two")))
	node.run(0, "")
	folder := journal.Folder(node.state)
	position, err := folder.Position()
	node.must(err)
	position.Waiting.Until = position.Waiting.Until.AddDate(10, 0, 0)
	node.must(folder.SavePosition(position))
	node.run(0, "")
	if until := node.status().Waiting.Until; time.Until(until) > time.Hour {
		t.Errorf("waiting until %s", until)
	}
}
