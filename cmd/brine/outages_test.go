package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile/report"
)

// heals deletes conf, and wants the next run to fail at a stage and still put it back.
func (n *testNode) heals(stage report.Stage, content string, mentioned ...string) {
	n.t.Helper()
	n.remove("conf")
	run := n.run(3, "conf:drift")
	if n.holds("conf", content); len(run.Errors) != 1 || run.Errors[stage] == "" {
		n.t.Fatalf("want only %s to fail, got %v", stage, run.Errors)
	}
	n.mentions(run.Errors[stage], mentioned...)
}

func TestACommitThatDoesNotRenderIsNotApplied(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "one"))
	node.configure("", "textfile: root/brine.prom\n")
	node.run(0, "conf:update")

	bad := repo.Commit("main", site(fileState("conf", "two")+fileState("other", "{{ missing }}")))
	node.heals(report.Render, "one", "salt/site.sls:8", bad[:12])
	node.mentions(node.read("brine.prom"), `brine_stage_failing{stage="render"} 1`)

	repo.Commit("main", site(fileState("conf", "two"), gittest.Files{"pillar/top.sls": "base: {'*': [web]}", "pillar/web.sls": "a: [\n"}))
	node.heals(report.Render, "one", "pillar/web.sls")

	repo.Commit("main", gittest.Files{"pillar/web.sls": "a: []\n"})
	node.run(0, "conf:update")
	node.mentions(node.read("brine.prom"), `brine_stage_failing{stage="render"} 0`)
}

func TestACommitWithAFailingStateTakesForce(t *testing.T) {
	repo, node := nodeWith(t, fileState("conf", "one"))
	node.run(0, "conf:update")
	repo.Commit("main", site(fileState("conf", "two")+"broken: test.fail_without_changes"))
	node.run(1, "conf:update broken:always:failed")
	repo.Commit("main", site("{{ missing }}"))
	node.remove("conf")
	node.run(1, "conf:drift broken:always:failed")
	node.holds("conf", "two")
}

func TestHealingGoesOnWithoutGit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", site(fileState("conf", "main")))
	repo.Commit("prod", site(fileState("conf", "prod")))
	server := repo.ServeHTTP()
	node := newTestNode(t, server.URL, "environment: prod")
	server.Set(gittest.Down)
	node.run(3, "")
	server.Set(gittest.Up)
	node.run(0, "conf:update")

	server.Set(gittest.Down)
	node.heals(report.Fetch, "prod")
	server.Set(gittest.Up)
	repo.DeleteBranch("prod")
	node.heals(report.Fetch, "prod", `no branch "prod"`)

	// The commit of one environment never serves another, and a mistyped one loses nothing.
	node.remove("conf")
	node.run(3, "", "--env", "prdo")
	node.run(3, "conf:drift")
}

func TestHealingGoesOnWhileGitHangs(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", site(fileState("conf", "one")))
	server := repo.ServeHTTP()
	node := newTestNode(t, server.URL, "fetch_timeout: 1s")
	node.run(0, "conf:update", "--fetch-timeout", "1m")
	server.Set(gittest.Hanging)
	node.heals(report.Fetch, "one")
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", site(fileState("conf", "one")))
	node := newTestNode(t, repo.ServeHTTP().URL)
	node.run(0, "conf:update")
	damaged := 0
	node.must(filepath.WalkDir(node.state+"/git", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".pack") {
			damaged++
			return errors.Join(os.Chmod(path, 0o600), os.Truncate(path, 40))
		}
		return err
	}))
	if damaged == 0 {
		t.Fatal("found no pack to damage")
	}
	node.remove("conf")
	node.run(0, "conf:drift")
	node.must(os.RemoveAll(node.state + "/git"))
	node.remove("conf")
	node.run(0, "conf:drift")
}

func TestDamagedRecords(t *testing.T) {
	_, node := nodeWith(t, fileState("conf", "one"))
	node.run(0, "conf:update")
	for _, name := range []string{"status.json", "ledger.gob"} {
		node.must(os.Truncate(filepath.Join(node.state, name), 9))
	}
	node.remove("conf")
	if run := node.run(0, "conf:update"); run.Number != 2 {
		t.Errorf("the run after 1 is %d", run.Number)
	}
	// An order that cannot be read may be a pause.
	node.must(os.WriteFile(node.state+"/controls.json", []byte("{"), 0o600))
	node.remove("conf")
	node.mentions(node.run(1, "").Errors[report.Apply], "controls.json is damaged")
}

func TestOnlySignedCommitsAreRendered(t *testing.T) {
	t.Parallel()
	repo, trusted := gittest.New(t), gittest.SSHKey(t, "ed25519")
	first := repo.CommitSigned("main", trusted, site(fileState("conf", "one")))
	node := newTestNode(t, repo.Dir, "verify: {allowed_signers: "+gittest.WriteFile(t, "* "+trusted.Public+"\n")+"}")
	node.run(0, "conf:update")

	runsACommand := site("{% do salt['cmd.run']('touch ' ~ grains.root ~ '/rendered') %}\n" + fileState("conf", "untrusted"))
	unsigned := repo.Commit("main", runsACommand)
	node.heals(report.Verify, "one", "not signed")
	node.mentions(node.brine(2, "pin", unsigned), "not signed")
	repo.CommitSigned("main", gittest.SSHKey(t, "ed25519"), runsACommand)
	node.heals(report.Verify, "one")
	node.holds("rendered", "absent")

	repo.CommitSigned("main", trusted, site(fileState("conf", "two")))
	node.run(0, "conf:update")
	repo.Branch("main", first)
	node.heals(report.Verify, "two", "does not descend")
	node.run(0, "conf:update", "--verify-allow-rewrites")
	node.holds("conf", "one")
}

func TestEnvironmentsAreReadOnlyWhereTheyAreUsed(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", gittest.Files{"salt/shared": "one"})
	repo.Commit("release", site("conf:\n  file.managed: [name: ROOT/conf, source: 'salt://shared?saltenv=base']"))
	node := newTestNode(t, repo.Dir, "environment: prod", "environments: {prod: release}")
	node.mentions(node.run(1, "conf::failed").States[0].Comment, "lists that under environments")

	node.configure("prod: release", "prod: release, base: main")
	node.run(0, "conf:update")
	repo.Commit("main", gittest.Files{"salt/shared": "two"})
	node.run(0, "conf:update")
	repo.DeleteBranch("main")
	node.heals(report.Fetch, "two")
}

func TestANodeWithNoEnvironmentFetchesOnlyItsSections(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", gittest.Files{"salt/top.sls": "dev: {'web*': [site]}\nnowhere: {'db*': [site]}"})
	repo.Commit("dev", site(fileState("conf", "one")))
	node := newTestNode(t, repo.Dir, "id: web1")
	if applied := node.run(0, "conf:update").Applied; len(applied) != 2 || applied[1].Commit != repo.Tip("dev") {
		t.Errorf("applied %v", applied)
	}
	repo.Commit("dev", site("{{ missing }}"))
	node.heals(report.Render, "one")
}

func TestAnEnvironmentThatIsNoLongerReadCannotFailARun(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("dev", gittest.Files{"salt/shared": "one"})
	repo.Commit("prod", site(fileState("conf", "one")+
		"{% if grains.colour == 'red' %}\nshared:\n  file.managed: [name: ROOT/shared, source: 'salt://shared?saltenv=dev']\n{% endif %}"))
	node := newTestNode(t, repo.Dir, "environment: prod", "environments: {dev: dev}")
	node.run(0, "conf:update shared:update")

	// While it is read, a new commit at home does not cost the node its copy of it.
	repo.DeleteBranch("dev")
	repo.Commit("prod", gittest.Files{"salt/unused": ""})
	node.remove("shared")
	node.run(3, "shared:drift")

	node.configure("colour: red", "colour: blue")
	node.run(0, "")
	node.configure("environments: {dev: dev}", "")
	node.remove("conf")
	node.run(0, "conf:drift")
}
