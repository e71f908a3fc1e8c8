package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/metrics/promtest"
	"github.com/brine/brine/states/rig"
)

// fleetSays runs `brine fleet` in a folder. It must exit with code and print each of wanted.
func fleetSays(t *testing.T, dir string, code int, arguments string, wanted ...string) {
	t.Helper()
	brineIn(t, dir, code, "fleet "+arguments, wanted...)
}

// address is where the daemon last said that it listens.
func (p *testProcess) address() string {
	p.node.t.Helper()
	p.awaitOutput("Listening on")
	addresses := regexp.MustCompile(`Listening on.*?(127\.0\.0\.1:\d+)`).FindAllStringSubmatch(p.printed(), -1)
	return addresses[len(addresses)-1][1]
}

// relay stands between Prometheus and a daemon, so that a test can stretch the time between two scrapes.
func relay(t *testing.T, daemon string) (address string, scraping *sync.RWMutex) {
	scraping = new(sync.RWMutex)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: daemon})
	forward.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scraping.RLock()
		defer scraping.RUnlock()
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), scraping
}

func TestMonitoringAFleet(t *testing.T) {
	t.Parallel()
	rig.NeedPrograms(t, "prometheus", "promtool")
	alertmanager := promtest.StartAlertmanager(t)
	repo := gittest.New(t)
	repo.Branch("dev", repo.Commit("main", site(fileState("conf", "one"))))
	repo.Branch("prod", "main")
	dev := newTestNode(t, repo.Dir, "id: dev1", "environment: dev")
	edited := newTestNode(t, repo.Dir, "id: web1", "environment: prod")
	untouched := newTestNode(t, repo.Dir, "id: web2", "environment: prod")
	devDaemon, editedDaemon, untouchedDaemon := dev.daemon(), edited.daemon(), untouched.daemon()
	relayed, scraping := relay(t, editedDaemon.address())
	prometheus := promtest.Start(t, promtest.Options{
		Targets: []string{devDaemon.address(), relayed, untouchedDaemon.address()},
		Rules:   "../../deploy/prometheus/alerts.yml", Alertmanager: alertmanager,
	})
	prometheus.WaitFor(`count(brine_commit_info{role="applied"}) == 3`)
	anywhere, ask := t.TempDir(), "--prometheus "+prometheus.URL+" "

	// A promotion by merge raises no alert.
	changed := repo.Commit("dev", site(fileState("conf", "two")))
	fleetSays(t, repo.Clone(), 0, ask+"--env dev --commit dev --wait 1m", "passed: 1 of 1 nodes are healthy at "+changed[:12])
	fleetSays(t, anywhere, 1, ask+"--env prod --commit "+changed, "failed: 0 of 2")
	merged := repo.Merge("prod", "dev")
	fleetSays(t, anywhere, 0, ask+"--env prod --wait 1m --commit "+merged[:7], "prod "+merged[:12]+" healthy 2 web1 web2")
	untouched.holds("conf", "two")
	prometheus.WaitFor(fmt.Sprintf(`brine:commit_fetched:nodes{commit=%q} == 2`, merged))
	if fired := prometheus.Query(`last_over_time(ALERTS{alertstate="firing"}[1h])`); len(fired) > 0 {
		t.Fatalf("a promotion fired %v", fired)
	}

	// A hand edit does, though no scrape sees the run that repairs it.
	func() {
		scraping.Lock()
		defer scraping.Unlock()
		edited.write("conf", "by hand")
		editedDaemon.awaitSeries(`brine_changes_total{cause="drift"} 1`, "brine_drifted_states 0")
	}()
	alert := alertmanager.WaitFor("BrineDrift")
	if alert.Labels["node"] != "web1" || alert.Annotations["summary"] != "web1 was changed outside git" {
		t.Errorf("got %+v", alert)
	}
	if seen := prometheus.Query(`max_over_time(brine_drifted_states[1h]) > 0`); len(seen) > 0 {
		t.Errorf("a scrape saw the drift: %v", seen)
	}
	check := exec.Command("promtool", "check", "metrics")
	check.Stdin = strings.NewReader(editedDaemon.scrape())
	if output, err := check.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("promtool: %v\n%s", err, output)
	}

	// With a drifted and a failed state on record, every panel has something to show.
	broken := repo.Commit("prod", site(fileState("conf", "two")+"check:\n  test.fail_without_changes: []\n"))
	prometheus.WaitFor(`count(brine_state_failed) == 2`)
	for _, alert := range alertmanager.Delivered() {
		if alert.Labels["alertname"] != "BrineDrift" || alert.Labels["node"] != "web1" {
			t.Errorf("also delivered %+v", alert)
		}
	}
	edited.await("a scrape of drift", func() bool {
		edited.write("conf", "by hand")
		return len(prometheus.Query(`last_over_time(brine_state_drifted[1h])`)) > 0
	})
	checkDashboards(t, prometheus, relayed)

	// The gate holds for a failing node, an unknown one, no node at all, and one that is down.
	fleetSays(t, anywhere, 1, ask+"--env prod --commit "+broken, "1 failed")
	repo.Commit("main", gittest.Files{"nodes/dev1.yaml": "environment: dev", "nodes/dev2.yaml": "environment: dev"})
	fleetSays(t, repo.Clone(), 1, ask+"--env dev --commit dev --wait 300ms", "waiting: 1 of 2", "not seen 1 dev2")
	fleetSays(t, anywhere, 1, ask+"--env absent --out json --commit "+changed, `"passed": false, "nodes": []`)
	devDaemon.end(syscall.SIGTERM)
	prometheus.WaitFor(`absent(brine_node_info{node="dev1"})`)
	fleetSays(t, anywhere, 1, ask+"--env dev --commit "+changed, "dev - down 1 dev1")
	fleetSays(t, anywhere, 0, ask, "0 of 3 nodes are healthy")
}

func checkDashboards(t *testing.T, prometheus *promtest.Prometheus, instance string) {
	variables := strings.NewReplacer("$environment", ".+", "$node", "web1", "$instance", instance, "$__range", "1h", "$__rate_interval", "1m")
	for _, name := range []string{"fleet.json", "node.json"} {
		var dashboard struct {
			Templating struct{ List []struct{ Query string } }
			Panels     []struct{ Targets []struct{ Expr string } }
		}
		raw, err := os.ReadFile(filepath.Join("../../deploy/grafana", name))
		if err = errors.Join(err, json.Unmarshal(raw, &dashboard)); err != nil || len(dashboard.Panels) == 0 {
			t.Fatalf("%s has no panels: %v", name, err)
		}
		for _, variable := range dashboard.Templating.List {
			if arguments, ok := strings.CutPrefix(variable.Query, "label_values("); ok {
				series, label, _ := strings.Cut(strings.TrimSuffix(arguments, ")"), ", ")
				if found := prometheus.WaitFor(variables.Replace(series)); !strings.Contains(found.String(), label+`="`) {
					t.Errorf("%s gives nothing", variable.Query)
				}
			}
		}
		for _, panel := range dashboard.Panels {
			for _, target := range panel.Targets {
				prometheus.WaitFor(variables.Replace(target.Expr))
			}
		}
	}
}

func TestFleetRefusesBadInput(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	dir, ask := t.TempDir(), "--prometheus "+server.URL+" "
	fleetSays(t, dir, 2, "", "--prometheus")
	fleetSays(t, dir, 2, ask+"--env dev --commit=", "needs both")
	fleetSays(t, dir, 2, ask+"--env dev --wait 1m", "needs both")
	fleetSays(t, dir, 2, ask+"--commit 1234567", "needs both")
	fleetSays(t, dir, 2, ask+"--env dev --commit dev", "not a hash", "no git repository")
	fleetSays(t, dir, 2, ask+"--dir absent", "--dir")
	fleetSays(t, dir, 1, ask+"--env dev --commit 1234567 --wait 300ms", "waiting: asking Prometheus", "404")
}
