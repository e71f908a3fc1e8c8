package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sitesTree writes a tree of ten states for each site, and returns the flags that read it.
func sitesTree(b *testing.B, sites int) []string {
	root := b.TempDir()
	var pillar strings.Builder
	pillar.WriteString("root: " + b.TempDir() + "\nsites:\n")
	for i := range sites {
		fmt.Fprintf(&pillar, "  site%d:\n    port: %d\n    upstreams: [192.0.2.1, 192.0.2.2, 192.0.2.3]\n", i, 1024+i)
	}
	for name, text := range map[string]string{
		"top.sls": "base: {'*': [sites]}", "pillar/top.sls": "base: {'*': [sites]}", "pillar/sites.sls": pillar.String(),
		"static":  strings.Repeat("a static line\n", 100),
		"site.j2": "# {{ site }}\nlisten {{ port }};\n{% for u in upstreams %}upstream {{ u }};\n{% endfor %}" + strings.Repeat("option = value\n", 20),
		"sites.sls": `
{%- for name, site in pillar.sites.items() %}{% set dir = pillar.root ~ '/' ~ name %}
{{ dir }}:
  file.directory:
    - mode: '0755'
{%- for i in range(5) %}
{{ dir }}/conf{{ i }}:
  file.managed:
    - source: salt://site.j2
    - template: jinja
    - mode: '0640'
    - context:
        site: {{ name }}
        port: {{ site.port }}
        upstreams: {{ site.upstreams | json }}
    - require:
      - file: {{ dir }}
{%- endfor %}
{%- for i in range(2) %}
{{ dir }}/static{{ i }}:
  file.managed:
    - source: salt://static
    - mode: '0644'
{%- endfor %}
{{ dir }}/current:
  file.symlink:
    - target: {{ dir }}/conf0
stamp-{{ name }}:
  cmd.run:
    - name: touch {{ dir }}/stamp
    - creates: {{ dir }}/stamp
{%- endfor %}`,
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	return []string{"--config", os.DevNull, "--file-root", root, "--pillar-root", root + "/pillar"}
}

// BenchmarkNothingToDo is a whole `brine call state.apply` on a converged tree, less the process's start.
func BenchmarkNothingToDo(b *testing.B) {
	for _, sites := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint(10*sites, "-states"), func(b *testing.B) {
			words := append([]string{"call", "--out", "json", "state.apply"}, sitesTree(b, sites)...)
			apply := func() {
				command := rootCommand()
				command.SetArgs(words)
				command.SetOut(io.Discard)
				if err := command.Execute(); err != nil {
					b.Fatal(err)
				}
			}
			apply()
			b.ReportAllocs()
			for b.Loop() {
				apply()
			}
		})
	}
}
