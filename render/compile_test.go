package render_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

func site() files {
	return files{
		".brine.yaml":    "nodegroups:\n  web: web*\n",
		"pillar/top.sls": "base:\n  '*':\n    - motd\n",
		"pillar/motd.sls": `motd: |
  Grüße
`,
		"salt/top.sls": "base:\n  (N@web or db*):\n    - app\n",
		"salt/app/init.sls": `#!jinja|yaml
{% from 'app/macros.jinja' import directory %}
include:
  - .user
{% for name in ['a', 'b'] %}
{{ name }}:
  test.nop:
    - require_in: [test: user, file: /srv]
{% endfor %}
{% include 'app/part.jinja' %}
motd:
  file.managed:
    - header: {{ pillar.motd | json }}
    - contents: |
        last line
`,
		"salt/app/macros.jinja": "{% macro directory() %}file.directory{% endmacro %}\n",
		"salt/app/part.jinja":   "\n/srv: {{ directory() }}\n",
		"salt/app/user.sls":     "#!json\n{\"user\": \"test.nop\"}\n",
	}
}

func lowstate(t *testing.T, r *render.Renderer) string {
	t.Helper()
	var b strings.Builder
	for _, chunk := range highstate(t, r) {
		fmt.Fprintln(&b, chunk.File, chunk.Line, value.Repr(chunk.Low()))
	}
	return b.String()
}

func TestChunksKnowWhereTheyAreFrom(t *testing.T) {
	var got []string
	for _, c := range highstate(t, site().renderer(t)) {
		got = append(got, fmt.Sprint(c.ID, " ", render.Place{File: c.File, Line: c.Line}, " ", c.IncludedFrom))
		equal(t, c.Target, "(N@web or db*)")
	}
	equal(t, strings.Join(got, "\n"), `user salt/app/user.sls [app]
a salt/app/init.sls:6 []
b salt/app/init.sls:6 []
/srv salt/app/part.jinja:2 []
motd salt/app/init.sls:11 []`)
}

func TestOnlyTheLowstateRepeatsRequisites(t *testing.T) {
	user := highstate(t, site().renderer(t))[0]
	equal(t, value.Repr(user.Args.Get("require")), "[{'test': 'a'}, {'test': 'b'}]")
	equal(t, value.Repr(user.Low().Get("require")), "[{'test': 'a'}, {'test': 'a'}, {'test': 'b'}, {'test': 'b'}]")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := lowstate(t, site().renderer(t))
	for name, save := range map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":              func(s string) string { return "\ufeff" + s },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	} {
		t.Run(name, func(t *testing.T) {
			tree := site()
			for path, text := range tree {
				tree[path] = save(text)
			}
			equal(t, lowstate(t, tree.renderer(t)), want)
		})
	}
}

func TestErrorsHaveAPlace(t *testing.T) {
	_, err := files{
		"salt/a.sls":     "\ninclude: [b]\n",
		"salt/b.sls":     "\n\n{% import 'map.jinja' as map %}\n",
		"salt/map.jinja": "{% set fine = 1 %}\n{% set port = fine + absent %}\n",
	}.assigning("a").renderer(t).Highstate(t.Context())
	equal(t, fmt.Sprint(err), `salt/map.jinja:2: Jinja variable 'absent' is undefined (commit commit-base)
    2 | {% set port = fine + absent %}
    from salt/b.sls:3
    from salt/a.sls:2`)
}

func TestRefusals(t *testing.T) {
	for want, tree := range map[string]files{
		"salt/a.sls:4: invalid YAML":                        {"salt/a.sls": "{% for i in range(9) %}\nid{{ i }}: test.nop\n{% endfor %}\nbad: {{ 'a: b' }}\n"},
		"salt/lib.j2:1: ":                                   {"salt/a.sls": "{% import 'lib.j2' as l %}", "salt/lib.j2": "{% if %}"},
		"salt/a.sls:1: the renderer 'mako' is not":          {"salt/a.sls": "#!mako|yaml\na: test.nop"},
		"salt/a.sls:1: the renderer 'py' runs Python":       {"salt/a.sls": "#!py\ndef run(): pass"},
		"the gpg renderer needs a key":                      {"salt/a.sls": "#!yaml|gpg\na: test.nop"},
		"the jinja renderer needs text":                     {"salt/a.sls": "#!yaml|jinja\na: test.nop"},
		"salt/a.sls:3: invalid JSON":                        {"salt/a.sls": "#!json\n{\n,}"},
		"salt/a.sls: the file is not UTF-8":                 {"salt/a.sls": "caf\xe9: test.nop"},
		"'mine' is custom Python (salt/_modules/mine.py)":   {"salt/a.sls": "{{ salt.mine.own() }}", "salt/_modules/mine.py": ""},
		"salt/top.sls:2: invalid target 'web* and'":         {"salt/top.sls": "base:\n  'web* and': [a]\n  '*': [a]", "salt/a.sls": ""},
		"pillar/top.sls:1: invalid target":                  {"pillar/top.sls": "base: {'( web*': [a]}"},
		"found for 'ngnix' in env 'base'; did you mean 'ng": {"salt/a.sls": "include: [ngnix]", "salt/nginx/init.sls": ""},
		"salt/a.sls:3: cannot extend 'test: b'":             {"salt/a.sls": "a: test.nop\nextend:\n  b: {test: [x: 1]}"},
		"salt/a.sls:2: cannot attach a requisite to 'cmd: ": {"salt/a.sls": "a: test.nop\nb: {test.nop: [watch_in: [cmd: a]]}"},
		"does one render itself?":                           {"salt/a.sls": "{{ salt.slsutil.renderer('salt://a.sls') }}"},
	} {
		if tree["salt/top.sls"] == "" {
			tree.assigning("a")
		}
		_, err := tree.renderer(t).Highstate(t.Context())
		refused(t, err, want)
	}
}

func TestEveryFaultIsReported(t *testing.T) {
	_, err := files{
		"salt/a.sls": "{{ absent }}",
		"salt/b.sls": "include: [ghost]\nx: test.nop\nbare: word\nw: {test.nop: [require_in: [test: perhaps_in_a]]}",
		"salt/c.sls": "x: test.nop\nnone: {test: []}",
	}.assigning("a, b, c").renderer(t).Highstate(t.Context())
	var places []string
	for _, fault := range render.Faults(err) {
		places = append(places, fmt.Sprint(fault.File, ":", fault.Line))
	}
	equal(t, strings.Join(places, " "), "salt/a.sls:1 salt/b.sls:3 salt/b.sls:1 salt/c.sls:1 salt/c.sls:2")
}

func TestNothingAssigned(t *testing.T) {
	equal(t, len(highstate(t, files{"salt/a.sls": "# nothing\n"}.assigning("a").renderer(t))), 0)
	for _, tree := range []files{{"salt/top.sls": "base: {'db*': [a]}"}, {}} {
		if _, err := tree.renderer(t).Highstate(t.Context()); !errors.Is(err, render.ErrNoMatch) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCustomStateModule(t *testing.T) {
	r := files{"formulas/f/_states/consul.py": ""}.renderer(t)
	refused(t, r.CheckStateModule("consul", "base"), "formulas/f/_states/consul.py")
	equal(t, r.CheckStateModule("file", "base"), nil)
}

func TestLongIncludeChainIsRefused(t *testing.T) {
	tree := files{}
	for i := range 600 {
		tree[fmt.Sprintf("salt/s%d.sls", i)] = fmt.Sprintf("include: [s%d]", i+1)
	}
	_, err := tree.assigning("s0").renderer(t).Highstate(t.Context())
	refused(t, err, "nested more than 500 deep")
}

func TestMultipliedStatesAreRefused(t *testing.T) {
	_, err := files{
		"salt/a.sls": "a: {test.nop: [names: {{ range(5000) | list }}, context: {{ range(5000) | list }}]}",
	}.assigning("a").renderer(t).Highstate(t.Context())
	refused(t, err, "salt/a.sls:1", "more than 10000000 values")
}

func TestSharedFaultIsReportedOnce(t *testing.T) {
	const importer = "{% import 'map.jinja' as map %}"
	_, err := files{"salt/a.sls": importer, "salt/b.sls": importer, "salt/map.jinja": "{{ absent }}"}.assigning("a, b").renderer(t).Highstate(t.Context())
	equal(t, len(render.Faults(err)), 1)
}

func TestPanicBecomesAnError(t *testing.T) {
	c := files{"salt/a.sls": "{{ salt.faulty.call() }}"}.assigning("a").config(t)
	c.Functions = []render.Function{{Name: "faulty.call", Call: func(context.Context, *render.Renderer, value.Args) (value.Value, error) {
		panic("out of range")
	}}}
	_, err := render.New(c).Highstate(t.Context())
	refused(t, err, "salt/a.sls", "out of range")
}

func TestCancelledCompileGivesNoStates(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if chunks, err := site().renderer(t).Highstate(ctx); chunks != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", chunks, err)
	}
}

func TestRenderersOfOneTreeShareNoData(t *testing.T) {
	c := files{
		"pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": "seen: []", "salt/d.yaml": "[]",
		"salt/a.sls": `{% import_yaml 'd.yaml' as d %}{% do d.append(opts.id) %}{% do pillar.seen.append(opts.id) %}
{{ (d + pillar.seen) | join }}: test.nop`,
	}.assigning("a").config(t)
	c.Survey = &render.Survey{}
	var group sync.WaitGroup
	for i := range 8 {
		node := c
		node.ID = fmt.Sprint("n", i)
		group.Go(func() { equal(t, names(t, render.New(node)), "base:"+node.ID+node.ID) })
	}
	group.Wait()
}

func TestSurvey(t *testing.T) {
	c := repository{"prod": {
		"salt/top.sls":   "prod:\n  '*': [a]\n  'os:Debian': [b]\ndev:\n  '*': [c]\n",
		"salt/a.sls":     "{% import 'map.jinja' as map %}",
		"salt/map.jinja": "", "pillar/top.sls": "base: {'*': [used]}", "pillar/used.sls": "", "pillar/unused.sls": "",
	}}.config(t, "prod")
	c.Survey = &render.Survey{}
	highstate(t, render.New(c))
	var got []string
	for _, a := range c.Survey.Assignments() {
		got = append(got, fmt.Sprint(a.Place, a.SLS, a.Pillar, a.Matched, a.Unread, len(a.Doubts)))
	}
	equal(t, strings.Join(got, "\n"), `pillar/top.sls:1 [used] true true false 0
salt/top.sls:2 [a] false true false 0
salt/top.sls:3 [b] false false false 1
salt/top.sls:5 [c] false false true 0`)
	equal(t, fmt.Sprint(c.Survey.Files()), "[pillar/top.sls pillar/used.sls salt/a.sls salt/map.jinja salt/top.sls]")
	all, err := c.Tree.PillarFiles("")
	equal(t, fmt.Sprint(all, err), "[pillar/top.sls pillar/unused.sls pillar/used.sls] <nil>")
}

func TestManagedFileTemplate(t *testing.T) {
	r := files{"salt/t": "\ufeff{{ port }} {{ grains.os }} {{ saltenv }}\n", "salt/image": "\x00\xff{{"}.renderer(t)
	for name, want := range map[string]string{"t": "\ufeff80 Debian base\n", "image": "\x00\xff{{"} {
		source, err := r.Find(name, "")
		if err != nil {
			t.Fatal(err)
		}
		got, err := r.Template(t.Context(), render.Template{Source: source, Vars: value.DictOf(value.Pair("port", value.Int(80)))})
		equal(t, got, want)
		equal(t, err, nil)
	}
	_, err := r.Template(t.Context(), render.Template{Text: "\n{{ absent }}", Name: "contents"})
	refused(t, err, "contents:2: ", "2 | {{ absent }}")
}

func FuzzHighstate(f *testing.F) {
	f.Add("a: {test.nop: [names: [x: [order: 1]], use: [b], prereq_in: [sls: a]]}\nb: test.nop\nextend: {b: {test: [require: [a]]}}\nexclude: [id: c]", "include: [p: {key: k}]\na: 1")
	f.Add("include: [.a, base: 'a*']\na: {test: [nop, watch_in: {test: a}]}", "base: {'*': [a, base: p]}")
	f.Fuzz(func(t *testing.T, states, pillar string) {
		tree := files{"salt/a.sls": states, "pillar/top.sls": "base: {'*': [p]}", "pillar/p.sls": pillar}
		tree["salt/top.sls"] = "include: [more]\nbase: {'*': [a]}"
		if strings.HasPrefix(pillar, "base") {
			tree["salt/more.sls"] = pillar
		}
		chunks, err := tree.renderer(t).Highstate(t.Context())
		if err != nil && (chunks != nil || strings.Contains(err.Error(), "internal error while")) {
			t.Fatal(err)
		}
		for _, chunk := range chunks {
			equal(t, value.String(chunk.Low().Get("name")), chunk.Name)
		}
	})
}
