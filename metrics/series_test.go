package metrics

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine/brine/reconcile/report"
)

var update = flag.Bool("update", false, "rewrite the golden scrape")

const (
	// private stands wherever a file's content or a pillar value could.
	private = "PRIVATE-VALUE"
	markup  = `<script>document.title="ran"</script><img src=x>`
)

// busyNode has something for every series and every part of the page.
func busyNode() *report.Node {
	at := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	old, tip := strings.Repeat("1a2b", 10), strings.Repeat("9f8e", 10)
	state := func(id, function string, status report.Status, cause report.Cause) report.State {
		return report.State{
			ID: id, Function: function, SLS: "nginx", File: "salt/nginx/init.sls", Line: 12, Status: status, Cause: cause,
			Name: private, Comment: private, Changes: private, Paused: status == report.StatePending,
		}
	}
	last := report.Run{
		Number: 42, Started: at, Finished: at.Add(1500 * time.Millisecond), Outcome: report.Failed,
		Fetched: []report.Revision{{Environment: "prod", Branch: "release", Commit: tip}},
		Applied: []report.Revision{{Environment: "prod", Branch: "release", Commit: old}},
		Errors:  map[report.Stage]string{report.Render: private},
		Counts:  map[report.Status]int{report.StateOK: 120, report.StateChanged: 4, report.StatePending: 1, report.StateFailed: 1},
		States: []report.State{
			state("/etc/nginx/nginx.conf", "file.managed", report.StateChanged, report.Drift),
			state("tools", "pkg.installed", report.StateChanged, report.Drift),
			state("tools", "pkg.installed", report.StateChanged, report.Drift),
			state("site", "file.managed", report.StateChanged, report.Update),
			state("held", "service.running", report.StatePending, report.Drift),
			state(markup+"\n\\", "cmd.run", report.StateFailed, ""),
		},
	}
	earlier := report.Run{Number: 41, Started: at.Add(-5 * time.Minute), Finished: at.Add(-5*time.Minute + 31*time.Millisecond), Outcome: report.Converged, Applied: last.Applied}
	return &report.Node{
		ID: "web1", Version: "v1.2.3", Environment: "prod", Last: &last, Recent: []report.Run{last, earlier}, NextRun: at.Add(5 * time.Minute),
		Totals: report.Totals{
			Runs:        map[report.Outcome]int{report.Converged: 38, report.Changed: 3, report.Failed: 1},
			Changes:     map[report.Cause]int{report.Drift: 5, report.Update: 17, report.Reaction: 2},
			Durations:   map[report.Stage]report.Histogram{report.Apply: {Count: 42, Sum: 7.5, Buckets: [6]uint64{0, 38, 40, 42, 42, 42}}},
			LastSuccess: earlier.Finished, LastFetch: at, LastDrift: last.Finished,
		},
		Pauses: []report.Pause{{States: "held*", By: "root", Reason: "Debugging " + markup, Since: at, Until: at.AddDate(100, 0, 0)}},
		Pin:    old, Orphans: 2, RolledBack: tip,
		Waiting: &report.Wait{Commit: tip, Since: at, Until: at.Add(time.Hour), DelaySeconds: 3600},
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	raw, err := os.ReadFile(name)
	check(t, err)
	return string(raw)
}

// command skips the test if the program is not installed.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("needs %s", program)
	}
	return exec.CommandContext(t.Context(), program, args...)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func scrape(t testing.TB, node *report.Node) string {
	t.Helper()
	var text strings.Builder
	check(t, Write(&text, node))
	return text.String()
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestGoldenScrape(t *testing.T) {
	const golden = "testdata/scrape.txt"
	got := scrape(t, busyNode())
	if *update {
		check(t, os.WriteFile(golden, []byte(got), 0o600))
	}
	if got != read(t, golden) {
		t.Errorf("the scrape differs from %s; review it, and rerun with -update:\n%s", golden, got)
	}
}

func TestEverySeriesExistsBeforeTheFirstRun(t *testing.T) {
	first := scrape(t, &report.Node{ID: "web1", Version: "v1.2.3", Environment: "prod"})
	for _, series := range matches(`^(brine_\S+) \S+$`, scrape(t, busyNode())) {
		switch name, _, _ := strings.Cut(series, "{"); name {
		case "brine_commit_info", "brine_state_drifted", "brine_state_failed":
		case "brine_node_info", "brine_environment_info":
			if !strings.Contains(first, series+" 1\n") {
				t.Errorf("%s is not 1", series)
			}
		default:
			if !strings.Contains(first, series+" 0\n") {
				t.Errorf("%s is not 0", series)
			}
		}
	}
}

func TestStateSeriesAreBoundedAndDistinct(t *testing.T) {
	last := &report.Run{}
	for i := range 1000 {
		id := fmt.Sprint(i)
		if i < 200 {
			id = "\xff" + strings.Repeat("é", 5000) + id
		}
		last.States = append(last.States, report.State{ID: id, Status: report.StateFailed, Cause: report.Drift})
	}
	text := scrape(t, &report.Node{Last: last})
	for _, name := range []string{"brine_state_drifted{", "brine_state_failed{"} {
		if n := strings.Count(text, name); n != 100 {
			t.Errorf("%d series of %s", n, name)
		}
	}
	if !strings.Contains(text, "brine_drifted_states 1000\n") || len(text) > 20_000 {
		t.Errorf("got %d bytes:\n%.2000s", len(text), text)
	}
}

func TestPauseEndsWithoutARun(t *testing.T) {
	node := &report.Node{Pauses: []report.Pause{{Until: time.Now().Add(-time.Second)}}}
	if !strings.Contains(scrape(t, node), "brine_paused 0\n") {
		t.Error("an expired pause still counts")
	}
}

func TestNodeThatFollowsTheTopFileIsInEachEnvironmentThatItUses(t *testing.T) {
	revisions := []report.Revision{{Environment: "base"}, {Environment: "dev"}}
	got := matches(`^brine_environment_info{environment="(.*)"}`, scrape(t, &report.Node{Last: &report.Run{Fetched: revisions, Applied: revisions}}))
	if !slices.Equal(got, []string{"base", "dev"}) {
		t.Errorf("got %q", got)
	}
}

func TestTextfile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "brine.prom")
	defer syscall.Umask(syscall.Umask(0o077))
	check(t, WriteTextfile(path, &report.Node{}))
	old := read(t, path)
	for _, name := range []string{".brine.prom123456", ".brine.prom.swp"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("old"), 0o600))
	}
	check(t, os.Link(path, filepath.Join(dir, "reader")))
	check(t, WriteTextfile(path, busyNode()))
	if read(t, path) != scrape(t, busyNode()) || read(t, filepath.Join(dir, "reader")) != old {
		t.Error("the file was not replaced whole")
	}
	info, err := os.Stat(path)
	check(t, err)
	if hidden, _ := filepath.Glob(filepath.Join(dir, ".*")); info.Mode() != 0o644 || len(hidden) != 1 || filepath.Ext(hidden[0]) != ".swp" {
		t.Errorf("the mode is %v, beside %v", info.Mode(), hidden)
	}
	if err := WriteTextfile(filepath.Join(dir, "absent", "brine.prom"), busyNode()); err == nil {
		t.Error("wrote into a folder that does not exist")
	}
}

func BenchmarkScrape(b *testing.B) {
	node := busyNode()
	for b.Loop() {
		scrape(b, node)
	}
}
