package file

import (
	"strings"
	"testing"
)

func BenchmarkAppendAmongIdenticalLines(b *testing.B) {
	const count = 20_000
	same := strings.Repeat("the same line\n", count)
	for name, c := range map[string]struct{ file, text string }{
		"absent":  {same + same, `{{ ("the same line\n" * 20000 ~ "last") | tojson }}`},
		"present": {same + same + "last\n", `{{ ("the same line\n" * 20000 ~ "last") | tojson }}`},
		"list":    {same, `{{ (["another line"] * 20000) | tojson }}`},
	} {
		b.Run(name, func(b *testing.B) {
			s := newSite(b)
			s.write(s.out, "f", c.file)
			state, env := s.last("OUT/f: {file.append: [text: " + c.text + "]}")
			for b.Loop() {
				_, err := state.Plan(b.Context(), env)
				s.must(err)
			}
		})
	}
}
