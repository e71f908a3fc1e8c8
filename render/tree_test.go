package render_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

func branch(name, top string) files {
	return files{
		"salt/top.sls": top, "pillar/top.sls": top,
		"salt/app.sls":   "app_" + name + ": {test.nop: [name: '" + name + "+{{ pillar.from }}']}\n",
		"pillar/app.sls": "from: " + name + "\n",
	}
}

func TestEnvironments(t *testing.T) {
	const hostile = "{base: {'*': [evil]}, prod: {'*': [evil]}, dev: {'*': [evil]}}"
	for _, c := range []struct{ name, env, top, want string }{
		{"own section", "prod", "{base: {'*': [other]}, prod: {'*': [app]}}", "prod:prod+prod"},
		{"saltenv as the section", "prod", "{{ saltenv }}: {'*': [app]}", "prod:prod+prod"},
		{"base alone serves all", "prod", "base: {'*': [app]}", "prod:prod+prod"},
		{"unpinned, pillar in the top file's order", "", "{dev: {'web*': [app]}, base: {'*': [app]}}", "dev:dev+base base:base+base"},
		{"unpinned, unused branch missing", "", "{base: {'*': [app]}, gone: {'db*': [app]}}", "base:base+base"},
	} {
		t.Run(c.name, func(t *testing.T) {
			repo := repository{"base": branch("base", hostile), "dev": branch("dev", hostile), "prod": branch("prod", hostile)}
			home := map[string]string{"": "base", "prod": "prod"}[c.env]
			repo[home] = branch(home, c.top)
			equal(t, names(t, render.New(repo.config(t, c.env))), c.want)
		})
	}
}

func TestTopFileWithoutTheNodesSection(t *testing.T) {
	repo := repository{"prod": {"salt/top.sls": "base: {'*': [a]}\ndev: {'*': [a]}\n"}}
	_, err := render.New(repo.config(t, "prod")).Highstate(t.Context())
	refused(t, err, "salt/top.sls:1", "no section 'prod'", "base, dev", "commit-prod")
}

func TestAMatcherWithoutItsSpaceIsRefused(t *testing.T) {
	for _, item := range []string{"match:grain", "match:\u00a0grain"} {
		repo := repository{"prod": {"salt/top.sls": "base:\n  'role:db':\n    - " + item + "\n    - db\n"}}
		_, err := render.New(repo.config(t, "prod")).Highstate(t.Context())
		refused(t, err, "salt/top.sls:2", "a plain space after its colon")
	}
}

func TestOtherBranchesOpenOnlyWhenUsed(t *testing.T) {
	repo := repository{
		"prod": files{"salt/a.sls": "include: [base: lib]\n"}.assigning("a"),
		"base": {"lib.sls": "lib: test.nop\n", "note": "from base"},
		"dev":  {},
	}
	var opened []string
	tree, err := render.OpenRepository("prod", func(env string) (render.Branch, error) {
		opened = append(opened, env)
		return repo.open(env)
	})
	if err != nil {
		t.Fatal(err)
	}
	r := render.New(configFor(tree))
	equal(t, names(t, r), "base:lib")
	equal(t, read(t, r, "salt://note?saltenv=base"), "from base")
	equal(t, fmt.Sprint(opened), "[prod base]")

	_, err = r.Find("salt://note?saltenv=gone", "")
	refused(t, err, "no branch gone")
	equal(t, errors.Is(err, fs.ErrNotExist), false) // or a list of sources would go on to its next
}

func read(t *testing.T, r *render.Renderer, url string) string {
	t.Helper()
	source, err := r.Find(url, "")
	if err != nil {
		t.Fatal(err)
	}
	text, err := source.Text()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestRoots(t *testing.T) {
	r := files{
		"salt/app/conf": "\ufeffown\r\n", "formulas/a/app/conf": "a", "formulas/a/app/more": "a", "formulas/b/app/more": "b",
		"pillar/secret.sls": "x: 1", "salt/big.iso": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
	}.renderer(t)
	equal(t, read(t, r, "salt://app/conf"), "\ufeffown\r\n")
	equal(t, read(t, r, "salt:///app/../app/more"), "a")
	entries, err := r.List("salt://app/", "")
	equal(t, fmt.Sprint(entries, err), "[{app/conf conf ---------- } {app/more more ---------- }] <nil>")

	for _, url := range []string{"salt://../pillar/secret.sls", "salt://app/../../pillar/secret.sls", "salt://pillar/secret.sls", "salt://app", "salt://app/conf/x"} {
		if _, err := r.Find(url, ""); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", url, err)
		}
	}
	pointer, err := r.Find("salt://big.iso", "")
	if err != nil {
		t.Fatal(err)
	}
	_, err = pointer.Open()
	refused(t, err, "salt/big.iso", "LFS pointer")
}

func TestLinks(t *testing.T) {
	fsys := files{"shared/lib/init.sls": "lib: test.nop\n"}.assigning("'l*'").fs()
	for name, to := range map[string]string{"salt/lib": "../shared/lib", "salt/dangling": "nowhere", "salt/loop": "."} {
		fsys[name] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(to)}
	}
	tree, err := render.OpenRepository("", func(string) (render.Branch, error) { return render.Branch{FS: fsys}, nil })
	if err != nil {
		t.Fatal(err)
	}
	r := render.New(configFor(tree))
	equal(t, names(t, r), "base:lib")
	entries, err := r.List("salt://", "")
	equal(t, fmt.Sprint(entries[:2], err), "[{dangling dangling L--------- nowhere} {lib lib d--------- ../shared/lib}] <nil>")
}

func TestSettings(t *testing.T) {
	c := files{
		".brine.yaml": "\ufeff" + strings.ReplaceAll(`states: [site/, lib]
pillar: data
nodegroups: {web: 'web*'}
pillar_merge_lists: true
rollback: true
operators: [age1x]
rollout:
  - {target: N@web}
  - {percent: 25, delay: 30m}`, "\n", "\r\n"),
		"site/top.sls": "base: {N@web: [a]}", "lib/a.sls": "'{{ pillar.l | join }}{{ salt['config.get']('states') }}': test.nop",
		"data/top.sls": "base: {'*': [one, two]}", "data/one.sls": "l: [x]", "data/two.sls": "l: [z]",
	}.config(t)
	equal(t, names(t, render.New(c)), "base:xz")
	equal(t, fmt.Sprint(c.Tree.Settings()), fmt.Sprint(render.Settings{
		States: []string{"site", "lib"}, Pillar: []string{"data"}, Rollback: true, Operators: []string{"age1x"},
		Rollout: []render.Wave{{Target: "N@web"}, {Percent: 25, Delay: 30 * time.Minute}},
	}))
}

func TestBadSettings(t *testing.T) {
	for text, want := range map[string]string{
		"\nrolback: true":                      ".brine.yaml:2: unknown key 'rolback'; did you mean 'rollback'?",
		"top_file_merging_strategy: same":      "only to plain folders",
		"states: [../x]":                       "'../x' is not a folder",
		"pillar: [typo]":                       "'typo' is not a folder",
		"rollout: [{delay: 1h}]":               "either a target or a percent",
		"rollout: [{percent: 101}]":            "at most 100",
		"rollout: [{percent: 5, delay: 30}]":   "not a duration",
		"rollout: [{percent: 5, dely: 30m}]":   "dely",
		"rollout: [{target: 'a b'}]":           "invalid target",
		"rollback: 'no'":                       "true or false",
		"nodegroups: {a: {b: c}}":              "node group 'a'",
		"pillar_source_merging_strategy: best": "not one of smart",
		"[a]":                                  "does not render to a dictionary",
		"a: [":                                 "invalid YAML",
	} {
		_, err := render.OpenRepository("", repository{"base": {".brine.yaml": text}}.open)
		refused(t, err, want)
	}
}

func TestFolders(t *testing.T) {
	top := t.TempDir()
	if err := os.CopyFS(top, files{
		"base/top.sls": "base: {'*': [a]}", "base/a.sls": "a_{{ pillar | join('_') }}: test.nop",
		"dev/top.sls": "dev: {'*': [b]}", "dev/b.sls": "b_{{ pillar | join('_') }}: test.nop",
		"pillar/base/top.sls": "base: {'*': [p]}", "pillar/base/p.sls": "base: 1",
		"pillar/dev/top.sls": "dev: {'*': [p]}", "pillar/dev/p.sls": "dev: 1",
	}.fs()); err != nil {
		t.Fatal(err)
	}
	roots := func(below string) (all []render.EnvRoots) {
		for _, env := range []string{"dev", "base"} {
			all = append(all, render.EnvRoots{Env: env, Folders: []string{filepath.Join(top, below, env)}})
		}
		return all
	}
	tree, err := render.OpenFolders(roots(""), roots("pillar"), nil)
	if err != nil {
		t.Fatal(err)
	}
	c := configFor(tree)
	equal(t, names(t, render.New(c)), "base:a_base_dev dev:b_base_dev")
	c.Saltenv, c.Pillarenv = "dev", "dev"
	equal(t, names(t, render.New(c)), "dev:b_dev")

	for _, option := range []string{"ext_pillar", "disabled_requisites", "global_state_conditions"} {
		_, err = render.OpenFolders(nil, nil, value.DictOf(value.Pair(option, value.Strs([]string{"something"}))))
		refused(t, err, option)
	}
}
