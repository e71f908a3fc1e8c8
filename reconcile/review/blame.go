package review

import (
	"slices"
	"strings"
	"unicode"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

// invented reports whether a made-up answer may be what caused a fault: the
// fault quotes a placeholder, or its line uses what such a call returned.
func (h *highstate) invented(fault *render.Error) bool {
	if strings.Contains(fault.Message, placeholderMark) {
		return true
	}
	lines := h.revision.lines(fault.File)
	// A syntax error has no cause, and is one whatever the machine answers.
	if len(h.machine.invented) == 0 || fault.Unwrap() == nil || fault.Line < 1 || fault.Line > len(lines) {
		return false
	}
	var tainted []string
	uses := func(line string) bool {
		return slices.ContainsFunc(h.machine.invented, func(function string) bool {
			return strings.Contains(line, function) || strings.Contains(line, strings.ReplaceAll(function, ".", "_"))
		}) || slices.ContainsFunc(wordsOf(line), func(word string) bool { return slices.Contains(tainted, word) })
	}
	for _, line := range lines[:fault.Line-1] {
		if uses(line) {
			tainted = append(tainted, assignedIn(line)...)
		}
	}
	return uses(lines[fault.Line-1])
}

func holdsPlaceholder(v value.Value) bool {
	return v != nil && strings.Contains(value.String(v), placeholderMark)
}

func wordsOf(line string) []string {
	return strings.FieldsFunc(line, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// assignedIn returns the variables that a line's set or for tag gives a value.
func assignedIn(line string) []string {
	for _, tag := range [][2]string{{"set ", "="}, {"for ", " in "}} {
		if _, rest, opened := strings.Cut(line, tag[0]); opened {
			if names, _, closed := strings.Cut(rest, tag[1]); closed {
				return wordsOf(names)
			}
		}
	}
	return nil
}
