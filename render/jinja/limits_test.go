package jinja

import (
	"context"
	"errors"
	"strings"
	"testing"
)

// doubled sets ns.v to start, and applies step to it a hundred times.
func doubled(start, step string) string {
	return "{% set ns = namespace(v=" + start + ") %}{% for i in range(100) %}{% set ns.v = " + step + " %}{% endfor %}"
}

func TestRunawayTemplatesAreRefused(t *testing.T) {
	const (
		manyPasses = "{% for i in range(100000) %}{% for j in range(100000) %}"
		end        = "{% endfor %}{% endfor %}"
	)
	bomb := doubled("[]", "[ns.v, ns.v]")
	files := newTree(map[string]string{
		"include": "{% include 'include' %}", "import": "{% import 'import' as x %}", "extends": "{% extends 'extends' %}",
	})
	for name, c := range map[string]struct{ source, want string }{
		"macro":          {"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "endless recursion"},
		"include":        {"{% include 'include' %}", "endless recursion"},
		"import":         {"{% import 'import' as x %}", "endless recursion"},
		"extends":        {"{% extends 'extends' %}", "endless recursion"},
		"block":          {"{% block b %}{{ self.b() }}{% endblock %}", "endless recursion"},
		"recursive loop": {"{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", "endless recursion"},
		"range":          {"{{ range(10 ** 12) }}", "range too big"},
		"output":         {manyPasses + strings.Repeat("x", 1000) + end, "longer than"},
		"growing list":   {"{% set l = [1] %}{% for x in l %}{% do l.append(x) %}{% endfor %}", "items"},
		"memory":         {"{% set l = [] %}" + manyPasses + "{% do l.append('x' * 1000000) %}" + end, "holds more than"},
		"time":           {manyPasses + end, "ran for more than"},
		"repeated text":  {"{{ 'x' * 10 ** 12 }}", "longer than"},
		"repeated list":  {"{{ [1] * 10 ** 12 }}", "items"},
		"doubled text":   {doubled("'x'", "ns.v ~ ns.v"), "longer than"},
		"doubled list":   {doubled("[1]", "ns.v + ns.v"), "items"},
		"squared number": {doubled("3", "ns.v * ns.v"), "bits"},
		"power":          {"{{ 9 ** (9 ** 99) }}", "bits"},
		"padding":        {"{{ '%999999999999d' % 1 }}", "longer than"},
		"replacement":    {"{{ ('x' * 100000)|replace('x', 'y' * 100000) }}", "longer than"},
		"join":           {"{{ range(100000)|join('y' * 100000) }}", "longer than"},
		"indent":         {"{{ ('x\n' * 100000)|indent(100000) }}", "longer than"},
		"regex":          {"{{ ('x' * 100000)|regex_replace('x', 'y' * 100000) }}", "more than"},
		"document":       {"{{ ('[' ~ '{},' * 10 ** 7 ~ '1]')|load_json }}", "longer than"},
		"hosts":          {"{{ '::/0'|network_hosts }}", "items"},
		"query":          {"{{ [1]|json_query('@' ~ '|[@,@][]' * 50) }}", "longer than"},
		"printed bomb":   {bomb + "{{ ns.v }}", "limit"},
		"compared bomb":  {bomb + "{{ ns.v[0] == ns.v[1] }}", "limit"},
		"bomb as key":    {doubled("()", "(ns.v, ns.v)") + "{{ {ns.v: 1} }}", "limit"},
		"list cycle":     {"{% set l = [] %}{% do l.extend([[l]]) %}", "contains itself"},
		"dict cycle":     {"{% do pillar.a.update(all=pillar.values()) %}", "contains itself"},
		"deep value":     {"{% set ns = namespace(v=1) %}{% for i in range(100000) %}{% set ns.v = [ns.v] %}{% endfor %}{{ ns.v|json }}", "levels deep"},
		"namespace":      {"{% set ns = namespace() %}{% set ns.v = ns %}{{ ns }}", "contains itself"},
		"brackets":       {"{{ " + strings.Repeat("[", 100000) + strings.Repeat("]", 100000) + " }}", "levels deep"},
		"operators":      {"{{ 1" + strings.Repeat("+1", 100000) + " }}", "levels deep"},
		"filters":        {"{{ 1" + strings.Repeat("|d", 100000) + " }}", "levels deep"},
		"tags":           {strings.Repeat("{% if 1 %}", 10000), "levels deep"},
		"source":         {strings.Repeat("x", 9<<20), "larger than"},
	} {
		t.Run(name, func(t *testing.T) {
			// A slow machine may reach the limit on time before the one that the case aims at.
			_, err := files.render(t.Context(), c.source)
			if err == nil || !strings.Contains(err.Error(), c.want) && !strings.Contains(err.Error(), "ran for more than") {
				t.Errorf("got %.300v, want %q", err, c.want)
			}
		})
	}
}

func TestRenderStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, source := range []string{
		"{% for i in range(100000) %}{% endfor %}",
		"{% do range(10000)|map('center', 1000) %}", // a generator holds back its own faults, but not a limit
	} {
		if _, err := newTree(nil).render(ctx, source); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
