package builtins

import (
	"slices"
	"strings"
	"unicode"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// wrapper breaks lines where Python's textwrap does.
type wrapper struct {
	width                 int
	breakWords, atHyphens bool
}

func wordWrap(c py.Call) value.Value {
	w := wrapper{c.Int(0, 79), c.Flag(1, true), c.Flag(3, true)}
	if w.width <= 0 {
		panic(c.Errorf("the width must be positive"))
	}
	py.CheckItems(len(c.Text()))
	var lines []string
	for _, paragraph := range py.Lines(c.Text(), false) {
		wrapped := w.lines(w.chunks([]rune(paragraph)))
		if len(wrapped) == 0 {
			wrapped = []string{""}
		}
		lines = append(lines, wrapped...)
	}
	return value.Str(py.Join(lines, c.StrOr(2, "\n")))
}

func isGap(r rune) bool { return r == ' ' || r == '\t' }

// chunks cuts text into words and the gaps between them.
func (w wrapper) chunks(text []rune) [][]rune {
	var chunks [][]rune
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isGap(text[i]) != isGap(text[i-1]) || w.atHyphens && breaksAtHyphen(text, i) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

// breaksAtHyphen reports whether a word may break before text[i]: after the
// hyphen of a compound, or on either side of a double one.
func breaksAtHyphen(text []rune, i int) bool {
	// fits matches a pattern at an offset from i: 'a' is a letter, 'w' also a digit.
	fits := func(offset int, pattern string) bool {
		for j, class := range pattern {
			at := i + offset + j
			if at < 0 || at >= len(text) {
				return false
			}
			r := text[at]
			if (class == '-') != (r == '-') || class != '-' && !py.IsWord(r) || class == 'a' && unicode.IsDigit(r) {
				return false
			}
		}
		return true
	}
	compound := (fits(-3, "aa-") || fits(-4, "a-a-")) && (fits(0, "aa") || fits(0, "a-a"))
	return compound || fits(-1, "w--w") || fits(-3, "w--w")
}

func (w wrapper) lines(chunks [][]rune) []string {
	var lines []string
	for len(chunks) > 0 {
		if len(lines) > 0 && isGap(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line, last []rune
		for len(chunks) > 0 && len(line)+len(chunks[0]) <= w.width {
			last, chunks = chunks[0], chunks[1:]
			line = append(line, last...)
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width && (w.breakWords || len(line) == 0) {
			cut := w.cut(chunks[0], w.width-len(line))
			last, chunks[0] = chunks[0][:cut], chunks[0][cut:]
			if line = append(line, last...); len(chunks[0]) == 0 {
				chunks = chunks[1:]
			}
		}
		if len(last) > 0 && isGap(last[0]) {
			line = line[:len(line)-len(last)]
		}
		if len(line) > 0 {
			lines = append(lines, string(line))
		}
	}
	return lines
}

// cut returns how much of a word that is too long goes on a line with this much room.
func (w wrapper) cut(word []rune, room int) int {
	if !w.breakWords {
		return len(word)
	}
	for i, r := range slices.Backward(word[:room]) {
		if w.atHyphens && r == '-' {
			if strings.Trim(string(word[:i]), "-") != "" {
				return i + 1
			}
			break
		}
	}
	return room
}
