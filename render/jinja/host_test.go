package jinja

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/brine/brine/render/value"
)

func mustParse(t testing.TB, source string) *Template {
	t.Helper()
	template, err := Parse("main", source, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func (t *tree) expect(tb testing.TB, source, want string) {
	tb.Helper()
	if got, err := t.render(tb.Context(), source); err != nil || got != want {
		tb.Errorf("%s\n got %q, %v\nwant %q", source, got, err, want)
	}
}

func TestErrorsHaveAPlaceAndAChain(t *testing.T) {
	files := newTree(map[string]string{
		"map":    "\n{% from 'lib' import m %}\n{{ m() }}",
		"lib":    "{% macro m() %}\n\n  {{ pillar.port }}\n{% endmacro %}",
		"broken": "fine\n{% if %}",
	})
	for source, want := range map[string]string{
		"\n{% import 'map' as x %}":              "lib:3: Jinja variable 'OrderedDict object' has no attribute 'port'\n  from map:3\n  from main:2",
		"{% include 'broken' %}":                 "broken:2: Jinja syntax error: expected an expression, got '%}'\n  from main:1",
		"\n\n{% include 'absent' %}":             "main:3: TemplateNotFound: absent",
		"{% if 0 %}\n{% elif no %}\n{% endif %}": "main:2: Jinja variable 'no' is undefined",
		"a\r\n{% for x in y %}\r\nb\r\n":         "main:2: Jinja syntax error: this tag is never closed: add 'endfor'",
		"{% if 1 %}\n{% endfor %}":               "main:2: Jinja syntax error: unknown tag 'endfor' where 'elif' or 'else' or 'endif' was expected",
		"a\n{{ 'open }}\n\n":                     "main:2: Jinja syntax error: the template ends with a quote, bracket or tag still open",
		"{{ 1\n|lowr }}":                         "main:2: Jinja syntax error: No filter named 'lowr': did you mean 'lower'?",
		"{{ raise('port must be set') }}":        "main:1: port must be set",
	} {
		if _, err := files.render(t.Context(), source); err == nil || err.Error() != want {
			t.Errorf("%q\n got %v\nwant %s", source, err, want)
		}
	}
	_, err := files.render(t.Context(), "{% import 'map' as x %}")
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Excerpt != "  {{ pillar.port }}" {
		t.Errorf("no excerpt in %#v", err)
	}
}

func TestOriginOfOutputLines(t *testing.T) {
	files := newTree(map[string]string{"part": "\nincluded\n"})
	source := "{# note #}\nfirst\n{%- for i in [1, 2] %}\n  {{ i }}: x\n{%- endfor %}\n{% include 'part' %}\n{{ 'a\\nb' }}\nlast\n"
	output, err := files.RenderMapped(t.Context(), mustParse(t, source), nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for i, line := range strings.Split(output.Text, "\n") {
		if origin := output.Origin(i + 1); line != "" {
			got = append(got, fmt.Sprintf("%s@%s:%d", strings.TrimSpace(line), origin.File, origin.Line))
		}
	}
	want := []string{"first@main:2", "1: x@main:4", "2: x@main:4", "included@part:2", "a@main:7", "b@main:7", "last@main:8"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLazyDictIsComputedOnlyWhenUsedWhole(t *testing.T) {
	for source, forced := range map[string]bool{
		"{{ grains.os }}{{ grains['os'] }}{{ grains.get('no') }}{{ 'os' in grains }}{{ grains.no is defined }}": false,
		"{{ grains|length }}": true,
		"{{ grains.keys() }}": true,
	} {
		vars := variables()
		if _, err := new(Environment).Render(t.Context(), mustParse(t, source), vars); err != nil {
			t.Fatal(err)
		}
		if got := vars.Get("grains").(*lazyDict).forced > 0; got != forced {
			t.Errorf("%s: computed in full: %v", source, got)
		}
	}
}

var errHost = errors.New("the host failed")

// echo is an Object whose attributes are functions that return their arguments.
type echo struct{ name string }

func (echo) Type() string { return "function" }
func (echo) Truth() bool  { return true }

func (echo) Attr(name string) value.Value {
	if name == "absent" {
		return nil
	}
	return echo{name}
}

func (e echo) Call(_ context.Context, a value.Args) (value.Value, error) {
	if e.name == "fail" {
		return nil, errHost
	}
	return value.NewList(value.Str(e.name), value.NewList(a.Positional...), a.Keywords.Copy()), nil
}

func TestHostObjects(t *testing.T) {
	files := newTree(nil)
	files.Globals = value.DictOf(value.Pair("salt", echo{}))
	files.expect(t, "{{ salt['a.b'](1, range(2), k={'x': 1}.keys()) }}", "['a.b', [1, [0, 1]], {'k': ['x']}]")
	files.expect(t, "{{ 'x' in salt }} {{ 'absent' in salt }} {{ salt.absent is defined }} {{ salt.x is callable }}", "True False False True")
	if _, err := files.render(t.Context(), "{{ salt.fail() }}"); !errors.Is(err, errHost) {
		t.Errorf("the cause is lost: %v", err)
	}
}

func TestMachineFiltersNeedTheHost(t *testing.T) {
	for _, filter := range []string{
		"which", "file_hashsum", "http_query", "get_uid", "is_empty", "is_text_file", "is_bin_file", "list_files", "dns_check(80)",
	} {
		_, err := newTree(nil).render(t.Context(), "{{ 'name'|"+filter+" }}")
		if err == nil || !strings.Contains(err.Error(), "not available here") {
			t.Errorf("%s: %v", filter, err)
		}
	}
	files := newTree(nil)
	files.Functions = func(ctx context.Context, name string, a value.Args) (value.Value, error) {
		return echo{name}.Call(ctx, a)
	}
	files.expect(t, "{{ 'f'|file_hashsum('md5') }}", "['file.get_hash', ['f', 'md5'], {}]")
}

func TestIfElseMatchesTargets(t *testing.T) {
	files := newTree(nil)
	files.Functions = func(_ context.Context, name string, a value.Args) (value.Value, error) {
		return value.Bool(name == "match.compound" && a.Positional[0] == value.Str("web*")), nil
	}
	files.expect(t, "{{ ifelse('db*', 1, 'web*', 2, 3) }} {{ ifelse(false, 1, 3) }} {{ ifelse(true, 1, 3) }}", "2 3 1")
}

func TestDerivedFollowsValues(t *testing.T) {
	tainted := map[string]bool{"secret": true}
	files := newTree(nil)
	files.Derived = func(result value.Value, inputs []value.Value) {
		if slices.ContainsFunc(inputs, func(v value.Value) bool { return tainted[value.String(v)] }) {
			tainted[value.String(result)] = true
		}
	}
	files.expect(t, "{% set s = 'secret' %}{% do s|base64_encode, s.upper()[1:4], '%.2s' % s, '{k:.3}'.format(k=s), 'open'|upper %}", "")
	for text, want := range map[string]bool{"c2VjcmV0": true, "SECRET": true, "ECR": true, "se": true, "sec": true, "OPEN": false} {
		if tainted[text] != want {
			t.Errorf("%s: derived is %v", text, !want)
		}
	}
}

func TestRendersShareNothingThatChanges(t *testing.T) {
	files := newTree(map[string]string{"defaults": "list: [1]"})
	template := mustParse(t, "{% import_yaml 'defaults' as d %}{% set l = [2] %}{% do d.list.extend(l), l.append(3) %}{{ d }}{{ l }}")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := files.Render(t.Context(), template, nil); got != "{'list': [1, 2]}[2, 3]" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
}

func TestSeededShuffleRepeats(t *testing.T) {
	newTree(nil).expect(t, "{% set l = range(30)|list %}{% set s = l|random_shuffle(seed='web1') %}"+
		"{{ s == l|random_shuffle(seed='web1') }} {{ s == l }} {{ s|sort == l }} {{ l|random_sample(2)|length }}", "True False True 2")
}

func TestQueriesWithoutAStableOrderAreRefused(t *testing.T) {
	for _, query := range []string{"*", "a.*.b", "keys(@)", "a | values(@)"} {
		if got, err := newTree(nil).render(t.Context(), "{{ {}|json_query('"+query+"') }}"); err == nil {
			t.Errorf("%s gave %s", query, got)
		}
	}
	newTree(nil).expect(t, "{{ {'b': 1, 'a': 2}|json_query('sort(keys(@))') }}", "['a', 'b']")
}
