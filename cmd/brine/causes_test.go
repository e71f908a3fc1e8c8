package main

import (
	"os"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile/report"
)

const reloadOnChanges = `
reload:
  cmd.run:
    - name: echo again >> ROOT/reloads
    - onchanges: [file: conf]
`

func TestATemplatePillarValueOrGrainIsAnUpdate(t *testing.T) {
	repo, node := nodeWith(t, `
conf:
  file.managed: [name: ROOT/conf, source: "salt://conf.j2", template: jinja]`, gittest.Files{
		"salt/conf.j2":   "{{ pillar.port }} {{ grains.colour }}",
		"pillar/top.sls": "base: {'*': [web]}", "pillar/web.sls": "port: 80",
	})
	node.run(0, "conf:update")
	node.run(0, "")
	repo.Commit("main", gittest.Files{"salt/conf.j2": "port {{ pillar.port }} {{ grains.colour }}"})
	node.run(0, "conf:update")
	repo.Commit("main", gittest.Files{"pillar/web.sls": "port: 81"})
	node.run(0, "conf:update")
	node.configure("red", "blue")
	node.run(0, "conf:update")
	node.holds("conf", "port 81 blue")
}

func TestDriftAndItsReaction(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "one")+"    - mode: 644"+reloadOnChanges+`
tick:
  cmd.run: [name: "true"]
guarded:
  cmd.run: [name: touch ROOT/made, creates: ROOT/made]`)
	node.run(0, "conf:update reload:reaction tick:always guarded:update")
	node.run(0, "tick:always")
	node.remove("conf")
	node.remove("made")
	node.run(0, "conf:drift reload:reaction tick:always guarded:drift")
	node.must(os.Chmod(node.path("conf"), 0o666))
	node.run(0, "conf:drift reload:reaction tick:always")
	node.write("conf", "two\n")
	node.run(0, "conf:drift reload:reaction tick:always")
}

func TestDriftBesideACommit(t *testing.T) {
	repo, node := nodeWith(t, fileState("a", "one")+fileState("b", "one"))
	node.run(0, "a:update b:update")
	node.write("a", "by hand")
	repo.Commit("main", site(fileState("a", "one")+fileState("b", "two")))
	node.run(0, "a:drift b:update")

	// A commit that changes the same file does not hide the hand edit.
	node.write("a", "by hand")
	node.remove("b")
	repo.Commit("main", site(fileState("a", "three")+fileState("b", "three")))
	node.run(0, "a:drift b:drift")
}

func TestDriftInAFolderBesideACommitToIt(t *testing.T) {
	repo, node := nodeWith(t, "tree:\n  file.recurse: [name: ROOT/tree, source: 'salt://tree']", gittest.Files{"salt/tree/a": "one", "salt/tree/b": "one"})
	node.run(0, "tree:update")
	repo.Commit("main", gittest.Files{"salt/tree/b": "two"})
	node.run(0, "tree:update")
	node.mentions(node.brine(0, "why", node.path("tree/b")), "file.recurse tree")
	node.brine(1, "restore", node.path("tree/b")) // brine wrote it, so there is no copy
	node.write("tree/a", "by hand")
	repo.Commit("main", gittest.Files{"salt/tree/b": "three"})
	node.run(0, "tree:drift")
}

func TestContentThatAStateDoesNotManageIsNoDrift(t *testing.T) {
	const log = "log:\n  file.managed: [name: ROOT/log, replace: false, mode: 644]"
	repo, node := nodeWith(t, log)
	node.run(0, "log:update")
	node.write("log", "a line")
	repo.Commit("main", site(strings.Replace(log, "644", "640", 1)))
	node.run(0, "log:update")
}

func TestAStateTakesTheCauseOfAnEarlierOneOnItsPath(t *testing.T) {
	const appending = "line:\n  file.append: [name: ROOT/conf, text: last]"
	repo, node := nodeWith(t, fileState("conf", "one")+appending)
	node.run(0, "conf:update line:update")
	repo.Commit("main", site(fileState("conf", "two")+appending))
	node.run(0, "conf:update line:update")
	node.write("conf", "by hand")
	node.run(0, "conf:drift line:drift")
	// Left alone, the two undo each other's work, and nobody touched the machine.
	node.run(0, "conf:always line:always")
}

func TestAGuardThatARolloutTurnsIsNoDrift(t *testing.T) {
	const compile = "compile:\n  cmd.run: [name: cp ROOT/conf ROOT/db, unless: cmp ROOT/conf ROOT/db, require: [file: conf]]\n" +
		"once:\n  cmd.run: [name: touch ROOT/made, creates: ROOT/made, require: [file: conf]]\n"
	repo, node := nodeWith(t, fileState("conf", "one")+compile)
	node.run(0, "conf:update compile:update once:update")
	repo.Commit("main", site(fileState("conf", "two")+compile))
	node.remove("made")
	node.run(0, "conf:update compile:update once:drift")
	node.remove("db")
	node.run(0, "compile:drift")

	// Drift whose repair failed stays drift.
	node.remove("db")
	node.must(os.Symlink("no/such/folder", node.path("db")))
	node.run(exitFault, "compile:drift:failed")
	node.remove("db")
	repo.Commit("main", site(fileState("conf", "three")+compile))
	node.run(0, "conf:update compile:drift")

	repo.Commit("main", site("clear:\n  file.absent: [name: ROOT/made]\n"+fileState("conf", "three")+compile))
	node.run(0, "clear:update once:update")
}

func TestAFileThatARolloutOverwritesIsNoDrift(t *testing.T) {
	release := func(version string) string {
		return "install:\n  cmd.run: [name: 'cd ROOT; echo stock >conf; touch sample " + version + "', creates: ROOT/" + version + "]\n" +
			fileState("conf", "ours") + fileState("other", "ours") + "sample:\n  file.absent: [name: ROOT/sample]\n"
	}
	repo, node := nodeWith(t, release("v1"))
	node.run(0, "install:update conf:update other:update sample:update")
	node.write("other", "by hand")
	repo.Commit("main", site(release("v2")))
	node.run(0, "install:update conf:update other:drift sample:update")
	node.remove("v2")
	node.run(0, "install:drift conf:drift sample:drift")
}

func TestMovingAStateIsNoChange(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "one"))
	node.run(0, "conf:update")
	moved := site("\n\n# moved\n" + fileState("conf", "one"))["salt/site.sls"]
	repo.Commit("main", site("include: [other]", gittest.Files{"salt/other.sls": moved}))
	node.run(0, "")
	node.mentions(node.brine(0, "why", node.path("conf")), "salt/other.sls:2")
	node.remove("conf")
	node.run(0, "conf:drift")
}

func TestAuditChangesNothingAndKeepsItsCauses(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "one")+reloadOnChanges)
	for range 2 {
		node.run(4, "conf:update:pending reload:reaction:pending", "--audit")
	}
	node.holds("conf", "absent")

	// Another tool converges the machine, and the audit that sees so counts.
	node.write("conf", "one\n")
	node.run(0, "", "--audit")
	node.write("conf", "by hand")
	node.run(4, "conf:drift:pending reload:reaction:pending", "--audit")

	node.write("conf", "one\n")
	repo.Commit("main", site(fileState("conf", "two")+reloadOnChanges))
	for range 2 {
		node.run(4, "conf:update:pending reload:reaction:pending", "--audit")
	}
	node.holds("reloads", "absent")
	node.run(0, "conf:update reload:reaction")
}

func TestAnAuditPutsNoCommitInForce(t *testing.T) {
	repo, node := nodeWith(t, fileState("a", "one")+fileState("b", "one"))
	node.run(0, "a:update b:update")
	repo.Commit("main", site(fileState("a", "two")))
	node.run(4, "a:update:pending", "--audit")
	node.mentions(node.brine(0, "orphans"), "no orphans")
	repo.DeleteBranch("main")
	node.run(3, "")
	node.holds("a", "one")
}

func TestAFailedChangeKeepsItsCause(t *testing.T) {
	const checked = "    - check_cmd: test ! -e ROOT/refuse -a -e\n"
	repo, node := nodeWith(t, fileState("conf", "one")+checked+reloadOnChanges)
	node.run(0, "conf:update reload:reaction")
	node.write("refuse", "")
	repo.Commit("main", site(fileState("conf", "two")+checked+reloadOnChanges))
	for range 2 {
		node.run(1, "conf:update:failed reload::skipped")
	}
	node.remove("refuse")
	node.run(0, "conf:update reload:reaction")
}

func TestTextfileCountersCarryOver(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "one"))
	node.configure("", "textfile: root/brine.prom\n")
	node.run(0, "conf:update")
	for range 2 {
		node.remove("conf")
		node.run(0, "conf:drift")
	}
	node.run(0, "")
	node.mentions(node.read("brine.prom"),
		`brine_changes_total{cause="drift"} 2`, `brine_changes_total{cause="update"} 1`, `brine_changes_total{cause="always"} 0`,
		`brine_runs_total{outcome="changed"} 3`, `brine_runs_total{outcome="converged"} 1`, "brine_drifted_states 0")
}

func TestAnEditToAFileOfAFolderIsNoDrift(t *testing.T) {
	repo, node := nodeWith(t, recursing("tree", "tree")+"line:\n  file.append: [name: ROOT/tree/a, text: last]", gittest.Files{"salt/tree/a": "one\n"})
	node.run(0, "tree:update line:update")
	repo.Commit("main", gittest.Files{"salt/tree/a": "two\n"})
	node.run(0, "tree:update line:update")
	node.run(0, "tree:always line:always")
}

func TestACommitHidesNoEditBehindASymlinkOrInAnAdoptedFolder(t *testing.T) {
	repo, node := nodeWith(t, fileState("link", "one")+recursing("tree", "tree"), gittest.Files{"salt/tree/a": "one", "salt/tree/b": "one"})
	node.write("target", "")
	node.must(os.Symlink("target", node.path("link")))
	node.must(os.Mkdir(node.path("tree"), 0o755))
	node.write("tree/a", "one")
	node.run(0, "link:update tree:update")
	node.write("target", "by hand")
	node.write("tree/a", "by hand")
	repo.Commit("main", site(fileState("link", "two")+recursing("tree", "tree"), gittest.Files{"salt/tree/b": "two"}))
	node.run(0, "link:drift tree:drift")
}

func TestDriftThatCannotBeRepairedStaysDrift(t *testing.T) {
	const checked = "    - check_cmd: test ! -e ROOT/refuse -a -e\n"
	repo, node := nodeWith(t, fileState("conf", "one")+checked)
	node.run(0, "conf:update")
	node.write("conf", "by hand")
	node.write("refuse", "")
	repo.Commit("main", site(fileState("conf", "two")+checked))
	for range 2 {
		node.run(1, "conf:drift:failed")
	}
}

func TestWhatActsOnEveryRunIsNoDifferenceToAnAudit(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "one")+`
tick:
  cmd.run: [name: "true"]
tock:
  cmd.run: [name: "true", onchanges: [cmd: tick]]`)
	const routine = "tick:always:pending tock:reaction:pending"
	node.run(4, "conf:update:pending "+routine, "--audit")
	node.write("conf", "one\n")
	if run := node.run(0, routine, "--audit"); run.Outcome != report.Converged {
		t.Errorf("the outcome is %s", run.Outcome)
	}
}

func TestADiffKeepsALineWithNoNewlineApart(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "one"))
	node.write("conf", "by hand")
	node.mentions(node.run(4, "conf:update:pending", "--audit").States[0].Changes, "-by hand\n", "\n+one")
	node.mentions(node.brine(0, "call", "state.apply", "--out", "json"), "-by hand+one")
}
