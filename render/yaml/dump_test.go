package yaml

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brine/brine/render/value"
)

func TestDump(t *testing.T) {
	long := strings.Repeat("word ", 17)
	for _, c := range []struct {
		source  string
		options DumpOptions
		want    string
	}{
		{"{b: [1, {c: ~}], a: []}", DumpOptions{}, "a: []\nb:\n- 1\n- {c: null}\n"},
		{"{b: [x], a: 1}", DumpOptions{Flow: FlowNever, Keys: SortNone, ExplicitStart: true}, "---\nb:\n- x\na: 1\n"},
		{"['yes', '0644', '', 'a:b', 2001-02-03, é, 1.0e+20]", DumpOptions{}, `['yes', '0644', '', 'a:b', '2001-02-03', "\xE9", 1.0e+20]` + "\n"},
		{"[&x [1], *x]", DumpOptions{Flow: FlowAlways}, "[&id001 [1], *id001]\n"},
		{"a: " + long + "end", DumpOptions{Flow: FlowNever}, "a: " + long[:79] + "\n  word end\n"},
		{`a: "x\ny"`, DumpOptions{Flow: FlowNever}, "a: 'x\n\n  y'\n"},
		{"[!!binary aGk=]", DumpOptions{}, "- !!binary |\n  aGk=\n"},
	} {
		v, err := Load(c.source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Dump(v, c.options); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.source, got, err, c.want)
		}
	}
}

func TestFormatKeepsAnOrderedDictInOrder(t *testing.T) {
	doc, _ := LoadWith("{b: é, a: 1}", LoadOptions{Ordered: true})
	if got, err := Format(doc.Value, FlowAlways); got != "{b: é, a: 1}" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestQuoting(t *testing.T) {
	encoded, _ := Encode(value.Str("é\n\""))
	if got, want := encoded+SingleQuoted("it's"), `"\xE9\n\""'it''s'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := Encode(value.NewList()); err == nil {
		t.Error("Encode took a list")
	}
}

func randomText(random *rand.Rand, atoms ...string) string {
	var text strings.Builder
	for range random.IntN(1 << random.IntN(7)) {
		text.WriteString(atoms[random.IntN(len(atoms))])
	}
	return text.String()
}

func randomValue(random *rand.Rand, depth int) value.Value {
	text := func() value.Value {
		return value.Str(randomText(random, "word", " ", " ", "\n", ":", "#", "-", "?", "'", `"`, `\`, "[", "0", ".", "on", "é", "\t"))
	}
	list, dict := &value.List{}, &value.Dict{}
	for range random.IntN(depth + 1) {
		list.Items = append(list.Items, randomValue(random, depth-1))
		dict.SetKey(text(), randomValue(random, depth-1))
	}
	choices := []value.Value{list, dict, list, dict, text(), text(), value.Int(random.Int64()), value.Float(random.NormFloat64() * 1e18), value.None}
	return choices[random.IntN(len(choices))]
}

func TestLoadReadsWhatDumpWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		v := randomValue(random, 3)
		text, err := Dump(v, DumpOptions{Flow: Flow(random.IntN(3)), Indent: random.IntN(6), Width: random.IntN(90), AllowUnicode: random.IntN(2) == 0})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Load(text); err != nil || !value.Equal(got, v) {
			t.Fatalf("%s\nwas written as\n%s\nand read as %s, %v", value.Repr(v), text, value.Repr(got), err)
		}
	}
}

func TestPiecesNeverChangeTheResult(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		text := randomText(random, "a: ", "\nb: ", "\nc: ", "\nd: 1\n", "\n", "\n  ", "- ", "x", `"`, "[", "]", "|+", "&y ", "*y", "? ", "\n---", " #")
		if difference := piecesDiffer(text); difference != "" {
			t.Fatal(difference)
		}
	}
}

func BenchmarkDump(b *testing.B) {
	v, _ := Load(states(1000))
	for b.Loop() {
		if _, err := Dump(v, DumpOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}
