package fleet_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/brine/brine/metrics"
	"github.com/brine/brine/metrics/fleet"
	"github.com/brine/brine/metrics/promtest"
	"github.com/brine/brine/reconcile/report"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(environment, commit string) []report.Revision {
	return []report.Revision{{Environment: environment, Branch: environment, Commit: commit}}
}

// oddities turns a healthy dev node at the commit "new" into each other kind.
var oddities = map[string]func(*report.Node){
	"audit":   func(n *report.Node) { n.Audit = true },
	"cron":    func(n *report.Node) { n.NextRun = time.Time{} },
	"cronold": func(n *report.Node) { n.NextRun, n.Last.Finished = time.Time{}, time.Now().Add(-3*time.Hour) },
	"drifted": func(n *report.Node) { n.Last.States, n.Pin = []report.State{{Cause: report.Drift}}, "new" },
	"failed":  func(n *report.Node) { n.Last.Counts = map[report.Status]int{report.StateFailed: 2} },
	"fresh":   func(n *report.Node) { n.Last = nil },
	"gone":    func(*report.Node) {},
	"healthy": func(*report.Node) {},
	"paused":  func(n *report.Node) { n.Pauses = []report.Pause{{Until: time.Now().Add(time.Hour)}} },
	"render":  func(n *report.Node) { n.Last.Errors = map[report.Stage]string{report.Render: "bad"} },
	"rolled":  func(n *report.Node) { n.RolledBack = "newer" },
	"stuck":   func(n *report.Node) { n.NextRun = time.Now().Add(-time.Hour) },
	"waiting": func(n *report.Node) { n.Waiting, n.Last.Applied = &report.Wait{}, at("dev", "old") },
	"top": func(n *report.Node) {
		n.Environment, n.Last.Applied = "base", append(at("base", "main"), n.Last.Applied...)
	},
}

func TestNodesFromARealPrometheus(t *testing.T) {
	servers := map[string]*metrics.Server{}
	var targets []string
	for id, change := range oddities {
		node := &report.Node{ID: id, Environment: "dev", NextRun: time.Now(), Last: &report.Run{Finished: time.Now(), Fetched: at("dev", "new"), Applied: at("dev", "new")}}
		change(node)
		server, err := metrics.Listen(metrics.Config{Address: "127.0.0.1:0"}, func() *report.Node { return node })
		check(t, err)
		t.Cleanup(func() { _ = server.Close() })
		servers[id], targets = server, append(targets, server.Addr())
	}
	server := promtest.Start(t, promtest.Options{Targets: targets, Interval: time.Second})
	server.WaitFor(fmt.Sprint("count(brine_node_info) == ", len(targets)))
	check(t, servers["gone"].Close())
	server.WaitFor(fmt.Sprint(`absent(brine_node_info{node="gone"}) and on () count(brine_node_info) == `, len(targets)-1))
	prometheus, err := fleet.Connect(server.URL, "")
	check(t, err)
	table := func(inventory map[string]string) string {
		nodes, err := prometheus.Nodes(t.Context(), inventory)
		check(t, err)
		text := "\n"
		for _, n := range nodes {
			text += fmt.Sprintf("%s %s %s %v %v %v\n", n.Environment, n.ID, n.Commit, n.Problems, n.Notes, fleet.Passes([]fleet.Node{n}, "new"))
		}
		return text
	}

	const want = `
base top main [] [] false
dev audit new [audit] [] false
dev cron new [] [] true
dev cronold new [no recent run] [] false
dev drifted new [] [pinned 1 drifted] true
dev failed new [2 failed] [] false
dev fresh  [no run yet] [] false
dev gone  [down] [] false
dev healthy new [] [] true
dev paused new [paused] [] false
dev render new [render failing] [] false
dev rolled new [rolled back] [] false
dev stuck new [no recent run] [] false
dev top new [] [] true
dev waiting old [] [waiting] false
`
	if got := table(nil); got != want {
		t.Errorf("got:%s", got)
	}
	listed := table(map[string]string{"unborn": "dev", "healthy": "prod"})
	for _, row := range []string{"dev unborn  [not seen]", "prod healthy  [in another environment]", "dev failed"} {
		if !strings.Contains(listed, row) {
			t.Errorf("no %q in:%s", row, listed)
		}
	}
	if strings.Contains(listed, "gone") {
		t.Error("a node that left the inventory is still expected")
	}
	if got := table(map[string]string{"gone": ""}); !strings.Contains(got, "dev gone  [down]") {
		t.Errorf("a node that follows the top file is not expected where it was last seen:%s", got)
	}
}

func TestNoNodesNeverPass(t *testing.T) {
	if fleet.Passes(nil, "new") {
		t.Error("passed")
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "SECRET" && r.Header.Get("Authorization") != "Bearer SECRET" {
			t.Errorf("got the header %q", r.Header.Get("Authorization"))
		}
		_, _ = fmt.Fprint(w, `{"status":"success","warnings":["a store is down"],"data":{"resultType":"vector","result":[]}}`)
	}))
	defer server.Close()
	for address, token := range map[string]string{server.URL: "SECRET", strings.Replace(server.URL, "//", "//ci:SECRET@", 1): ""} {
		prometheus, err := fleet.Connect(address, token)
		check(t, err)
		_, err = prometheus.Nodes(t.Context(), nil)
		if err == nil || !strings.Contains(err.Error(), "a store is down") || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("a partial answer gave %v", err)
		}
	}
}
