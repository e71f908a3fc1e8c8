package regex

import (
	"strings"
	"testing"
)

func mustCompile(t *testing.T, pattern string, flags Flags) *Pattern {
	t.Helper()
	p, err := Compile(pattern, flags)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSub(t *testing.T) {
	for _, c := range []struct {
		pattern                 string
		flags                   Flags
		replacement, text, want string
	}{
		{`(?P<first>a)(b)(?P=first)`, 0, `\2\g<first>\g<0>`, "aba", "baaba"},
		{`(x)?é`, 0, `[\1]\n\.`, "\xffé!", "\xff[]\n\\.!"},
		{`a\Z`, 0, "b", "a\n", "a\n"},
		{`^a$`, Multiline | IgnoreCase, "$1", "A\na", "$1\n$1"},
		{"(?x) a  # (not a group\n (b) [ ]", 0, `\1`, "ab ", "b"},
		{`a{,2}[[\-z]`, 0, "-", "aaa[", "a-"},
		{`caf\b`, ASCII, "x", "café", "xé"},
		{`\w+`, ASCII, "x", "café", "xé"},
		{`(?<=a)\w+`, 0, "x", "café", "cax"},
		{`x*`, 0, "-", "axb", "-a--b-"},
		{Escape("a.b (c)"), 0, `\101`, "a.b (c) axb c", "A axb c"},
	} {
		if got, _, err := mustCompile(t, c.pattern, c.flags).Sub(c.replacement, c.text, 0); got != c.want || err != nil {
			t.Errorf("%q in %q: got %q, %v; want %q", c.pattern, c.text, got, err, c.want)
		}
	}
}

func TestAnchoring(t *testing.T) {
	p := mustCompile(t, "b|bc", 0)
	search, _ := p.Search("abc")
	start, _ := p.Match("abc")
	full, _ := p.FullMatch("bc")
	found, _ := search.Group(0)
	all, _ := full.Group(0)
	if found != "b" || start != nil || all != "bc" {
		t.Errorf("Search, Match and FullMatch gave %v, %v and %v", search, start, full)
	}
}

func TestRefusals(t *testing.T) {
	for _, pattern := range []string{"(", `\`, `\q`, "(?P=none)", "(?P<a>x)(?P<a>y)"} {
		if _, err := Compile(pattern, 0); err == nil {
			t.Errorf("%q compiled", pattern)
		}
	}
	for _, replacement := range []string{`\2`, `\g<none>`, `\q`, `\`} {
		if _, _, err := mustCompile(t, "(a)", 0).Sub(replacement, "a", 0); err == nil {
			t.Errorf("%q was taken as a replacement", replacement)
		}
	}
}

func TestCatastrophicPatternStopsWithoutQuotingTheText(t *testing.T) {
	_, err := mustCompile(t, "(a+)+$", 0).Search(strings.Repeat("a", 60) + "secret")
	if err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestGlob(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"web*", "web/1", true}, {"*a*b", "aab", true}, {"?", "é", true}, {"a", "A", false}, {"*", "", true}, {"?", "", false},
		{"[!a-c]", "b", false}, {"[]a]", "]", true}, {"[a-]", "-", true}, {"[a", "[a", true}, {`\*`, `\x`, true},
		{strings.Repeat("*a", 40) + "b", strings.Repeat("a", 200), false},
	} {
		if got := Glob(c.pattern, c.name); got != c.want {
			t.Errorf("Glob(%q, %q) = %t", c.pattern, c.name, got)
		}
	}
}
