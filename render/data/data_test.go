package data

import (
	"testing"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

func dict(t *testing.T, text string) *value.Dict {
	t.Helper()
	v, err := yaml.Load(text)
	d, ok := v.(*value.Dict)
	if !ok {
		t.Fatalf("%s is no dict: %v", text, err)
	}
	return d
}

func TestTraverse(t *testing.T) {
	root := dict(t, "{a: [x, {k: 1}, {0: zero}], 80: http, n: ~}")
	for key, want := range map[string]value.Value{
		"a:k": value.Int(1), "a:0": value.Str("zero"), "a:-3": value.Str("x"), "80": value.Str("http"), "n": value.None,
		"a:3": nil, "n:x": nil, "": nil,
	} {
		if got := Traverse(root, key, ""); got != want {
			t.Errorf("%q leads to %v, want %v", key, got, want)
		}
	}
}

func TestMerge(t *testing.T) {
	for strategy, want := range map[string]string{
		"smart":     "{'d': {'x': 1, 'y': 2}, 'l': [1, 2], 'n': 0}",
		"none":      "{'d': {'x': 1, 'y': 2}, 'l': [2, 1], 'n': 0}",
		"overwrite": "{'d': {'y': 2}, 'l': [2, 1], 'n': 0}",
		"aggregate": "{'d': {'y': 2}, 'l': [2, 1], 'n': 0}",
		"list":      "{'d': [{'x': 1}, {'y': 2}], 'l': [[1], [2, 1]]}",
	} {
		got, err := Merge(dict(t, "{d: {x: 1}, l: [1]}"), dict(t, "{d: {y: 2}, l: [2, 1], n: 0}"), strategy, true)
		if err != nil || value.Repr(got) != want {
			t.Errorf("%s: got %s, %v", strategy, value.Repr(got), err)
		}
	}
}

func TestUpdateEndsOnDictsThatHoldThemselves(t *testing.T) {
	dest, src := dict(t, "{}"), dict(t, "{new: 1}")
	dest.Set("self", dest)
	src.Set("self", src)
	if Update(dest, src, false); !dest.Has("new") {
		t.Error("nothing was merged")
	}
}

func TestMatches(t *testing.T) {
	root := dict(t, "{os: Debian, roles: [web, {db: main}], url: 'a:b', net: {eth0: {ip: 10.0.0.1}}}")
	for expr, want := range map[string]bool{
		"os:deb*": true, "os": false, "roles:web": true, "roles:db:main": true, "url:a:b": true,
		"net:eth0": true, "net:*:ip:10.*": true, "net:eth1": false, "none:*": false,
	} {
		if got, err := Matches(root, expr, MatchOptions{}); got != want || err != nil {
			t.Errorf("%s: got %t, %v", expr, got, err)
		}
	}
	byRegex, _ := Matches(root, "os:(?:deb|ubu)", MatchOptions{Regex: true})
	exactly, _ := Matches(root, "os:deb*", MatchOptions{Exact: true})
	if !byRegex || exactly {
		t.Errorf("by regex %t, exactly %t", byRegex, exactly)
	}
}

func TestTextDropsTheByteOrderMark(t *testing.T) {
	if got, err := Text([]byte("\ufeffé")); got != "é" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
