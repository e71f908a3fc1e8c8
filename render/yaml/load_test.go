package yaml

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brine/brine/render/value"
)

func TestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "None",
		"[yes, Off, y, ~, '1', 2001-02-03]":   "[True, False, 'y', None, '1', '2001-02-03']",
		"[0644, -010, 0800, 0o7, 0x1f, 0b11]": "[644, -8, '0800', '0o7', 31, 3]",
		"[12:30, 1_000, 1e3, 1.0e+3, -.inf]":  "[750, 1000, '1e3', 1000.0, -inf]",
		"123456789012345678901234567890":      "123456789012345678901234567890",
		`[http://h/p?q=1, "a\/b", 'a\/b']`:    `['http://h/p?q=1', 'a/b', 'a\\/b']`,
		"%YAML 1.2\n---\na":                   "'a'",
		"\ufeffa: |\r\n  b\r\n  c\r\n":        `{'a': 'b\nc\n'}`,
		"- &a {x: 1, y: 2}\n- {y: 3, <<: *a}": "[{'x': 1, 'y': 2}, {'x': 1, 'y': 3}]",
		"[!!str 1, !!float 1, !!int '2', !!bool YES, !!binary aGk=, !!set {a}, !!pairs [a: 1]]": "['1', 1.0, 2, True, b'hi', {'a'}, [('a', 1)]]",
	} {
		got, err := Load(text)
		if err != nil || value.Repr(got) != want {
			t.Errorf("Load(%q) = %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x]\n"
	for i := range 9 {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text
}

func TestRefusalsNameTheLine(t *testing.T) {
	for _, c := range []struct {
		text    string
		line    int
		message string
	}{
		{"a:\n  1: x\n  1.0: y\n", 3, "conflicting ID"},
		{"z: 0\na:\n  b: 1\n  c: 2\n  - d\n", 5, "did not find expected key"},
		{"a: 1\nb: 'open\nc: 2\nd: 3\n", 2, "end of stream"},
		{"a: 1\nb\n\nc: 2\n", 2, "expected ':'"},
		{"a:\n\tb: 1\n", 2, "not tabs"},
		{"```yaml\na: 1\n```\n", 1, "Markdown fence"},
		{"a:\u00a01\nb: 2\n", 2, "no-break space"},
		{"a: 1\nb: *nothing\n", 2, "unknown anchor"},
		{"a: 1\nb: \x01\n", 2, "control characters"},
		{"a: &x 1\nb: &x 2\n", 2, "duplicate anchor"},
		{"a: &x\n- *x\n", 2, "inside the value"},
		{"a: 1\n---\nb: 2\n", 2, "single document"},
		{"a: !vault x\n", 1, "'!vault'"},
		{"a: {{ b }}\n", 1, "unacceptable key"},
		{"a: =\n", 1, "quotes"},
		{"a: {<<: 1}\n", 1, "for merging"},
		{aliasBomb(), 8, "aliases expand"},
		{strings.Repeat("[", 500) + strings.Repeat("]", 500), 1, "nested"},
		{"[" + strings.Repeat("1,", maxValues) + "]", 1, "values in one piece"},
		{strings.Repeat(" ", maxTextBytes+1), 1, "larger than"},
	} {
		_, err := Load(c.text)
		var fault *Error
		if !errors.As(err, &fault) || fault.Line != c.line || !strings.Contains(fault.Message, c.message) {
			t.Errorf("Load(%.40q): %v; want line %d: %s", c.text, err, c.line, c.message)
		}
	}
}

func TestOnlyAliasesShare(t *testing.T) {
	items := func(load func(string) (value.Value, error)) []value.Value {
		v, err := load("[&a [1], *a]")
		if err != nil {
			t.Fatal(err)
		}
		list, _ := value.AsItems(v)
		return list
	}
	first, again, unshared := items(Load), items(Load), items(LoadUnshared)
	if first[0] != first[1] || first[0] == again[0] || unshared[0] == unshared[1] {
		t.Error("an alias must share its anchor's list, unlike a second load or LoadUnshared")
	}
}

func TestArgument(t *testing.T) {
	for text, want := range map[string]string{
		"1": "1", "None": "None", "a: b": "'a: b'", "{a: 1}": "{'a': 1}", "- a": "'- a'", "[a": "'[a'",
		"1_0": "'1_0'", "a #b": "'a #b'", "": "''", "'1'": "'1'", "*": "'*'",
	} {
		if got := value.Repr(Argument(text)); got != want {
			t.Errorf("Argument(%q) = %s, want %s", text, got, want)
		}
	}
}

func states(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "/etc/app/%d.conf:\n  file.managed:\n    - source: salt://app/conf\n    - mode: '0644'\n    - context: {n: %[1]d}\n", i)
	}
	return text.String()
}

func TestLargeMappingKeepsOrderAndLines(t *testing.T) {
	text := states(1000)
	if _, ok := loadInPieces(split(text, pieceBytes), settings{}); !ok {
		t.Fatal("the text was not read in pieces")
	}
	doc, err := LoadWith(text, LoadOptions{Ordered: true, KeyLines: true})
	root, _ := doc.Value.(*value.Dict)
	if lines := doc.KeyLines[root]; err != nil || root.Type() != "OrderedDict" || len(lines) != 1000 || lines[999] != 4996 {
		t.Errorf("got the lines %v, and %v", lines, err)
	}
	if _, err := Load(text + states(1)); err == nil || !strings.HasPrefix(err.Error(), "line 5001: found conflicting ID") {
		t.Errorf("a key repeated in another piece gave %v", err)
	}
}

// piecesDiffer says how reading text in the smallest pieces changes the result, if it does.
func piecesDiffer(text string) string {
	s := settings{LoadOptions: LoadOptions{KeyLines: true}}
	pieces, ok := loadInPieces(split(text, 1), s)
	if !ok {
		return ""
	}
	whole, err := LoadWith(text, LoadOptions{KeyLines: true})
	root, _ := whole.Value.(*value.Dict)
	joined, _ := pieces.Value.(*value.Dict)
	if err != nil || value.Repr(root) != value.Repr(joined) || !slices.Equal(whole.KeyLines[root], pieces.KeyLines[joined]) {
		return fmt.Sprintf("%q: in pieces %s, whole %s, %v", text, value.Repr(joined), value.Repr(root), err)
	}
	return ""
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{states(2), aliasBomb(), "a: \"x\nb: y\"\nc: [1,\nd]\n", "a: |+\n x\n\nb: &x {c: 1}\n<<: *x\n", "? a\n: [b?c]\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if difference := piecesDiffer(text); difference != "" {
			t.Fatal(difference)
		}
		if v, err := Load(text); err == nil {
			if _, err := Dump(v, DumpOptions{}); err != nil {
				t.Fatalf("cannot write what %q gave: %v", text, err)
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{10, 1000, 10_000} {
		text := states(count)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := LoadWith(text, LoadOptions{Ordered: true}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
