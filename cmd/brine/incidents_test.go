package main

import (
	"archive/tar"
	"cmp"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/states/rig"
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
	if run := node.run(3, "", "--env", "prdo"); run.Applied != nil {
		t.Errorf("a mistyped environment took the pin: %v", run.Applied)
	}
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

	node.hasOrphans("/adopted=not brine's alone, /edited=changed since brine wrote it, /made=, /tree=not a file, /tree/leaf=")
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

// hasOrphans compares the orphans, each with the reason for which pruning keeps it.
func (n *testNode) hasOrphans(want string) {
	n.t.Helper()
	var orphans []reconcile.Orphan
	n.decode(&orphans, 0, "orphans")
	var listed []string
	for _, orphan := range orphans {
		listed = append(listed, strings.TrimPrefix(orphan.Name, n.root)+"="+orphan.Kept)
	}
	if got := strings.Join(listed, ", "); got != want {
		n.t.Fatalf("the orphans are\n%s, want\n%s", got, want)
	}
}

func TestPruneKeepsWhatTookThePlaceOfSomethingElse(t *testing.T) {
	repo, node := nodeWith(t, `
retargeted:
  file.symlink: [name: ROOT/retargeted, target: /new]
forced:
  file.symlink: [name: ROOT/forced, target: /new, force: true]`)
	node.must(os.Symlink("/old", node.path("retargeted")))
	node.write("forced", "from before")
	node.run(0, "retargeted:update forced:update")
	repo.Commit("main", site("nothing: test.nop"))
	node.run(0, "")
	node.hasOrphans("/forced=not brine's alone, /retargeted=not brine's alone")
}

func TestPruneKeepsWhatIsStillManagedByAnotherRoute(t *testing.T) {
	repo, node := nodeWith(t, fileState("lib/unit", "one")+recursing("all", "tree"),
		gittest.Files{"salt/tree/dropped": "one", "salt/tree/top": "one", "salt/tree/sub/leaf": "one"})
	node.must(os.Mkdir(node.path("usr"), 0o755))
	node.must(os.Symlink("usr", node.path("lib")))
	node.run(0, "lib/unit:update all:update")
	node.write("tree/foreign", "")
	node.brine(1, "why", node.path("tree/foreign"))
	repo.Commit("main", gittest.Files{"salt/tree/dropped": gittest.Deleted})
	node.run(0, "")
	node.hasOrphans("/tree/dropped=")

	// Until the new state has listed its files, any of them may be its own.
	const kept = "/lib/unit=a state reaches it through a symlink, /tree=not a file, /tree/dropped=, "
	states := fileState("usr/unit", "one") + recursing("part", "tree/sub")
	repo.Commit("main", site(strings.Replace(states, "salt://", "salt://typo/", 1)))
	node.run(1, "part::failed")
	node.hasOrphans(kept + "/tree/sub/leaf=a state of its folder may manage it, /tree/top=")
	repo.Commit("main", site(states))
	node.run(0, "")
	node.hasOrphans(kept + "/tree/top=")
}

func TestContentThatBrineOnlyEditedIsCopiedWhenItGoes(t *testing.T) {
	repo, node := nodeWith(t, "line:\n  file.append: [name: ROOT/conf, text: last]")
	node.write("conf", "precious\n")
	node.run(0, "line:update")
	node.must(os.RemoveAll(node.state + "/backups")) // as after 30 days
	repo.Commit("main", site(fileState("conf", "one")))
	node.run(0, "conf:update")
	node.brine(0, "restore", node.path("conf"))
	node.holds("conf", "precious last")
}

func TestRestoreBringsBackAFolderAsPrivateAsItWas(t *testing.T) {
	_, node := nodeWith(t, "old:\n  file.absent: [name: ROOT/old]")
	node.must(os.MkdirAll(node.path("old/keys"), 0o700))
	node.write("old/keys/key", "precious")
	node.write("old/notes", "old")
	node.run(0, "old:update")
	node.must(os.Mkdir(node.path("old"), 0o755))
	node.write("old/notes", "new")
	node.brine(0, "restore", node.path("old"))
	node.holds("old/keys/key", "precious")
	node.holds("old/notes", "new")
	if info, err := os.Stat(node.path("old/keys")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the restored folder is %v (%v)", info, err)
	}
}

func TestAPauseThatForgotSudoIsRefused(t *testing.T) {
	t.Parallel()
	machine := rig.Throwaway(t)
	machine.Sh("mkdir -p -m 700 /var/lib/brine; mkdir -m 777 /tmp/home; cp $(command -v brine) /tmp/home")
	said := machine.Sh("HOME=/tmp/home chroot --userspec=65534:65534 / /tmp/home/brine pause --for 1h --reason test 2>&1 || echo exit $?")
	if !strings.HasSuffix(said, "with sudo\nexit 2\n") {
		t.Errorf("it said %q", said)
	}
}

func TestANodeCachesInItsStateFolder(t *testing.T) {
	var archive strings.Builder
	files := tar.NewWriter(&archive)
	if err := cmp.Or(files.AddFS(fstest.MapFS{"app": {Mode: os.ModeDir | 0o755}, "app/leaf": {Mode: 0o644}}), files.Close()); err != nil {
		t.Fatal(err)
	}
	_, node := nodeWith(t, "app:\n  archive.extracted: [name: ROOT/opt, source: 'salt://app.tar']", gittest.Files{"salt/app.tar": archive.String()})
	node.run(0, "app:update")
	if cached, err := os.ReadDir(node.state + "/cache"); len(cached) != 1 {
		t.Errorf("the cache holds %v (%v)", cached, err)
	}
}
