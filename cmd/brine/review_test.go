package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/metrics/promtest"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/reconcile/review"
	"github.com/brine/brine/states/rig"
)

// brineIn runs brine in a folder. It must exit with code and print each of wanted.
func brineIn(t *testing.T, dir string, code int, arguments string, wanted ...string) string {
	t.Helper()
	command := exec.Command(rig.Binary(t), strings.Fields(arguments)...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		t.Fatalf("brine %s: %v, want exit code %d\n%s", arguments, err, code, output)
	}
	for _, want := range wanted {
		if !strings.Contains(oneLine(string(output)), want) {
			t.Fatalf("brine %s: no %q in:\n%s", arguments, want, output)
		}
	}
	return string(output)
}

// predicted returns the IDs of the states that diff says would change, by node.
func predicted(t *testing.T, clone, arguments string) map[string][]string {
	var diff review.Diff
	if err := json.Unmarshal([]byte(brineIn(t, clone, 4, "diff --exit-code --out json "+arguments)), &diff); err != nil {
		t.Fatal(err)
	}
	ids := map[string][]string{}
	for _, group := range diff.Groups {
		for _, node := range group.Nodes {
			for _, change := range group.Changes {
				ids[node] = append(ids[node], change.ID)
			}
		}
	}
	return ids
}

// changedUnder returns the IDs of the states that a node's runs of a commit changed.
func (n *testNode) changedUnder(commit string) (ids []string) {
	var runs []report.Run
	n.decode(&runs, 0, "history", "--eventful", "--limit", "0")
	for _, run := range runs {
		if run.Commit() == report.Short(commit) {
			n.decode(&run, 0, "history", fmt.Sprint(run.Number))
			for _, state := range run.States {
				ids = append(ids, state.ID)
			}
		}
	}
	return ids
}

func TestPromotionByMerging(t *testing.T) {
	t.Parallel()
	rig.NeedPrograms(t, "prometheus")
	const states = `conf:
  file.managed: [name: 'ROOT/conf', source: 'salt://conf', template: jinja]
restart:
  cmd.run: [name: 'echo restarted >> ROOT/log', onchanges: [conf]]
warm:
  cmd.wait: [name: 'true', watch: [restart]]
`
	repo := gittest.New(t)
	nodes, inventory := map[string]*testNode{}, gittest.Files{"salt/conf": "good on {{ grains.id }}"}
	for id, env := range map[string]string{"dev1": "dev", "canary1": "prod", "web1": "prod"} {
		nodes[id] = newTestNode(t, repo.Dir, "id: "+id, "environment: "+env)
		inventory["nodes/"+id+".yaml"] = fmt.Sprintf("environment: %s\ngrains: {root: %s}", env, nodes[id].root)
	}
	first := repo.Commit("main", site(states+fileState("steady", "same"), inventory, gittest.Files{
		".brine.yaml": "rollout:\n  - {target: 'dev* or canary*', delay: 0s}\n  - {percent: 100, delay: 1h}\n",
	}))
	repo.Branch("dev", first)
	repo.Branch("prod", first)
	var targets []string
	for _, node := range nodes {
		targets = append(targets, node.daemon().address())
	}
	prometheus := promtest.Start(t, promtest.Options{Targets: targets})
	prometheus.WaitFor(`count(brine_commit_info{role="applied"}) == 3`)
	gate := "fleet --prometheus " + prometheus.URL + " "
	bearsOut := func(id, commit string, prediction map[string][]string) {
		t.Helper()
		node := nodes[id]
		node.await(id+" to apply "+commit, func() bool { return len(node.changedUnder(commit)) > 0 })
		if got := node.changedUnder(commit); !slices.Equal(got, prediction[id]) {
			t.Fatalf("%s changed %v, and diff predicted %v", id, got, prediction[id])
		}
	}

	changed := repo.Commit("dev", gittest.Files{"salt/conf": "bad on {{ grains.id }}"})
	clone := repo.Clone()
	gittest.Run(t, "", "git", "-C", clone, "checkout", "-q", "dev")
	brineIn(t, clone, 0, "lint", "0 faults, 0 warnings for 3 nodes")
	brineIn(t, clone, 0, "diff prod --env prod", "-good on web1", "+bad on web1", "restart runs", "2 of 2 nodes affected")
	forProd := predicted(t, clone, "prod dev --env prod")
	brineIn(t, clone, 0, gate+"--env dev --commit dev --wait 1m", "passed: 1 of 1")
	bearsOut("dev1", changed, predicted(t, clone, "dev~1 dev --env dev"))

	merged := repo.Merge("prod", "dev")
	bearsOut("canary1", merged, forProd)
	late := nodes["web1"]
	late.await("the second wave to wait", func() bool { return late.status().Waiting != nil })
	prometheus.WaitFor(fmt.Sprintf(`brine_commit_info{environment="prod",role="applied",commit=%q}`, merged))
	brineIn(t, clone, 1, gate+"--env prod --commit "+merged, "failed: 1 of 2")

	reverted := repo.Commit("prod", gittest.Files{"salt/conf": "good on {{ grains.id }}"})
	bearsOut("canary1", reverted, predicted(t, repo.Clone(), "prod~1 prod --env prod"))
	nodes["canary1"].holds("conf", "good on canary1")
	late.await("the second wave to see the revert", func() bool {
		status := late.status()
		return status.Waiting == nil || status.Waiting.Commit == reverted
	})
	late.holds("conf", "good on web1")
	late.holds("log", "restarted") // by its first run alone
}

func TestInit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	brineIn(t, dir, 0, "init", "created salt/top.sls")
	brineIn(t, dir, 0, "lint --env prod", "0 faults, 0 warnings")
	settings := filepath.Join(dir, ".brine.yaml")
	if err := os.WriteFile(settings, []byte("rollback: true"), 0o644); err != nil {
		t.Fatal(err)
	}
	again := brineIn(t, dir, 0, "init", "kept .brine.yaml")
	if text, _ := os.ReadFile(settings); string(text) != "rollback: true" || strings.Contains(again, "created") {
		t.Errorf("a second init left %q:\n%s", text, again)
	}
	rig.NeedPrograms(t, "actionlint")
	gittest.Run(t, "", "actionlint", filepath.Join(dir, ".github/workflows/brine.yml"))
}

func TestRepositoryTextStaysText(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", site("a: test.nop"))
	repo.Commit("main", gittest.Files{
		"salt/site.sls": "include: ['a,b']\n'`x`<b>\"': {test.nop: [watch: [/f]]}\n/f: {file.managed: [source: 'salt://f']}",
		"salt/a,b.sls":  "y: {test.nop: [require: ['100%']]}",
		"salt/f":        "````\n" + strings.Repeat("@someone <img>\n", 9000),
	})
	clone := repo.Clone()
	brineIn(t, clone, 1, "lint --out github", "::error file=salt/a%2Cb.sls,line=1,title=brine lint::the requisite '100%25'")
	comment := brineIn(t, clone, 0, "diff HEAD~1 HEAD --out markdown", "`` `x`<b>\" `` is added", "`````diff", "more lines")
	if len(comment) > 65536 || !strings.HasSuffix(comment, "\n`````\n") {
		t.Errorf("a comment of %d bytes ends in %q", len(comment), comment[len(comment)-50:])
	}
	brineIn(t, clone, 0, "graph", `["test.nop #96;x#96;#60;b#62;#34;"]`, "s2 ==>|watch| s1")
	brineIn(t, clone, 0, "graph --out dot", `<b>\""]`, "s2 -> s1 [label=watch style=bold]")
}

func TestReviewExitCodes(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", site("a: test.nop", gittest.Files{"nodes/a.yaml": "environment: dev", "nodes/b.yaml": "environment: dev"}))
	repo.Commit("main", site("{{ typo }}"))
	clone := repo.Clone()
	brineIn(t, clone, 1, "lint", "salt/site.sls:1: Jinja variable 'typo' is undefined (all 2 nodes)")
	brineIn(t, clone, 3, "diff HEAD~1 --exit-code", "2 nodes: the new revision does not render")
	brineIn(t, clone, 0, "diff HEAD~1 HEAD~1 --exit-code", "0 of 2 nodes")
	brineIn(t, clone, 2, "diff absent", "no revision")
	brineIn(t, clone, 2, "lint --env prdo", "none of the 2 nodes")
	brineIn(t, clone, 2, "graph", "name one")
	brineIn(t, clone, 3, "graph a", "typo")
	brineIn(t, t.TempDir(), 2, "diff HEAD", "git clone")
}
