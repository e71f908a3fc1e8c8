package yaml

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

// scalarKind says how a reader will learn a scalar's type.
type scalarKind int

const (
	textKind scalarKind = iota
	// literalKind is null, a boolean or a number, known by its spelling.
	literalKind
	binaryKind
)

type scalar struct {
	text string
	kind scalarKind
}

func spell(v value.Value) (scalar, bool) {
	switch v := v.(type) {
	case value.Str, value.Markup:
		return scalar{value.String(v), textKind}, true
	case nil, value.NoneType:
		return scalar{"null", literalKind}, true
	case value.Bool, value.Int, value.BigInt:
		return scalar{strings.ToLower(value.String(v)), literalKind}, true
	case value.Float:
		text := value.Repr(v)
		if i := strings.IndexAny(text, "ein"); i >= 0 && !strings.Contains(text, ".") {
			text = text[:i] + "." + strings.Replace(text[i:], "e", "0e", 1) // .inf, .nan, 1.0e+17
		}
		return scalar{text, literalKind}, true
	case value.Bytes:
		var lines strings.Builder
		for line := range slices.Chunk([]byte(v), 57) {
			lines.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
		}
		return scalar{lines.String(), binaryKind}, true
	}
	return scalar{}, false
}

func (d *dumper) scalarOf(v value.Value) scalar {
	s, ok := spell(v)
	if _, markup := v.(value.Markup); !ok || markup && d.foreignAsNull {
		return scalar{"NULL", literalKind}
	}
	return s
}

// Encode is the yaml_encode filter: a scalar on one line, with text in double quotes.
func Encode(v value.Value) (string, error) {
	s, ok := spell(v)
	if !ok {
		return "", fmt.Errorf("yaml_encode() only works with YAML scalar data; failed for %s", v.Type())
	}
	if s.kind == textKind {
		return DoubleQuoted(s.text), nil
	}
	return s.text, nil
}

// DoubleQuoted is the yaml_dquote filter: text in double quotes, in ASCII, on one line.
func DoubleQuoted(text string) string {
	p := newPage(0)
	p.doubleQuoted(text, false, noFolding)
	return string(p.buf)
}

// SingleQuoted is the yaml_squote filter.
func SingleQuoted(text string) string {
	p := newPage(maxOutputBytes)
	p.token("'")
	p.folded(strings.ReplaceAll(text, "'", "''"), 0)
	p.write("'")
	return string(p.buf)
}

// noFolding is the indent of a scalar that has to stay on one line.
const noFolding = -1

func (d *dumper) scalar(s scalar, at place) {
	style := d.style(s, at)
	if s.kind == binaryKind {
		d.token("!!binary")
	} else if s.kind == literalKind && style != 0 {
		d.token("!")
	}
	indent := d.deeper(at)
	if at.simpleKey {
		indent = noFolding
	}
	switch style {
	case '"':
		d.doubleQuoted(s.text, d.AllowUnicode, indent)
	case '\'':
		d.token("'")
		d.folded(strings.ReplaceAll(s.text, "'", "''"), indent)
		d.write("'")
	case '|':
		d.literalBlock(s.text, indent)
	default:
		d.token("")
		d.folded(s.text, indent)
	}
}

// style returns the lightest quoting, from the one asked for, under which s reads back.
func (d *dumper) style(s scalar, at place) byte {
	text, style := s.text, d.Style
	if s.kind == binaryKind {
		style = '|'
	}
	switch {
	case style == '"', strings.ContainsFunc(text, func(r rune) bool { return !isPrintable(r, d.AllowUnicode) }),
		touchesBreak(text, -1):
		return '"'
	case style == '|' && (text == "" || strings.HasSuffix(text, " ") || at.inFlow || at.simpleKey):
		return '"'
	case style == '|':
		return style
	case touchesBreak(text, +1):
		return '"'
	case style == 0 && (s.kind == literalKind || isPlain(text, at.inFlow)):
		return 0
	}
	return '\''
}

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func isPrintable(r rune, allowUnicode bool) bool {
	return r == '\n' || r >= ' ' && r <= '~' || allowUnicode && r >= 0xa0 && r <= 0xfffd && r != 0xfeff
}

// touchesBreak reports whether a space comes just before (-1) or after (+1) a line break.
func touchesBreak(text string, side int) bool {
	var previous rune
	for _, r := range text {
		if side < 0 && previous == ' ' && isBreak(r) || side > 0 && isBreak(previous) && r == ' ' {
			return true
		}
		previous = r
	}
	return false
}

var timestamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$`)
})

// isPlain reports whether printable text reads back as itself with no quotes.
func isPlain(text string, inFlow bool) bool {
	switch {
	case resolve(text) != nil, isInt(text), text == "=", text == "<<",
		len(text) > 4 && text[4] == '-' && timestamp().MatchString(text):
		return false
	case strings.IndexByte(" #,[]{}&*!|>'\"%@`", text[0]) >= 0, strings.HasSuffix(text, " "),
		strings.HasPrefix(text, "---"), strings.HasPrefix(text, "..."),
		strings.ContainsFunc(text, isBreak):
		return false
	case inFlow && strings.ContainsAny(text, ",?[]{}:"):
		return false
	}
	padded := text + " "
	return !strings.HasPrefix(padded, "- ") && !strings.HasPrefix(padded, "? ") &&
		!strings.Contains(padded, ": ") && !strings.Contains(text, " #")
}

// foldsAt reports whether the space at text[i] may become a line break.
func (p *page) foldsAt(text string, i, indent int) bool {
	return text[i] == ' ' && indent != noFolding && p.pastWidth() && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// folded writes the inside of a plain or single-quoted scalar.
func (p *page) folded(text string, indent int) {
	afterBreak := false
	for i, r := range text {
		switch {
		case isBreak(r) && r != '\r':
			if !afterBreak && r == '\n' {
				p.lineBreak(r) // one break alone would read as a space
			}
			p.lineBreak(r)
		case p.foldsAt(text, i, indent) && text[i+1] != ' ':
			p.startLine(indent)
		default:
			if afterBreak {
				p.startLine(indent)
			}
			p.writeRune(r)
		}
		afterBreak = p.column == 0
	}
	if afterBreak {
		p.startLine(indent)
	}
}

func (p *page) doubleQuoted(text string, allowUnicode bool, indent int) {
	p.token(`"`)
	for i, r := range text {
		switch {
		case r == '"' || r == '\\' || isBreak(r) || !isPrintable(r, allowUnicode):
			p.write(escape(r))
		case p.foldsAt(text, i, indent):
			if p.startLine(indent); text[i+1] == ' ' {
				p.write(`\`)
			}
		default:
			p.writeRune(r)
		}
	}
	p.write(`"`)
}

func escape(r rune) string {
	if i := slices.Index([]rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"), r); i >= 0 {
		return `\` + `0abtnvfre"\N_LP`[i:i+1]
	}
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

func (d *dumper) literalBlock(text string, indent int) {
	d.token("|")
	if first, _ := utf8.DecodeRuneInString(text); first == ' ' || isBreak(first) {
		d.writeRune(rune('0' + d.Indent))
	}
	last, size := utf8.DecodeLastRuneInString(text)
	beforeLast, _ := utf8.DecodeLastRuneInString(text[:len(text)-size])
	if d.openEnded = isBreak(last) && (len(text) == size || isBreak(beforeLast)); d.openEnded {
		d.write("+")
	} else if !isBreak(last) {
		d.write("-")
	}
	d.lineBreak('\n')
	for _, r := range text {
		if isBreak(r) {
			d.lineBreak(r)
			continue
		}
		if d.column == 0 {
			d.startLine(indent)
		}
		d.writeRune(r)
	}
}
