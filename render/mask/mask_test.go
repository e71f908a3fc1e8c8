package mask_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/functions"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

func setOf(secrets ...string) *mask.Set {
	set := new(mask.Set)
	for _, secret := range secrets {
		set.Add(secret)
	}
	return set
}

// expect compares masked text with one in which # stands for the stars.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got = strings.ReplaceAll(got, mask.Stars, "#"); got != want {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func TestText(t *testing.T) {
	set := setOf("hunter2\n", "ter2go", "Ab3;kk9Zq", "ab", `it's "é"`, "{\r\n  first line\r\n  x1\r\n}", "0123456789abcdefghijklmnopqrstuvwxyz", " \n")
	for text, want := range map[string]string{
		"a hunter2b hunter":       "a #b hunter",
		"sh: kk9Zq: not found":    "sh: #: not found",
		"hunter2go":               "#",
		"ab, about a slab: ab":    "#, about a slab: #",
		`it's \"\u00e9\"`:         "#",
		`'it\'s "é"'`:             "'#'",
		`it'"'"'s "é"`:            "#",
		"+first line\n+x1\n+}\n":  "+#\n+#\n+}\n",
		"..789abcdefghi.. 01234a": "..#.. 01234a",
		"nothing \n here":         "nothing \n here",
	} {
		expect(t, text, set.Text(text), want)
	}
}

func TestNoSecretOrLongPartSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-d"'é]{4,60}`).Draw(t, "secret")
		part := secret
		if len(secret) > 12 {
			from := rapid.IntRange(0, len(secret)-12).Draw(t, "from")
			part = secret[from:rapid.IntRange(from+12, len(secret)).Draw(t, "to")]
		}
		set, later := setOf(secret), new(mask.Set)
		later.Reset(set.Memory())
		if got := set.Text("x" + part + "y"); got != "x"+mask.Stars+"y" {
			t.Fatalf("%q is shown as %q", part, got)
		}
		if got := later.Text("x" + secret + "y"); got != "x"+mask.Stars+"y" {
			t.Fatalf("a later run shows %q", got)
		}
	})
}

func TestTemplatesAreFollowedAndNoFurther(t *testing.T) {
	tree, err := render.OpenRepository("", func(string) (render.Branch, error) {
		return render.Branch{FS: fstest.MapFS{
			"pillar/top.sls": {Data: []byte("base: {'*': [p]}")},
			"pillar/p.sls":   {Data: []byte(`{db: {user: shop, pw: 'p@ss word'}, doc: '{"id": "k3y-id"}', site: {name: open}}`)},
		}}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for template, want := range map[string]string{
		"{{ pw | base64_encode | reverse }} {{ pw | sha256 }} {{ pw | urlencode }} {{ pw[:3] }}": "# # # #",
		"{{ ('shop:' ~ pw) | base64_encode }} {{ salt.hashutil.md5_digest(pw) }}":                "# #",
		"{% filter upper %}{{ pw }}{% endfilter %} {{ [pw] | map('title') | join }}":             "# #",
		"{{ pw.split() | last }} {{ (pillar.doc | load_json).id }} {{ '%.4s' % pw }}":            "# # #",
		"{{ pw | list | join('-') }}":                                                    "#",
		"{{ pillar.db.items() | urlencode }}":                                            "#",
		"{{ pillar.db.get('user') }} {{ pillar.db.get('port', 'none') }}":                "shop none",
		"{{ pillar.db | json }} {{ pillar.db | dictsort | last | last }}":                `{"pw": "#", "user": "shop"} shop`,
		"{{ ('shop/' ~ pw ~ '/host').split('/') | last }} {{ '{}:{}'.format('a', pw) }}": "host a:#",
		"{{ salt.pillar.get('site', pillar.db, merge=True).name }}":                      "open",
		"{{ pillar.db.pop('user') }} {{ pw | list | reverse | join }}":                   "shop #",
	} {
		set := setOf("p@ss word", `{"id": "k3y-id"}`)
		r := render.New(render.Config{Tree: tree, Grains: grains.Fixed(value.NewDict(0)), Functions: functions.All(), Secrets: set})
		text, err := r.Template(t.Context(), render.Template{Text: "{% set pw = pillar.db.pw %}" + template})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, template, set.Text(text), want)
	}
}

func TestWhatASecretReplacesIsHidden(t *testing.T) {
	set, remembering := setOf("new-secret"), new(mask.Set)
	remembering.Reset(set.Memory())
	const header = "--- \n+++ \n@@ -1 +1 @@\n"
	for diff, want := range map[string]string{
		"-pw = newer-one\n-gone\n+pw = new-secret\n": "-pw = #\n-#\n+pw = #\n",
		"-pw=old+pw=new-secret":                      "-#",
		"-port 1\n+port 2\n":                         "-port 1\n+port 2\n",
		" new-secret\n-port 1\n+port 2\n":            " #\n-port #\n+port 2\n",
	} {
		expect(t, diff, set.Diff(header+diff), header+want)
	}
	expect(t, "with a memory", remembering.Diff(" new-secret\n-port 1\n+port 2\n"), " #\n-port 1\n+port 2\n")

	changes, err := yaml.Load("{a: {old: x, new: new-secret}, b: {old: 1, new: 2}, pin: 4711, new-secret: 1, 4711: 2}")
	if set.Add("4711"); err != nil {
		t.Fatal(err)
	}
	expect(t, "changes", value.Repr(set.Changes(changes.(*value.Dict))),
		"{'a': {'old': '#', 'new': '#'}, 'b': {'old': 1, 'new': 2}, 'pin': '#', '#': 1, '#*': 2}")
}

func TestMemoryDropsOnlyTheOldestUnused(t *testing.T) {
	set := setOf("still-in-use", "long-gone")
	set.Reset(set.Memory())
	set.Add("still-in-use")
	for i := range mask.MaxRemembered - 1 {
		set.Add(fmt.Sprint("n", i, "-x"))
	}
	set.Reset(set.Memory())
	expect(t, "recalled", set.Text("still-in-use long-gone n7-x"), "# long-gone #")
}

func TestLogger(t *testing.T) {
	var out strings.Builder
	log := setOf("hunter2").Logger(slog.New(slog.NewTextHandler(&out, nil)))
	log.With("a", "hunter2").Info("is hunter2", "error", errors.New("hunter2!"), "n", 1)
	_, line, _ := strings.Cut(out.String(), "msg=")
	expect(t, "line", line, "\"is #\" a=# error=#! n=1\n")
}

func TestEmptySetAllocatesNothing(t *testing.T) {
	changes := value.DictOf(value.Pair("diff", value.Str("-a\n+b\n")))
	for _, set := range []*mask.Set{nil, new(mask.Set)} {
		if allocations := testing.AllocsPerRun(10, func() { _, _ = set.Text("text"), set.Changes(changes) }); allocations > 0 || set.Follows() {
			t.Errorf("%v allocations", allocations)
		}
	}
}

func BenchmarkText(b *testing.B) {
	set := new(mask.Set)
	for i := range 200 {
		set.Add(fmt.Sprintf("%x", uint64(i+1)*0x9e3779b97f4a7c15))
	}
	set.Reset(set.Memory())
	set.Add("one more")
	text := strings.Repeat("+server_name shop.example.com www.example.com;\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		set.Text(text)
	}
}
