package reconcile

import (
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile/config"
	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render/value"
)

// manyFiles is a tree of count managed files under the root grain.
func manyFiles(count int) gittest.Files {
	return gittest.Files{
		"top.sls": "base: {'*': [files]}",
		"files.sls": fmt.Sprintf(`{%% for i in range(%d) %%}
{{ grains.root }}/file{{ i }}:
  file.managed: [contents: "number {{ i }}"]
{%% endfor %%}`, count),
	}
}

func prepared(t testing.TB, repo string) (node *Node, root string) {
	root = t.TempDir()
	settings := config.Default()
	settings.Repo, settings.StateDir = repo, t.TempDir()
	settings.Grains = value.DictOf(value.Pair("root", value.Str(root)))
	node, err := Open(settings, "test", slog.New(slog.DiscardHandler))
	if err == nil {
		err = node.Prepare()
	}
	if err != nil {
		t.Fatal(err)
	}
	return node, root
}

func runTo(t testing.TB, node *Node, outcome report.Outcome) report.Run {
	t.Helper()
	run, err := node.Run(t.Context(), Options{})
	if err != nil || run.Outcome != outcome {
		t.Fatalf("want a run that is %s, got %+v (%v)", outcome, run, err)
	}
	return run
}

func TestAPanicFailsOnlyItsCycle(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("main", manyFiles(2))
	node, _ := prepared(t, repo.Dir)
	run, err := node.Run(t.Context(), Options{Progress: func(int, int, string) { panic("on purpose") }})
	if err != nil || !strings.Contains(run.Errors[report.Apply], "on purpose") {
		t.Fatalf("got %+v (%v)", run, err)
	}
	if next := runTo(t, node, report.Changed); next.Number != 2 {
		t.Errorf("the next run is number %d", next.Number)
	}
}

func TestARunWithNothingToDoRewritesOnlyItsStatus(t *testing.T) {
	repo := gittest.New(t)
	files := manyFiles(3)
	files["files.sls"] += "\ntick:\n  cmd.run: [name: 'true']\n"
	repo.Commit("main", files)
	node, _ := prepared(t, repo.Dir)
	runTo(t, node, report.Changed)
	before := map[string]fs.FileInfo{}
	for _, name := range []string{"id", "position.json", "ledger.gob"} {
		before[name], _ = os.Stat(filepath.Join(string(node.Folder), name))
	}
	runTo(t, node, report.Changed)
	for name, old := range before {
		if now, err := os.Stat(filepath.Join(string(node.Folder), name)); err != nil || !os.SameFile(old, now) {
			t.Errorf("%s was written again (%v)", name, err)
		}
	}
}

func TestPercentilesAreEven(t *testing.T) {
	first := 0
	for i := range 10_000 {
		if percentile(fmt.Sprint("web", i)) < 10 {
			first++
		}
	}
	if first < 900 || first > 1100 {
		t.Errorf("a wave of 10%% has %d of 10,000 nodes", first)
	}
}

// footprint is what a daemon holds between cycles.
type footprint struct {
	heap, goroutines, descriptors, children int
	// The bytes of the state folder.
	history, cache, records int
}

func measure(t *testing.T, folder journal.Folder) footprint {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/proc/self/fd")
	f := footprint{heap: int(memory.HeapAlloc), goroutines: runtime.NumGoroutine(), descriptors: len(descriptors)}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		pids, _ := os.ReadFile(list)
		f.children += len(strings.Fields(string(pids)))
	}
	err := filepath.Walk(string(folder), func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil || info.IsDir():
		case strings.HasPrefix(path, folder.Cache()):
			f.cache += int(info.Size())
		case strings.HasPrefix(info.Name(), "history"):
			f.history += int(info.Size())
		default:
			f.records += int(info.Size())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// Every tenth cycle has a commit, which changes a file, swaps one state for
// another and sets a command off. Another repairs drift. BRINE_SOAK=full makes 5,000 cycles.
func TestResourcesStayFlat(t *testing.T) {
	cycles := 500
	if os.Getenv("BRINE_SOAK") == "full" {
		cycles = 5000
	}
	repo := gittest.New(t)
	node, root := prepared(t, repo.ServeHTTP().URL)
	var early footprint
	for i := range cycles {
		outcome := report.Changed
		switch i % 10 {
		case 0:
			files := manyFiles(10)
			files["files.sls"] += fmt.Sprintf("\nv%d:\n  file.managed: [name: %s/version, contents: v%[1]d]", i, root) +
				fmt.Sprintf("\nreload:\n  cmd.run: [name: 'true', onchanges: [file: v%d]]", i)
			repo.Commit("main", files)
		case 5:
			if err := os.WriteFile(root+"/file0", []byte("by hand"), 0o644); err != nil {
				t.Fatal(err)
			}
		default:
			outcome = report.Converged
		}
		runTo(t, node, outcome)
		if i == 99 {
			early = measure(t, node.Folder)
		}
	}
	late := measure(t, node.Folder)
	t.Logf("after 100 cycles: %+v", early)
	t.Logf("after %d cycles: %+v", cycles, late)
	// The test's own git server may be closing a connection or reaping a child.
	const slack = 4
	if late.heap > early.heap+512<<10 || late.goroutines > early.goroutines+slack ||
		late.descriptors > early.descriptors+slack || late.children > early.children+1 {
		t.Error("the process grew")
	}
	// The cache holds the repository's history, which grows by a commit at a time.
	if commits := cycles / 10; late.history > journal.HistoryLimit || late.records > early.records+4<<10 || late.cache > 256<<10+commits<<10 {
		t.Error("the state folder grew")
	}
}

func BenchmarkCycleWithNothingToDo(b *testing.B) {
	repo := gittest.New(b)
	repo.Commit("main", manyFiles(1000))
	node, _ := prepared(b, repo.Dir)
	runTo(b, node, report.Changed)
	for b.Loop() {
		runTo(b, node, report.Converged)
	}
}
