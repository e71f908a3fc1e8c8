package jinja

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine/brine/render/value"
)

const smallFile = `# Managed by brine
server {
    listen {{ pillar.get('port', 80) }};
    server_name {{ grains.os|lower }}.example.com;
{%- for key, setting in pillar.items() if setting is number %}
    {{ key }} {{ setting }};
{%- endfor %}
}
`

const longLoop = `{% for i in range(1000) %}
file-{{ i }}:
  file.managed:
    - name: /srv/{{ grains.os|lower }}/{{ '%04d' % i }}.conf
    - mode: {{ '0600' if i is odd else '0644' }}
    - contents: {{ 'value ' ~ i }}
{% endfor %}`

const formulaMap = `{% import_yaml 'defaults.yaml' as defaults %}
{% macro merged(name, layers) %}
{% for layer in layers if layer is mapping %}
{{ name }}{{ loop.index }}: {{ layer|json }}
{% endfor %}
{% endmacro %}
{% set lookup = {'Debian': {'pkg': 'a', 'dirs': ['/etc/a', '/var/a']}, 'RedHat': {'pkg': 'b', 'dirs': ['/etc/b']}} %}
{% load_yaml as stack %}{{ merged(tpldir.split('/')[0], [lookup[grains.os], defaults.key0, none]) }}{% endload %}
{% do defaults.update(stack) %}
{% set settings = defaults %}`

func benchmarkRender(b *testing.B, files *tree, source string) {
	template, vars := mustParse(b, source), variables()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := files.Render(b.Context(), template, vars); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSmallFile(b *testing.B) { benchmarkRender(b, newTree(nil), smallFile) }
func BenchmarkLongLoop(b *testing.B)  { benchmarkRender(b, newTree(nil), longLoop) }

func BenchmarkMapImport(b *testing.B) {
	var defaults strings.Builder
	for i := range 50 {
		fmt.Fprintf(&defaults, "key%d: {name: value, port: %d, list: [a, b]}\n", i, i)
	}
	parsed := map[string]*Template{"map.jinja": mustParse(b, formulaMap), "defaults.yaml": mustParse(b, defaults.String())}
	files := newTree(nil)
	files.Loader = LoaderFunc(func(path string) (*Template, error) { return parsed[path], nil })
	files.Globals = value.DictOf(value.Pair("saltenv", value.Str("base")))
	benchmarkRender(b, files, "{% from 'map.jinja' import settings with context %}{{ settings.app1.pkg }}")
}

func BenchmarkParse(b *testing.B) {
	source := strings.Repeat(formulaMap, 5)
	b.SetBytes(int64(len(source)))
	b.ReportAllocs()
	for b.Loop() {
		mustParse(b, source)
	}
}
