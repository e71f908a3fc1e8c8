package states_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/catalog"
	"github.com/brine/brine/states/host"
)

// compile returns an engine and the graph of an SLS text, in which WORK is a temporary folder.
func compile(t *testing.T, sls string) (*states.Engine, *states.Graph) {
	t.Helper()
	root := t.TempDir()
	if err := os.WriteFile(root+"/main.sls", []byte(strings.ReplaceAll(sls, "WORK", t.TempDir())), 0o600); err != nil {
		t.Fatal(err)
	}
	tree, err := render.OpenFolders([]render.EnvRoots{{Env: render.BaseEnv, Folders: []string{root}}}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	machine := host.New(nil)
	t.Cleanup(func() { _ = machine.Close() })
	renderer := render.New(render.Config{
		Tree: tree, ID: "web1", Grains: grains.Fixed(value.NewDict(0)), Functions: catalog.Registry().Bind(machine),
	})
	chunks, err := renderer.SLS(t.Context(), render.BaseEnv, []string{"main"})
	if err != nil {
		t.Fatal(err)
	}
	return &states.Engine{Host: machine, Render: renderer}, catalog.Registry().Graph(chunks)
}

func changedIDs(t *testing.T, results []*states.Result) (ids []string) {
	t.Helper()
	for _, result := range results {
		if result.Status == states.Failed {
			t.Errorf("%s failed: %s", result.Chunk.ID, result.Comment)
		} else if result.Changed() {
			ids = append(ids, result.Chunk.ID)
		}
	}
	return ids
}

func TestParallelStatesWaitForEachOtherAndReportInOrder(t *testing.T) {
	engine, graph := compile(t, `
first: {cmd.run: [name: 'until test -e WORK/second; do sleep 0.01; done', parallel: true, timeout: 60]}
second: {cmd.run: [name: 'until test -e WORK/go; do sleep 0.01; done; touch WORK/second', parallel: true, timeout: 60]}
go: {file.managed: [name: WORK/go, contents: now]}
last: {cmd.run: [name: test -e WORK/second, onchanges: [first]]}
`)
	if got := changedIDs(t, engine.Run(t.Context(), graph)); !slices.Equal(got, []string{"first", "second", "go", "last"}) {
		t.Errorf("changed %v", got)
	}
}

func TestAFileThatACommandJustChangedIsReadAgain(t *testing.T) {
	engine, graph := compile(t, `
{% for i in range(200) %}
f{{ i }}: {file.managed: [name: WORK/{{ i }}, contents: right]}
{% if i == 100 %}edit: {cmd.run: [name: echo wrong > WORK/110]}{% endif %}
{% endfor %}`)
	engine.Run(t.Context(), graph)
	if got := changedIDs(t, engine.Run(t.Context(), graph)); !slices.Equal(got, []string{"edit", "f110"}) {
		t.Errorf("changed %v", got)
	}
}

// stopper asks the run to stop just as a state begins to act.
type stopper struct{ stop func() }

func (stopper) Owed(*states.Node) bool          { return false }
func (s stopper) Changing(*states.Result) error { s.stop(); return nil }
func (stopper) Finished(*states.Result)         {}

func TestAStopFinishesTheCurrentState(t *testing.T) {
	engine, graph := compile(t, "current: {cmd.run: [name: sleep 0.05]}\nnext: test.succeed_with_changes\n")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	engine.Supervisor = stopper{stop}
	if got := changedIDs(t, engine.Run(ctx, graph)); !slices.Equal(got, []string{"current"}) {
		t.Errorf("changed %v", got)
	}
}
