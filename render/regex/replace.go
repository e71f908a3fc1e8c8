package regex

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxResultBytes stops a replacement that multiplies its input.
const maxResultBytes = 256 << 20

// piece is literal text, then a group unless that is -1.
type piece struct {
	literal string
	group   int
}

// Sub is Python's re.subn: it replaces the first count matches, or all if count is 0,
// and says how many it replaced. The replacement may hold \1, \g<name> and escapes such as \n.
func (p *Pattern) Sub(replacement, text string, count int) (string, int, error) {
	pieces, err := p.parseReplacement(replacement)
	if err != nil {
		return "", 0, fmt.Errorf("invalid replacement for %q: %w", p.source, err)
	}
	matches, err := p.FindAll(text, count)
	if err != nil || len(matches) == 0 {
		return text, 0, err
	}
	var out strings.Builder
	done := 0
	for _, m := range matches {
		start, end := m.Span(0)
		out.WriteString(text[done:start])
		done = end
		for _, piece := range pieces {
			out.WriteString(piece.literal)
			if piece.group >= 0 {
				captured, _ := m.Group(piece.group)
				out.WriteString(captured)
			}
			if out.Len() > maxResultBytes {
				return "", 0, fmt.Errorf("replacing %q gives more than %d MiB of text", p.source, maxResultBytes>>20)
			}
		}
	}
	out.WriteString(text[done:])
	return out.String(), len(matches), nil
}

func (p *Pattern) parseReplacement(rest string) ([]piece, error) {
	var pieces []piece
	for {
		literal, after, escaped := strings.Cut(rest, `\`)
		if !escaped {
			return append(pieces, piece{literal, -1}), nil
		}
		next, size, err := p.replacementEscape(after)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece{literal + next.literal, next.group})
		rest = after[size:]
	}
}

// replacementEscape reads what follows a backslash, and returns how many bytes that took.
func (p *Pattern) replacementEscape(text string) (piece, int, error) {
	if text == "" {
		return piece{}, 0, errors.New("bad escape (end of pattern)")
	}
	if octal := leading(text, octalDigits, 3); len(octal) == 3 || text[0] == '0' {
		code, err := strconv.ParseUint(octal, 8, 8)
		return piece{string(rune(code)), -1}, len(octal), err
	}
	if name := leading(text, digits, 2); name != "" {
		group, err := groupNumber(name, nil, p.groups)
		return piece{group: group}, len(name), err
	}
	if end := strings.IndexByte(text, '>'); strings.HasPrefix(text, "g<") && end > 0 {
		group, err := groupNumber(text[2:end], p.names, p.groups)
		return piece{group: group}, end + 1, err
	}
	if i := strings.IndexByte(`abfnrtv\`, text[0]); i >= 0 {
		return piece{"\a\b\f\n\r\t\v\\"[i : i+1], -1}, 1, nil
	}
	if isLetter(text[0]) {
		return piece{}, 0, fmt.Errorf(`bad escape \%c`, text[0])
	}
	return piece{`\`, -1}, 0, nil
}
