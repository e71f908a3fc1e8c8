package target

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func dict(t testing.TB, text string) *value.Dict {
	t.Helper()
	v, err := yaml.Load(text)
	if err != nil {
		t.Fatal(err)
	}
	return v.(*value.Dict)
}

func web1(t testing.TB) *Node {
	pillar := dict(t, "{role: webserver, app: {tier: front}}")
	return &Node{
		ID:     "web1.example.test",
		Grains: grains.Fixed(dict(t, "{os: Debian, roles: [web, cache], endpoint: 'db:5432', ipv4: [192.0.2.10], ipv6: ['2001:db8::5']}")),
		Pillar: func() (*value.Dict, error) { return pillar, nil },
	}
}

var groups = Groups{
	"debian": {"G@os:Debian"},
	"either": {"web*", "or", "db*"},
	"outer":  {"N@either", "and", "G@os:Fedora"},
	"ids":    {"db1", "web1.example.test"},
	"regexp": {`web\d`},
	"empty":  {},
	"loop":   {"N@loop"},
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		matcher, expr string
		want          bool
		doubt         string
	}{
		{"glob", "web?.*", true, ""},
		{"glob", "WEB*", false, ""},
		{"pcre", `web\d`, true, ""},
		{"pcre", "example", false, ""},
		{"list", "db1,web1.example.test", true, ""},
		{"list", "db1,web1", false, ""},
		{"grain", "os:deb*", true, ""},
		{"grain", "roles:cache", true, ""},
		{"grain", "absent:*", false, ""},
		{"grain", "os", false, "KEY:VALUE"},
		{"grain_pcre", "os:(Ubuntu|Debian)", true, ""},
		{"pillar", "app:tier:fr*", true, ""},
		{"pillar_exact", "app:tier:fr*", false, ""},
		{"pillar_pcre", "role:web.+r$", true, ""},
		{"ipcidr", "192.0.2.10", true, ""},
		{"ipcidr", "192.0.2.8/255.255.255.252", true, ""},
		{"ipcidr", "192.0.2.12/30", false, ""},
		{"ipcidr", "2001:db8::/32", true, ""},
		{"ipcidr", "192.0.2.10/24", false, "host bits"},
		{"nodegroup", "ids", true, ""},
		{"nodegroup", "regexp", true, ""},
		{"nodegroup", "outer", false, ""},
		{"nodegroup", "empty", false, ""},
		{"", "os:Debian", false, "needs G@"},
		{"", "web* or db* and G@os:Fedora", true, ""},
		{"", "(web* or db*) and G@os:Fedora", false, ""},
		{"", "((db*) or (E@(db|web)1))", true, ""},
		{"", "not(db* or P@os:(Arch|Fedora))", true, ""},
		{"", `(E@web[)1]\(?)`, true, ""},
		{"", "* not G@os:Debian", false, ""},
		{"", "G|@endpoint|db:5432 and I@role:web* and S@192.0.2.0/24", true, ""},
		{"", "N@debian and N@ids", true, ""},
		{"", "not N@either", false, "without parentheses"},
		{"", "not N@typo", false, "no node group 'typo'"},
	} {
		target, err := Compile(c.expr, c.matcher, groups)
		if err != nil {
			t.Errorf("%s: %v", c.expr, err)
			continue
		}
		if got, err := target.Match(web1(t)); got != c.want || err != nil {
			t.Errorf("%s %q = %v, %v; want %v", c.matcher, c.expr, got, err, c.want)
		}
		if doubts := strings.Join(target.Doubts, "\n"); !strings.Contains(doubts, c.doubt) || c.doubt == "" && doubts != "" {
			t.Errorf("%q has the doubts %q; want %q", c.expr, doubts, c.doubt)
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb := Groups{"g0": {"*"}, "loop": {"N@loop"}}
	for i := range 60 {
		bomb[fmt.Sprint("g", i+1)] = []string{fmt.Sprint("N@g", i), "or", fmt.Sprint("N@g", i)}
	}
	for expr, want := range map[string]string{
		"":                                "ends where a target",
		"web* and":                        "ends where a target",
		"or web*":                         "'or' stands where",
		"web* db*":                        "'db*' needs an 'and' or an 'or'",
		"(web* or db*":                    "has no ')'",
		"web* or db*)":                    "has no '('",
		"()":                              "')' stands where",
		"E@[":                             "invalid target",
		"R@%cluster":                      "no matcher 'range'",
		"N@loop":                          "contains itself",
		"N@g60":                           "more than 100000 words",
		strings.Repeat("(", 10_000) + "*": "nested more than",
	} {
		if _, err := Compile(expr, "", bomb); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %.200v; want %q", expr, err, want)
		}
	}
}

func TestBrokenPillarSelectsNothing(t *testing.T) {
	broken := errors.New("broken pillar")
	node := web1(t)
	node.Pillar = func() (*value.Dict, error) { return nil, broken }
	target, err := Compile("not I@role:db", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	if matched, err := target.Match(node); matched || !errors.Is(err, broken) {
		t.Errorf("got %v, %v", matched, err)
	}
}

// expression draws a compound expression with its truth for web1. Level says
// how loosely its top operator may bind without parentheses: 0 or, 1 and, 2 not.
func expression(t *rapid.T, level, depth int) (string, bool) {
	operator := 3
	if depth > 0 {
		operator = rapid.IntRange(0, 3).Draw(t, "operator")
	}
	if operator == 3 {
		words := []string{"web*", "db*", "P@os:(Debian|Ubuntu)", "E@(db|mail)", "N@ids", "S@10.0.0.0/8"}
		i := rapid.IntRange(0, len(words)-1).Draw(t, "word")
		return words[i], i%2 == 0
	}
	text, truth := expression(t, operator, depth-1)
	if operator == 2 {
		text, truth = "not "+text, !truth
	} else if right, also := expression(t, operator, depth-1); operator == 1 {
		text, truth = text+" and "+right, truth && also
	} else {
		text, truth = text+" or "+right, truth || also
	}
	if operator < level || rapid.Bool().Draw(t, "bracket") {
		space := rapid.SampledFrom([]string{"", " "}).Draw(t, "space")
		text = "(" + space + text + space + ")"
	}
	return text, truth
}

func TestCompoundIsBooleanLogic(t *testing.T) {
	node := web1(t)
	rapid.Check(t, func(t *rapid.T) {
		text, want := expression(t, 0, 5)
		target, err := Compile(text, "", groups)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := target.Match(node); got != want || err != nil {
			t.Fatalf("%s = %v, %v", text, got, err)
		}
	})
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"*", "(a or b) and not G@os:x", `E@(a|b)\) or N@outer`, "G|@a|b", "S@::/0", "not(J@a:[", "G"} {
		f.Add(seed)
	}
	node := web1(f)
	f.Fuzz(func(t *testing.T, expr string) {
		for word := range strings.FieldsSeq(expr) {
			if joined := strings.Join(tokenize(word), ""); joined != word {
				t.Fatalf("the tokens of %q spell %q", word, joined)
			}
		}
		target, err := Compile(expr, "", groups)
		if err != nil || len(target.Doubts) > 0 {
			return
		}
		negated, err := Compile("not ( "+expr+" )", "", groups)
		if err != nil {
			return // too deep by one
		}
		yes, err := target.Match(node)
		if no, _ := negated.Match(node); err == nil && yes == no {
			t.Fatalf("%q and its negation are both %v", expr, yes)
		}
	})
}
