package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render"
)

// Severity says whether a Finding fails the check.
type Severity string

// The severities.
const (
	Fault   Severity = "fault"
	Warning Severity = "warning"
)

// Finding is one thing that lint has to say.
type Finding struct {
	Severity Severity `json:"severity"`
	// File is empty, and Line is 0, when no one file or line is meant.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Nodes have it. The list is empty when the files alone show it.
	Nodes []string `json:"nodes"`
	// Machine says that it depends on what a machine would answer.
	Machine bool `json:"depends_on_machine"`

	// word is on the line that is meant, somewhere in the declaration that begins at Line.
	word string
	// certain says that no made-up answer can have caused it.
	certain bool
}

func fault(at render.Place, format string, values ...any) Finding {
	message := strings.Join(strings.Fields(fmt.Sprintf(format, values...)), " ")
	return Finding{Severity: Fault, File: at.File, Line: at.Line, Message: message}
}

func warning(at render.Place, format string, values ...any) Finding {
	f := fault(at, format, values...)
	f.Severity = Warning
	return f
}

func placeOf(c *render.Chunk) render.Place { return render.Place{File: c.File, Line: c.Line} }

// at moves the finding to the line of its state that has word.
func (f Finding) at(word string) Finding {
	f.word = word
	return f
}

func (f Finding) certainly() Finding {
	f.certain = true
	return f
}

// doubted marks a finding that a real machine may not bear out.
func (f Finding) doubted() Finding {
	if f.Machine = true; !f.certain {
		f.Severity = Warning
	}
	return f
}

// Place is where the finding is.
func (f Finding) Place() render.Place { return render.Place{File: f.File, Line: f.Line} }

type findingKey struct {
	render.Place
	message string
}

func (f Finding) key() findingKey { return findingKey{f.Place(), f.Message} }

// findings holds each finding once, with the nodes that have it.
type findings map[findingKey]*Finding

// add records a finding of a node, or with "" of the files alone.
func (all findings) add(node string, f Finding) {
	known := all[f.key()]
	if known == nil {
		f.Nodes, known = []string{}, &f
		all[f.key()] = known
	}
	if known.Machine = known.Machine && f.Machine; f.Severity == Fault {
		known.Severity = Fault
	}
	if last := len(known.Nodes) - 1; node != "" && (last < 0 || known.Nodes[last] != node) {
		known.Nodes = append(known.Nodes, node)
	}
}

// sorted returns the findings by file and line.
func (all findings) sorted(r *revision) []Finding {
	list := make([]Finding, 0, len(all))
	for _, f := range all {
		f.Line = lineWith(r.lines(f.File), f.Line, f.word)
		list = append(list, *f)
	}
	slices.SortFunc(list, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Message, b.Message))
	})
	return list
}

// lineWith finds word in the indented lines that follow a line, or else returns that line.
func lineWith(lines []string, line int, word string) int {
	for i := line; word != "" && line > 0 && i < len(lines); i++ {
		if text := lines[i]; text != "" && !strings.ContainsAny(text[:1], " \t#") && !strings.HasPrefix(text, "{%") {
			break
		}
		if strings.Contains(lines[i], word) {
			return i + 1
		}
	}
	return line
}
