package render_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

func numbered(count int, format string) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

// shapes are trees that grow in one way each.
var shapes = map[string]func(n int) files{
	"states": func(n int) files {
		return files{"salt/a.sls": fmt.Sprintf(`{%% for i in range(%d) %%}
/etc/app/{{ i }}.conf:
  file.managed:
    - source: salt://app.conf
    - mode: '0644'
    - context: {index: {{ i }}, host: {{ opts.id }}}
{%% endfor %%}`, n)}
	},
	"files": func(n int) files {
		tree := files{"salt/a.sls": "include:\n" + numbered(n, "  - s%d\n")}
		for i := range n {
			tree[fmt.Sprintf("salt/s%d.sls", i)] = fmt.Sprintf("s%d: test.nop\n", i)
		}
		return tree
	},
	"requisites": func(n int) files {
		return files{"salt/a.sls": numbered(n, "s%d: {test.nop: [name: n%[1]d, watch_in: [test: hub]]}\n") +
			"hub:\n  test.nop:\n    - require_in:\n" + numbered(n, "      - cmd: c%d\n") + numbered(n, "t%d: {cmd.run: [name: c%[1]d]}\n")}
	},
	"pillar": func(n int) files {
		tree := files{"salt/a.sls": "", "pillar/top.sls": "base: {'*': ['p*']}"}
		for i := range n {
			tree[fmt.Sprintf("pillar/p%d.sls", i)] = fmt.Sprintf("users: {u%d: {uid: %[1]d}}\n", i)
		}
		return tree
	},
}

// BenchmarkHighstate renders one more node of a tree that is already open, as diff does.
func BenchmarkHighstate(b *testing.B) {
	for shape, build := range shapes {
		for _, n := range []int{300, 3000} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				folder := b.TempDir()
				if err := os.CopyFS(folder, build(n).assigning("a").fs()); err != nil {
					b.Fatal(err)
				}
				tree, err := render.OpenRepository("", func(string) (render.Branch, error) { return render.Branch{FS: os.DirFS(folder)}, nil })
				if err != nil {
					b.Fatal(err)
				}
				c := configFor(tree)
				highstate(b, render.New(c))
				b.ReportAllocs()
				for b.Loop() {
					highstate(b, render.New(c))
				}
			})
		}
	}
}

func BenchmarkTemplate(b *testing.B) {
	r := files{"salt/t": "port = {{ port }}\nhost = {{ grains.id }}\n"}.renderer(b)
	source, err := r.Find("salt://t", "")
	if err != nil {
		b.Fatal(err)
	}
	t := render.Template{Source: source, Vars: value.DictOf(value.Pair("port", value.Int(80)))}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := r.Template(b.Context(), t); err != nil {
			b.Fatal(err)
		}
	}
}
