package review

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/catalog"
)

// outline reads like "a b: changed conf, restarts web?", where ? marks what depends on a machine.
func outline(d *Diff) (brief, details string) {
	var groups []string
	for _, g := range d.Groups {
		events := g.Faults
		for _, c := range g.Changes {
			events = append(events, fmt.Sprintf("%s %s%s", c.Kind, c.ID, map[bool]string{true: "?"}[c.Machine]))
			for _, detail := range c.Details {
				details += detail.Text
			}
		}
		groups = append(groups, strings.Join(g.Nodes, " ")+": "+strings.Join(events, ", "))
	}
	return strings.Join(groups, "; "), details
}

func diffOf(t testing.TB, before, change files) *Diff {
	repo := gittest.New(t)
	from := repo.Commit("main", before)
	return must(open(t, repo.Dir).Diff(t.Context(), from, repo.Commit("main", change), Scope{}))
}

func TestDiff(t *testing.T) {
	const conf = "conf:\n  file.managed: [name: /conf, source: 'salt://conf', template: jinja]\n"
	const chain = conf + "web: {service.running: [watch: [conf]]}\nwarm: {cmd.run: [onchanges: [web]]}\nlb: {service.running: [reload: true, listen: [warm]]}\n" +
		"late: {cmd.wait: [watch: [lb]]}\ncalm: {service.running: [require: [conf]]}\n"
	const chance = "{{ None|strftime('%s') }} {{ range(999)|random }} {{ 9|random_str }} {{ 999|random_hash }} {{ salt['random.get_str']() }} {{ salt['random.rand_int'](1, 9999) }}"
	text := func(text string) files { return files{"salt/conf": text} }
	states := func(text string) files { return files{"salt/site.sls": text} }
	key := newKey()
	for name, c := range map[string]struct {
		before, change files
		want, detail   string
	}{
		"reactions":     {site(chain, text("{{ grains.id }}\nold\n")), text("{{ grains.id }}\nnew\n"), "a b: changed conf, restarts web, runs warm, reloads lb", "-old\n+new\n"},
		"one node":      {site(conf, text("1")), text("{{ grains.n }}"), "b: changed conf", "+2"},
		"added":         {site("a: pkg.installed"), states("b: {pkg.installed: [version: 2]}"), "a b: added b, removed a", "+version: 2"},
		"argument":      {site("/d: {file.directory: [mode: 700]}"), states("/d: {file.directory: [mode: 755]}"), "a b: changed /d", "-mode: 700\n+mode: 755"},
		"moved":         {site(conf+"a: pkg.installed", text("x")), files{"salt/site.sls": "include: [o]\nb: {pkg.installed: [name: a]}", "salt/o.sls": "conf: {file.managed: [name: /conf, source: 'salt://o']}", "salt/o": "x"}, "", ""},
		"lost gate":     {site("a: test.nop\nb: {cmd.run: [onchanges: [a]]}"), states("a: test.nop\nb: cmd.run"), "a b: changed b", "-onchanges"},
		"broken SLS":    {site("a: test.nop"), states("{{ no }}"), "a b: salt/site.sls:1: Jinja variable 'no' is undefined", ""},
		"broken file":   {site(chain, text("x")), text("{{ no }}"), "a b: fails conf", "'no' is undefined"},
		"chance":        {site(conf, text(chance)), files{"README": "x"}, "", ""},
		"machine text":  {site(conf, text("x")), text("{{ salt['cmd.run']('nproc')|int }}"), "a b: changed conf?", "+0"},
		"machine's if":  {site(""), states("{% if not salt['file.file_exists']('/f') %}a: test.nop{% endif %}\nb: test.nop"), "a b: added b, added a?", ""},
		"secret":        {site(conf, text("{{ pillar.password }}"), encrypted("old", key)), encrypted("new", key), "a b: changed conf", "+SECRET_"},
		"hidden":        {site("/f: {file.managed: [contents: old, show_changes: false]}"), states("/f: {file.managed: [contents: new, show_changes: false]}"), "a b: changed /f", "show_changes is off"},
		"archive":       {site("/d: {archive.extracted: [source: 'salt://a.tar']}", files{"salt/a.tar": "\x001"}), files{"salt/a.tar": "\x002"}, "a b: changed /d", "(binary)"},
		"large":         {site("/f: {file.managed: [source: 'salt://conf']}", text(strings.Repeat("x", maxShown+9))), text(strings.Repeat("x", maxShown+10)), "a b: changed /f", "larger than"},
		"a node's file": {site(conf, text("{{ grains.n }}")), files{"nodes/a.yaml": "grains: {n: 5}"}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, details := outline(diffOf(t, c.before, c.change)); got != c.want || !strings.Contains(details, c.detail) {
				t.Errorf("got %q, want %q with %q in:\n%s", got, c.want, c.detail, details)
			}
		})
	}
}

func TestDiffMovesOneEnvironment(t *testing.T) {
	repo := gittest.New(t)
	tree := site("a: test.nop", files{
		"salt/top.sls": "base: {a: [site]}\ndev: {'*': []}\nprod: {b: [site], web: [site]}\n", "nodes/web.yaml": "environment: prod", "nodes/try.yaml": "environment: dev",
	})
	repo.Branch("prod", repo.Commit("main", tree))
	repo.Branch("dev", "main")
	repo.Commit("dev", files{"salt/site.sls": "a: test.nop\nb: test.nop"})
	for env, want := range map[string]string{"prod": "b web: added b", "base": "a: added b", "": "a b web: added b"} {
		if got, _ := outline(must(open(t, repo.Dir).Diff(t.Context(), "prod", "dev", Scope{Env: env}))); got != want {
			t.Errorf("environment %q: got %q, want %q", env, got, want)
		}
	}
}

func TestATreeReachesNeitherMachineNorEnvironment(t *testing.T) {
	const private = "kept-private"
	outside := gittest.WriteFile(t, private)
	marker := filepath.Join(t.TempDir(), "ran")
	t.Setenv("REVIEW_TEST", private)
	template := fmt.Sprintf("{{ salt['cmd.run']('touch %s') }} {{ salt['file.read']('%s') }} {{ salt['cp.get_file_str']('%[2]s') }} {{ salt['environ.get']('REVIEW_TEST') }}", marker, outside)
	brief, details := outline(diffOf(t, site(""), files{
		"salt/t": template, "salt/link": gittest.Link(outside),
		"salt/site.sls": "/t: {file.managed: [source: 'salt://t', template: jinja]}\n/local: {file.managed: [source: " + outside + "]}\n/link: {file.managed: [source: 'salt://link']}",
	}))
	if _, err := os.Stat(marker); err == nil || strings.Contains(details, private) || brief != "a b: added /t?, added /local, fails /link" {
		t.Errorf("%s (%v):\n%s", brief, err, details)
	}
}

func TestEveryShapeNamesAFunction(t *testing.T) {
	for _, shape := range shapes {
		for name := range strings.FieldsSeq(shape.functions) {
			if !slices.ContainsFunc(catalog.Registry().Functions, func(f states.Function) bool { return f.Name == name }) {
				t.Errorf("no function %s looks at a machine", name)
			}
		}
	}
}

// fleet is 300 states in 20 files, for nodes that each have their own grains and pillar.
func fleet(nodes int) files {
	tree := files{
		"salt/top.sls":   "base:\n  '*': ['app*']\n",
		"pillar/top.sls": "base:\n  '*': [common, 'hosts.{{ grains.id }}']\n", "pillar/common.sls": "workers: {{ grains.num_cpus * 2 }}\n",
		"salt/conf.jinja": "# {{ grains.id }}\nlisten {{ pillar.address }}:{{ port }}\nworkers {{ pillar.workers }}\ntimeout 30\n" + strings.Repeat("setting value\n", 30),
	}
	for i := range 20 {
		tree[fmt.Sprintf("salt/app%d.sls", i)] = `{% for i in range(3) %}{% set name = sls ~ '-' ~ i %}
{{ name }}:
  pkg.installed: []
  user.present:
    - home: /srv/{{ name }}
  service.running:
    - enable: true
    - watch:
      - file: /etc/{{ name }}/conf
/etc/{{ name }}:
  file.directory:
    - user: {{ name }}
/etc/{{ name }}/conf:
  file.managed:
    - source: salt://conf.jinja
    - template: jinja
    - context: {port: {{ pillar.port + i }}}
    - require:
      - pkg: {{ name }}
{% endfor %}`
	}
	for i := range nodes {
		tree[fmt.Sprintf("nodes/n%d.yaml", i)] = fmt.Sprintf("environment: prod\ngrains: {os: Debian, num_cpus: %d}\n", 1+i%8)
		tree[fmt.Sprintf("pillar/hosts/n%d.sls", i)] = fmt.Sprintf("address: 10.0.%d.%d\nport: %d\n", i/250, i%250, 8000+i)
	}
	return tree
}

func BenchmarkDiff(b *testing.B) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for _, nodes := range []int{100, 1000} {
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			repo, tree := gittest.New(b), fleet(nodes)
			from := repo.Commit("main", tree)
			to := repo.Commit("main", files{"salt/conf.jinja": strings.Replace(tree["salt/conf.jinja"], "30", "60", 1)})
			started := cpu()
			for b.Loop() {
				d := must(open(b, repo.Dir).Diff(b.Context(), from, to, Scope{}))
				if len(d.Groups) != 1 || d.Changed != nodes || len(d.Groups[0].Changes) != 120 {
					b.Fatal(outline(d))
				}
			}
			b.ReportMetric((cpu()-started).Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}
