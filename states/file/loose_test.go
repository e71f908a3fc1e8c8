package file

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLooseSearchAgreesWithAnExpression(t *testing.T) {
	some := func(most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("aab \n\n")), 0, most, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := some(30).Draw(t, "text")
		for _, chunk := range rapid.SliceOfN(some(5), 20, 20).Draw(t, "chunks") {
			want := regexp.MustCompile(`(?m)^ *` + strings.Join(strings.Fields(chunk), `\s*`) + ` *$`).MatchString(text)
			if loosen(text).holds(chunk) != want {
				t.Fatalf("%q in %q: want %v", chunk, text, want)
			}
		}
	})
}
