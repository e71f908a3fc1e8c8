package file

import (
	"strings"
	"unicode"

	"golang.org/x/text/encoding/charmap"

	"github.com/brine/brine/render/value"
)

// texts reads an argument that is one text or a list of them.
func texts(v value.Value) []string {
	items := value.Listed(v)
	all := make([]string, len(items))
	for i, item := range items {
		if raw, ok := item.(value.Bytes); ok {
			all[i] = string(raw)
		} else {
			all[i] = value.String(item)
		}
	}
	return all
}

// splitLines returns lines without their ends, which may be LF, CRLF or CR.
func splitLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Split(trimEOL(line), "\r")...)
	}
	return lines
}

func trimEOL(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

// eolOf returns the line end that text uses, going by its first line.
func eolOf(text string) string {
	if first, _, found := strings.Cut(text, "\n"); found && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// terminated returns text with its last line ended, so that another can follow.
func terminated(text, eol string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + eol
}

// widen turns each byte into the character of its number, so that a pattern can
// pass over a file in any encoding and lose nothing. narrow undoes it.
func widen(raw string) string {
	text, _ := charmap.ISO8859_1.NewDecoder().String(raw) // every byte is a character
	return text
}

func narrow(text string) (string, error) { return charmap.ISO8859_1.NewEncoder().String(text) }

func isBlank(text string) bool { return trimSpaceLeft(text) == "" }

func trimSpaceLeft(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }
