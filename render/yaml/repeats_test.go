package yaml

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brine/brine/render/value"
)

// linesOf lists the key lines of every mapping in v.
func linesOf(v value.Value, known map[*value.Dict][]int) []int {
	dict, _ := v.(*value.Dict)
	lines := slices.Clone(known[dict])
	for _, child := range dict.All() {
		lines = append(lines, linesOf(child, known)...)
	}
	return lines
}

func TestRepeatedBodiesLoadAsTheyWouldOneByOne(t *testing.T) {
	heads := []string{"k%d:\n", "k%d:\n", "k%d:\n", "k%d:\n", "k%d: x # y:\n", "k%d: | # y:\n", "k%d: !!str # y:\n", "k%d: \"a:\n", "~k%d:\n", "k%d:\r\n"}
	bodies := []string{
		"  a: 1\n", "  a: 1\n\n\n", "  a:\n    - b: [1, 2]\n  c: {}\n", "  a: |+\n    x\n", "  a: |+\n    x\n\n", "  a: |\n    x\n\n",
		"- a: 1\n", "  # a:\n", "  a: b\"\n", "", "\n", "  a: 'x\n", "  <<: {a: 1}\n", "  a: 1\n# c\n",
	}
	s, shared := settings{LoadOptions: LoadOptions{KeyLines: true}}, 0
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			var text strings.Builder
			pool := rapid.SliceOfN(rapid.SampledFrom(bodies), 1, 3).Draw(t, "bodies")
			for i := range 4 {
				fmt.Fprintf(&text, rapid.SampledFrom(heads).Draw(t, "head"), i)
				text.WriteString(rapid.SampledFrom(pool).Draw(t, "body"))
			}
			w := &walker{settings: s}
			got, err := w.piece(text.String())
			if err != nil {
				continue // the text is then loaded whole
			}
			shared += len(w.shifts)
			want, err := load(text.String(), s)
			if err != nil || value.Repr(got.Value) != value.Repr(want.Value) ||
				!slices.Equal(linesOf(got.Value, got.KeyLines), linesOf(want.Value, want.KeyLines)) {
				t.Fatalf("%q gave %s, want %s (%v)", text.String(), value.Repr(got.Value), value.Repr(want.Value), err)
			}
		}
	})
	if shared == 0 {
		t.Error("no body was shared, so nothing was tested")
	}
}

func TestRepeatedBodiesAreSeparateValues(t *testing.T) {
	loaded, err := (&walker{}).piece("a:\n  x: [1]\nb:\n  x: [1]\n")
	if root, _ := loaded.Value.(*value.Dict); err != nil || root.Get("a") == root.Get("b") {
		t.Errorf("both keys hold one dict (%v)", err)
	}
}
