package jinja

import (
	"slices"
	"sort"
	"strings"
	"sync"
)

// Output is rendered text that knows where it came from.
type Output struct {
	Text       string
	template   *Template
	marks      []mark
	lineStarts func() []int
}

// mark says which statement wrote the output from offset on.
type mark struct {
	template     *Template
	offset, line int32
	verbatim     bool // the lines of the output are the lines of the template
}

func (f *frame) mark(verbatim bool) {
	r := f.run
	r.marks = append(roomy(r.marks, 1), mark{f.instance.template, int32(len(r.out)), int32(f.line), verbatim})
}

// roomy doubles a slice that lacks room for more. append alone grows a large one in many small steps.
func roomy[T any](items []T, more int) []T {
	if cap(items)-len(items) < more {
		return slices.Grow(items, len(items)+max(more, 64))
	}
	return items
}

func newOutput(text string, t *Template, marks []mark) *Output {
	return &Output{text, t, marks, sync.OnceValue(func() []int {
		starts := make([]int, 1, strings.Count(text, "\n")+2)
		for line := range strings.Lines(text) {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
		return starts
	})}
}

// Origin returns the template line that wrote a line of the text, counting from 1.
// What a macro or a filter wrote belongs to the line that printed it.
func (o *Output) Origin(line int) Place {
	starts := o.lineStarts()
	line = max(1, min(line, len(starts)))
	visible := len(o.Text) - len(strings.TrimLeft(o.Text[starts[line-1]:], " \t"))
	i := sort.Search(len(o.marks), func(i int) bool { return int(o.marks[i].offset) > visible })
	if i == 0 {
		return o.template.place(1)
	}
	m := o.marks[i-1]
	if !m.verbatim {
		return m.template.place(int(m.line))
	}
	markLine := sort.SearchInts(starts, int(m.offset)+1)
	return m.template.place(int(m.line) + max(0, line-markLine))
}
