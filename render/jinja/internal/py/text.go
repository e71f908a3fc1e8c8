package py

import (
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

// String is Python's str().
func (r *Runtime) String(v value.Value) string {
	if s, ok := value.AsString(v); ok {
		return s
	}
	return string(r.AppendString(nil, v))
}

// AppendString appends str(v).
func (r *Runtime) AppendString(buf []byte, v value.Value) []byte {
	switch v := v.(type) {
	case value.Str:
		return append(buf, v...)
	case value.Markup:
		return append(buf, v...)
	case value.Int:
		return strconv.AppendInt(buf, int64(v), 10)
	}
	if isBlank(v) {
		return buf
	}
	return value.AppendRepr(buf, r.Finite(v))
}

// AppendPrinted appends what {{ v }} writes: str(v), with every OrderedDict shown as a dict.
func (r *Runtime) AppendPrinted(buf []byte, v value.Value) []byte {
	switch v.(type) {
	case *value.List, *value.Tuple, *value.Dict:
		return value.AppendPlainRepr(buf, r.Finite(v))
	}
	return r.AppendString(buf, v)
}

// Repr is Python's repr().
func (r *Runtime) Repr(v value.Value) string { return value.Repr(r.Finite(v)) }

// convert applies the conversion of %s, %r and %a, or of !s, !r and !a.
func (r *Runtime) convert(conversion byte, v value.Value) string {
	switch conversion {
	case 's':
		return r.String(v)
	case 'r':
		return r.Repr(v)
	}
	var ascii []byte
	for _, c := range r.Repr(v) {
		if c < utf8.RuneSelf {
			ascii = append(ascii, byte(c))
		} else {
			ascii = value.AppendEscape(ascii, c)
		}
	}
	return string(ascii)
}

var htmlEscaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&#34;", "'", "&#39;")
})

// Escape makes v safe for HTML, unless it is Markup already.
func (r *Runtime) Escape(v value.Value) value.Markup {
	if safe, ok := v.(value.Markup); ok {
		return safe
	}
	return value.Markup(htmlEscaper().Replace(r.String(v)))
}

// Join joins parts, within the limit on text.
func Join(parts []string, separator string) string {
	total := Times(len(separator), len(parts))
	for _, part := range parts {
		total += len(part)
	}
	CheckText(total)
	return strings.Join(parts, separator)
}

// Replace is Python's str.replace, within the limit on text.
func Replace(s, old, replacement string, count int) string {
	if growth := len(replacement) - len(old); growth > 0 {
		found := strings.Count(s, old)
		if count >= 0 {
			found = min(found, count)
		}
		CheckText(len(s) + Times(found, growth))
	}
	return strings.Replace(s, old, replacement, count)
}

// Lines is Python's str.splitlines.
func Lines(s string, keepEnds bool) []string {
	var lines []string
	for s != "" {
		end := strings.IndexFunc(s, isLineBreak)
		if end < 0 {
			return append(lines, s)
		}
		_, width := utf8.DecodeRuneInString(s[end:])
		if strings.HasPrefix(s[end:], "\r\n") {
			width = 2
		}
		next := end + width
		if keepEnds {
			end = next
		}
		lines, s = append(lines, s[:end]), s[next:]
		CheckItems(len(lines))
	}
	return lines
}

func isLineBreak(c rune) bool {
	return c >= '\n' && c <= '\r' || c >= 0x1c && c <= 0x1e || c == 0x85 || c == 0x2028 || c == 0x2029
}

// Pad fills s up to width. Align is '<', '>' or '^'.
func Pad(s string, width int, fill string, align byte) string {
	missing := max(0, width-utf8.RuneCountInString(s))
	switch align {
	case '<':
		return s + Repeat(fill, missing)
	case '>':
		return Repeat(fill, missing) + s
	}
	return Repeat(fill, missing/2) + s + Repeat(fill, missing-missing/2)
}
