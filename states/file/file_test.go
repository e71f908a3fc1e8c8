package file

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// site is a repository and a folder to manage, which states call OUT.
type site struct {
	testing.TB
	repository, out string
}

func newSite(t testing.TB) *site { return &site{t, t.TempDir(), t.TempDir()} }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(root, name, text string) {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
	s.must(os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
}

func (s *site) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.out, name))
	return string(text)
}

func (s *site) compile(sls string) (*render.Renderer, *states.Graph) {
	s.Helper()
	s.write(s.repository, "x.sls", strings.ReplaceAll(sls, "OUT", s.out)+"\n")
	tree, err := render.OpenFolders([]render.EnvRoots{{Env: "base", Folders: []string{s.repository}}}, nil, nil)
	s.must(err)
	renderer := render.New(render.Config{Tree: tree})
	chunks, err := renderer.SLS(s.Context(), "base", []string{"x"})
	s.must(err)
	return renderer, states.NewRegistry(Module()).Graph(chunks)
}

// run returns the result of the last state.
func (s *site) run(sls string, preview bool) *states.Result {
	s.Helper()
	renderer, graph := s.compile(sls)
	engine := states.Engine{Host: host.New(nil), Render: renderer, Preview: preview}
	results := engine.Run(s.Context(), graph)
	s.must(engine.Host.Close())
	return results[len(results)-1]
}

// last returns the last state, ready to plan.
func (s *site) last(sls string) (states.State, *states.Env) {
	s.Helper()
	renderer, graph := s.compile(sls)
	node := graph.Nodes[len(graph.Nodes)-1]
	s.must(node.Fault)
	return node.State, &states.Env{Host: host.New(nil).Reader, Render: renderer, Chunk: node.Chunk, Graph: graph, Node: node}
}

func (s *site) plan(sls string) states.Plan {
	s.Helper()
	state, env := s.last(sls)
	plan, err := state.Plan(s.Context(), env)
	s.must(err)
	return plan
}

func TestContentFollowsTheRepositoryAndNotTheMachine(t *testing.T) {
	for _, state := range []string{
		"file.managed: [source: salt://tree/f]", "file.managed: [source: salt://tree/f, template: jinja]",
		"file.append: [source: salt://tree/f]", "file.blockreplace: [source: salt://tree/f, append_if_not_found: true]",
		"file.recurse: [name: OUT, source: salt://tree]",
	} {
		for _, text := range []string{"small\n", strings.Repeat("large\n", 2000)} {
			s, sls := newSite(t), "OUT/f: {"+state+"}"
			s.write(s.repository, "tree/f", text+"1\n")
			s.write(s.out, "f", "edited\n")
			pending := s.plan(sls)
			s.run(sls, false)
			settled := s.plan(sls)
			s.write(s.repository, "tree/f", text+"2\n")
			updated := s.plan(sls)
			if pending.Do == nil || settled.Do != nil || updated.Do == nil || pending.Content != settled.Content || settled.Content == updated.Content {
				t.Errorf("%s, %d bytes: its plans or their Content are wrong", state, len(text))
			}
		}
	}
}

func TestMotiveAndPrivacy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "new") }))
	defer server.Close()
	s := newSite(t)
	s.write(s.out, "public", "a=old\n")
	s.write(s.out, "secret", "a=old\n")
	s.must(os.Chmod(s.out+"/secret", 0o640))
	for _, test := range []struct {
		sls     string
		motive  states.Motive
		private bool
	}{
		{"OUT/public: {file.managed: [contents: new]}", states.Differs, false},
		{"OUT/public: {file.managed: [contents: new, mode: 600]}", states.Differs, true},
		{"OUT/secret: {file.managed: [contents: new, mode: 644]}", states.Differs, true},
		{"OUT/secret: {file.replace: [pattern: old, repl: new]}", states.Differs, true},
		{"OUT/secret: {file.keyvalue: [key: a, value: new]}", states.Differs, true},
		{"OUT/public: {file.managed: [source: '" + server.URL + "', skip_verify: true]}", states.Upstream, false},
		{"OUT/public: file.touch", states.Always, false},
		{"OUT: file.tidied", states.Always, false},
	} {
		plan := s.plan(test.sls)
		if plan.Do == nil || plan.Motive != test.motive || plan.Private != test.private || plan.Private && strings.Contains(plan.Preview, "old") {
			t.Errorf("%s: motive %v, private %v, preview %q", test.sls, plan.Motive, plan.Private, plan.Preview)
		}
	}
}

func TestAPreviewWaitsForAFileAndRunsNoCheck(t *testing.T) {
	s := newSite(t)
	const edit = "edit: {file.replace: [name: OUT/f, pattern: a, repl: b]}"
	if result := s.run(edit, true); result.Status != states.Failed {
		t.Errorf("with nothing to make the file: %v", result.Status)
	}
	if result := s.run("OUT/f: {file.managed: [contents: a, check_cmd: touch OUT/ran]}\n"+edit, true); result.Status != states.Pending {
		t.Errorf("after a state that makes it: %v, %s", result.Status, result.Comment)
	}
	if left, _ := os.ReadDir(s.out); len(left) > 0 {
		t.Errorf("the preview left %v", left)
	}
}

func TestEditsKeepTheBytesThatTheyDoNotChange(t *testing.T) {
	for _, test := range []struct{ state, before, after string }{
		{`file.replace: [pattern: '(caf.)=1', repl: '\1=2']`, "caf\xe9=1\r\nrest", "caf\xe9=2\r\nrest"},
		{"file.line: [mode: ensure, after: caf, content: b]", "caf\xe9\r\nrest", "caf\xe9\r\nb\r\nrest"},
		{"file.comment: [regex: caf]", "caf\xe9 au lait\n", "#caf\xe9 au lait\n"},
		{"file.append: [text: b]", "caf\xe9", "caf\xe9\nb\n"},
		{"file.blockreplace: [marker_start: <, marker_end: '>', content: b]", "caf\xe9\n<\n>\n", "caf\xe9\n<\nb\n>\n"},
		{"file.keyvalue: [key: b, value: 2, append_if_not_found: true]", "caf\xe9=1", "caf\xe9=1\nb=2\n"},
		{"file.prepend: [text: a, header: true]", "\ufeffb\n", "\ufeffa\nb\n"},
		{"file.keyvalue: [key: a, value: 2]", "\ufeffa=1\n", "\ufeffa=2\n"},
		{"file.line: [mode: replace, match: ^a, content: b]", "\ufeffa\n", "\ufeffb\n"},
		{"file.replace: [pattern: ^a, repl: b]", "\ufeffa\n", "\ufeffb\n"},
		{"file.comment: [regex: ^a]", "\ufeffa\n", "\ufeff#a\n"},
		{"file.comment: [regex: ^a$]", "a\r\nab\r\n", "#a\r\nab\r\n"},
		{"file.uncomment: [regex: ^a$]", "#a\r\n#ab\r\n", "a\r\n#ab\r\n"},
	} {
		s, sls := newSite(t), "OUT/f: {"+test.state+"}"
		s.write(s.out, "f", test.before)
		if result := s.run(sls, false); s.read("f") != test.after {
			t.Errorf("%s: got %q, want %q (%s)", test.state, s.read("f"), test.after, result.Comment)
		}
		if result := s.run(sls, true); result.Status != states.Succeeded {
			t.Errorf("%s does not converge: %s", test.state, result.Comment)
		}
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	for state, want := range map[string]string{
		"file.managed: [name: OUT/a/f, makedirs: true, source: OUT/f, source_hash: " + strings.Repeat("a", 32) + "]": "does not match",
		"file.managed: [name: OUT/a/f, makedirs: true, contents: x, check_cmd: 'false', tmp_dir: OUT]":               "check_cmd execution failed",
		"file.managed: [contents: é, encoding: ascii]":                                                               "encoding_errors",
		"file.managed: [contents: x, mode: 999]":                                                                     "not an octal mode",
		"file.managed: [contents: x, selinux: {setype: etc_t}]":                                                      "does not support",
		"file.managed: [source: 'ftp://ann:secret@127.0.0.1/f']":                                                     "ftp://<redacted>@",
		"file.blockreplace: [marker_end: END, content: END, append_if_not_found: true]":                              "holds marker_end",
		`file.keyvalue: [key: a, value: "1\nb=2"]`:                                                                   "newline",
		"file.replace: [pattern: '(', repl: x]":                                                                      "(",
		"file.tidied: [name: OUT, size: huge]":                                                                       "not a size",
		"file.rename: [name: OUT, source: OUT/f, force: true]":                                                       "one holds the other",
		"file.copy: [source: OUT/f, force: true]":                                                                    "are the same",
	} {
		s := newSite(t)
		s.write(s.out, "f", "a=1\n")
		if result := s.run("OUT/f: {"+state+"}", false); result.Status != states.Failed || !strings.Contains(result.Comment, want) {
			t.Errorf("%s: %v, %q; want %q", state, result.Status, result.Comment, want)
		}
		if left, _ := os.ReadDir(s.out); len(left) != 1 || s.read("f") != "a=1\n" {
			t.Errorf("%s left %v", state, left)
		}
	}
}

func TestDiffsAreBounded(t *testing.T) {
	lines := func(word string, size int) string { return strings.Repeat(word+"\n", size/(len(word)+1)) }
	for _, test := range []struct{ old, updated, end string }{
		{"a\n", "\x00", "Replace text file with binary file"},
		{lines("old", 2*maxDiffInput), "a\n", largeDiff},
		{"a\n", lines("new", 2*maxDiffInput), largeDiff},
		{lines("old", maxDiffInput), lines("new", maxDiffInput), "left out]\n"},
		{"caf\xe9\n", "tea\n", "-café\n+tea\n"},
	} {
		s := newSite(t)
		s.write(s.out, "f", test.old)
		s.write(s.repository, "f", test.updated)
		diff := value.String(s.plan("OUT/f: {file.managed: [source: salt://f]}").Changes.Get("diff"))
		if !strings.HasSuffix(diff, test.end) || len(diff) > maxDiff+100 {
			t.Errorf("a diff of %d bytes does not end in %q", len(diff), test.end)
		}
	}
}

func TestProduceNeedsNoMachine(t *testing.T) {
	s := newSite(t)
	s.write(s.repository, "tree/f", "{{ name }} {{ accumulator.a[0] if accumulator is defined }}")
	for sls, want := range map[string]string{
		"/f: {file.managed: [contents: x]}":                          "/f=x\n",
		"/f: {file.managed: [source: /etc/hostname]}":                "",
		"/f: {file.serialize: [dataset: {a: 1}]}":                    "/f=a: 1\n",
		"/d: {file.recurse: [source: salt://tree, template: jinja]}": "/d/f=/d/f ",
		"a: {file.accumulated: [filename: /f, text: t, require_in: [file: /f]]}\n" +
			"/f: {file.managed: [source: salt://tree/f, template: jinja]}": "/f=/f t",
	} {
		state, env := s.last(sls)
		env.Host = nil
		products, err := state.(states.Producer).Produce(t.Context(), env)
		s.must(err)
		got := ""
		for _, product := range products {
			content, err := product.Open()
			s.must(err)
			text, err := io.ReadAll(content)
			s.must(err)
			got += product.Path + "=" + string(text)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", sls, got, want)
		}
	}
}

func BenchmarkSettled(b *testing.B) {
	for name, state := range map[string]string{
		"static":    "file.managed: [source: salt://static, mode: 644]",
		"template":  "file.managed: [source: salt://template, template: jinja, context: {port: 80}, mode: 640]",
		"directory": "file.directory: [mode: 755]",
		"symlink":   "file.symlink: [target: elsewhere]",
		"recurse":   "file.recurse: [source: salt://tree, clean: true]",
	} {
		b.Run(name, func(b *testing.B) {
			s, sls := newSite(b), "OUT/f: {"+state+"}"
			s.write(s.repository, "static", strings.Repeat("static file\n", 100))
			s.write(s.repository, "template", "listen {{ port }};\n")
			for i := range 1000 {
				s.write(s.repository, fmt.Sprintf("tree/%d/%d", i%20, i), "content\n")
			}
			s.run(sls, false)
			settled, env := s.last(sls)
			b.ReportAllocs()
			for b.Loop() {
				if plan, err := settled.Plan(b.Context(), env); plan.Do != nil || err != nil {
					b.Fatal(plan.Preview, err)
				}
			}
		})
	}
}

func TestKeyValueCannotAddALine(t *testing.T) {
	s := newSite(t)
	s.write(s.out, "f", "a=old\n")
	for _, arguments := range []string{`value: "1\nb=2"`, `value: "\nb=2"`, `value: 1, separator: "\n", append_if_not_found: true`} {
		if result := s.run("OUT/f: {file.keyvalue: [key: a, "+arguments+"]}", false); result.Status != states.Failed || s.read("f") != "a=old\n" {
			t.Errorf("%s: %s, and the file holds %q", arguments, result.Comment, s.read("f"))
		}
	}
}

func TestRecurseCopiesANameWithAQuestionMark(t *testing.T) {
	s := newSite(t)
	s.write(s.repository, "tree/page", "plain")
	s.write(s.repository, "tree/page?id=1", "queried")
	s.run("OUT: {file.recurse: [source: salt://tree]}", false)
	if got := s.read("page?id=1"); got != "queried" {
		t.Errorf("the copy holds %q", got)
	}
}
