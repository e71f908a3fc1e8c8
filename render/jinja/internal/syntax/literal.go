package syntax

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
)

const maxDigits = 4300

func (p *parser) number(t token) value.Value {
	if len(t.text) > maxDigits {
		p.fail("a number has more than %d digits", maxDigits)
	}
	digits := strings.ReplaceAll(t.text, "_", "")
	prefixed := len(digits) > 1 && strings.ContainsRune("xXoObB", rune(digits[1]))
	if !prefixed && strings.ContainsAny(digits, ".eE") {
		// A float out of range is infinite, as in Python.
		if f, err := strconv.ParseFloat(digits, 64); err == nil || f != 0 {
			return value.Float(f)
		}
	} else if prefixed || digits[0] != '0' || strings.Trim(digits, "0") == "" {
		if n, ok := new(big.Int).SetString(digits, 0); ok {
			return value.FromBig(n)
		}
	}
	fail(int(t.line), "'%s' is not a number: put it in quotes", t.text)
	return nil
}

// unescape reads Python's backslash escapes. An unknown one keeps its backslash.
func (p *parser) unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for {
		before, after, _ := strings.Cut(s, `\`)
		b.WriteString(before)
		if after == "" {
			return b.String()
		}
		s = p.escape(&b, after)
	}
}

// escape writes the escape at the start of s, and returns what follows it.
func (p *parser) escape(b *strings.Builder, s string) string {
	switch c := s[0]; {
	case c == '\n':
	case c == '\'' || c == '"':
		b.WriteByte(c)
	case c >= '0' && c <= '7':
		size := min(3, len(s)-len(strings.TrimLeft(s, "01234567")))
		code, _ := strconv.ParseInt(s[:size], 8, 32) // at most three octal digits
		b.WriteRune(rune(code))
		return s[size:]
	case strings.IndexByte(`\abfnrtvxuUN`, c) >= 0:
		escape := `\` + s[:min(len(s), 9)]
		r, _, tail, err := strconv.UnquoteChar(escape, 0)
		if err != nil {
			p.fail(`a string has a malformed or unsupported \%c escape: write \\ for a backslash`, c)
		}
		b.WriteRune(r)
		return s[len(escape)-len(tail)-1:]
	default:
		b.WriteByte('\\')
		return s
	}
	return s[1:]
}
