package render_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/functions"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/value"
)

// files is one branch: text by path.
type files map[string]string

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// repository is branches by environment.
type repository map[string]files

func (r repository) open(env string) (render.Branch, error) {
	if r[env] == nil {
		return render.Branch{}, fmt.Errorf("no branch %s: %w", env, fs.ErrNotExist)
	}
	return render.Branch{FS: r[env].fs(), Commit: "commit-" + env}, nil
}

func (r repository) config(t testing.TB, env string) render.Config {
	t.Helper()
	tree, err := render.OpenRepository(env, r.open)
	if err != nil {
		t.Fatal(err)
	}
	return configFor(tree)
}

func configFor(tree *render.Tree) render.Config {
	facts := value.DictOf(value.Pair("id", value.Str("web1")), value.Pair("os", value.Str("Debian")))
	return render.Config{Tree: tree, ID: "web1", Grains: grains.Fixed(facts), Functions: functions.All()}
}

func (f files) config(t testing.TB) render.Config { return repository{"base": f}.config(t, "") }

func (f files) renderer(t testing.TB) *render.Renderer { return render.New(f.config(t)) }

// assigning adds a top file that gives every node the named states.
func (f files) assigning(names string) files {
	f["salt/top.sls"] = "base: {'*': [" + names + "]}\n"
	return f
}

func highstate(t testing.TB, r *render.Renderer) []*render.Chunk {
	t.Helper()
	chunks, err := r.Highstate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return chunks
}

// names lists the highstate as env:name.
func names(t testing.TB, r *render.Renderer) string {
	t.Helper()
	var all []string
	for _, chunk := range highstate(t, r) {
		all = append(all, chunk.Env+":"+chunk.Name)
	}
	return strings.Join(all, " ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func refused(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q:\n%.2000v", part, err)
		}
	}
}
