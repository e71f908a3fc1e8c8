package file

import (
	"slices"
	"strings"
)

// looseText is a file prepared for searches that disregard spacing. They go
// through squeezed, so that similar lines are not each tried as a start.
type looseText struct {
	// squeezed is the text without any white space.
	squeezed string
	// starts has the place in squeezed of each line that is not blank, and then its end.
	starts []int
	// rests has the text from each of those lines on.
	rests    []string
	hasBlank bool
}

func loosen(text string) *looseText {
	l := &looseText{}
	var squeezed strings.Builder
	squeezed.Grow(len(text))
	at := 0
	for line := range strings.SplitSeq(text, "\n") {
		if isBlank(line) {
			l.hasBlank = true
		} else {
			l.starts, l.rests = append(l.starts, squeezed.Len()), append(l.rests, text[at:])
		}
		for word := range strings.FieldsSeq(line) {
			squeezed.WriteString(word)
		}
		at += len(line) + 1
	}
	l.squeezed, l.starts = squeezed.String(), append(l.starts, squeezed.Len())
	return l
}

// holds reports whether some whole lines spell chunk, with any amount of white
// space, or none, wherever chunk has some.
func (l *looseText) holds(chunk string) bool {
	words := strings.Fields(chunk)
	if len(words) == 0 {
		return l.hasBlank
	}
	wanted := strings.Join(words, "")
	for from := 0; ; {
		found := strings.Index(l.squeezed[from:], wanted)
		if found < 0 {
			return false
		}
		line, startsLine := slices.BinarySearch(l.starts, from+found)
		if startsLine {
			if _, endsLine := slices.BinarySearch(l.starts, from+found+len(wanted)); endsLine && startsWithWords(l.rests[line], words) {
				return true
			}
			line++
		}
		from = l.starts[line]
	}
}

func startsWithWords(text string, words []string) bool {
	for _, word := range words {
		var found bool
		if text, found = strings.CutPrefix(trimSpaceLeft(text), word); !found {
			return false
		}
	}
	return true
}
