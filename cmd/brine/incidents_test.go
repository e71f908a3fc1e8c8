package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/journal"
)

func TestOnlyForeignContentIsCopied(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "one")+"    - mode: 644\nold:\n  file.absent: [name: ROOT/old]\n")
	node.write("conf", "from before")
	node.must(os.Chmod(node.path("conf"), 0o640))
	node.must(os.MkdirAll(node.path("old/deep"), 0o755))
	node.write("old/deep/notes", "precious")
	node.run(0, "conf:update old:update")
	repo.Commit("main", site(fileState("conf", "two")))
	node.run(0, "conf:update")
	node.write("conf", "by hand")
	node.run(0, "conf:drift")

	var copies []journal.Backup
	if node.decode(&copies, 0, "restore", node.path("conf"), "--list"); len(copies) != 2 {
		t.Fatalf("want the copies of runs 3 and 1, got %+v", copies)
	}
	node.brine(0, "restore", node.path("conf"))
	node.holds("conf", "by hand")
	node.write("conf", "by hand again")
	node.brine(0, "restore", node.path("conf"), "--copy", "2")
	node.holds("conf", "from before")
	if info, err := os.Stat(node.path("conf")); err != nil || info.Mode() != 0o640 {
		t.Errorf("the restored file is %v (%v)", info, err)
	}
	node.brine(0, "restore", node.path("conf"))
	node.holds("conf", "by hand again")
	node.brine(0, "restore", node.path("old/deep/notes"))
	node.holds("old/deep/notes", "precious")
	node.run(0, "conf:drift")
}

func TestAPausedNodeOnlyAudits(t *testing.T) {
	repo, node := nodeWith(t, fileState("a", "one")+fileState("b", "one"))
	node.configure("", "textfile: root/brine.prom\n")
	first := node.run(0, "a:update b:update").Applied[0]
	node.brine(0, "pause", "--for", "1h", "--reason", "chasing a leak")
	node.write("a", "by hand")
	repo.Commit("main", site(fileState("a", "one")+fileState("b", "two")))
	if run := node.run(0, "a:drift:paused b:update:paused"); run.Applied[0] != first {
		t.Errorf("a paused node put %v in force", run.Applied)
	}
	node.holds("a", "by hand")
	node.mentions(node.read("brine.prom"), "brine_paused 1", "brine_drifted_states 0", "brine_last_drift_timestamp_seconds 0")
	node.mentions(node.brine(0, "status"), "paused by "+journal.Operator(), "chasing a leak", "(drift)")

	// A new pause replaces the old, and this one soon expires.
	node.brine(0, "pause", "--for", "1ms", "--reason", "nearly done")
	time.Sleep(time.Millisecond)
	node.run(0, "a:drift b:update")
}

func TestAPausedStateIsAnUnchangedSuccess(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "one")+reloadOnChanges+fileState("other", "one")+"    - require: [file: conf]\n")
	node.run(0, "conf:update reload:reaction other:update")
	node.brine(0, "pause", "--for", "1h", "--reason", "test", "--state", "*/con?")
	node.write("conf", "by hand")
	node.remove("other")
	node.run(0, "conf:drift:paused other:drift")
	node.brine(0, "resume", "--state", "*/con?")
	node.run(0, "conf:drift reload:reaction")
}

func TestAPauseReachesARunInProgress(t *testing.T) {
	_, node := nodeWith(t, blocking+fileState("after", "one"))
	run := node.start(node.command("run"))
	node.awaitFile("started", "yes")
	node.brine(0, "pause", "--for", "1h", "--reason", "stop there")
	time.Sleep(150 * time.Millisecond) // a run looks for new pauses ten times a second
	node.write("proceed", "")
	run.end(0)
	node.holds("after", "absent")
}

func TestAPinnedNodeHealsToItsCommit(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "one"))
	first := repo.Tip("main")
	repo.Commit("main", site(fileState("conf", "two")))
	node.run(0, "conf:update")
	node.brine(0, "pin", first[:8])
	node.run(0, "conf:update")
	newest := repo.Commit("main", site(fileState("conf", "three")))
	node.remove("conf")
	if run := node.run(0, "conf:drift"); run.Applied[0].Commit != first || run.Fetched[0].Commit != newest {
		t.Errorf("applied %v and fetched %v", run.Applied, run.Fetched)
	}
	node.holds("conf", "one")
	node.brine(0, "unpin")
	node.run(0, "conf:update")
	node.holds("conf", "three")
}

func TestPruneRemovesOnlyWhatBrineCreatedAndNobodyChanged(t *testing.T) {
	const tree = "tree:\n  file.recurse: [name: ROOT/tree, source: 'salt://tree']\n"
	states := fileState("made", "one") + fileState("edited", "one") + fileState("adopted", "one") + fileState("renamed", "one") + tree
	repo, node := nodeWith(t, states, gittest.Files{"salt/tree/leaf": "one"})
	node.write("adopted", "from before")
	node.run(0, "made:update edited:update adopted:update renamed:update tree:update")
	repo.Commit("main", site("new-id:\n  file.managed: [name: ROOT/renamed, contents: one]"))
	node.write("edited", "by hand")
	node.write("tree/foreign", "by hand")
	node.run(0, "")

	var orphans []reconcile.Orphan
	node.decode(&orphans, 0, "orphans")
	var listed []string
	for _, orphan := range orphans {
		listed = append(listed, strings.TrimPrefix(orphan.Name, node.root)+"="+orphan.Kept)
	}
	const want = "/adopted=not brine's alone, /edited=changed since brine wrote it, /made=, /tree=not a file, /tree/leaf="
	if got := strings.Join(listed, ", "); got != want {
		t.Errorf("the orphans are\n%s, want\n%s", got, want)
	}
	node.mentions(node.brine(1, "orphans", "--prune"), "nothing was removed")
	node.holds("made", "one")
	node.brine(0, "orphans", "--prune", "--yes")
	for name, want := range map[string]string{
		"made": "absent", "tree/leaf": "absent", "edited": "by hand", "adopted": "one", "renamed": "one", "tree/foreign": "by hand",
	} {
		node.holds(name, want)
	}

	// A state that removes an orphan leaves none of its own.
	repo.Commit("main", site("gone:\n  file.absent: [name: ROOT/edited]"))
	node.run(0, "gone:update")
	if count := node.status().Orphans; count != 3 {
		t.Errorf("%d orphans, want adopted, renamed and tree", count)
	}
}
