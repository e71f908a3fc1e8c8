package value

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// String is Python's str().
func String(v Value) string {
	switch v := v.(type) {
	case Str:
		return string(v)
	case Markup:
		return string(v)
	case Int:
		return strconv.FormatInt(int64(v), 10)
	}
	return Repr(v)
}

// Repr is Python's repr(). A type from another package prints through fmt.Stringer.
func Repr(v Value) string { return string(AppendRepr(nil, v)) }

// AppendRepr appends Repr(v) to buf.
func AppendRepr(buf []byte, v Value) []byte {
	p := printer{buf: buf}
	p.value(v)
	return p.buf
}

// AppendPlainRepr is AppendRepr, with every OrderedDict shown as a dict.
func AppendPlainRepr(buf []byte, v Value) []byte {
	p := printer{buf: buf, plain: true}
	p.value(v)
	return p.buf
}

type printer struct {
	plain bool
	limit int // if set, the size past which printing may stop
	buf   []byte
	open  []Value // the containers being printed, to catch one that holds itself
}

func (p *printer) text(s string) { p.buf = append(p.buf, s...) }

func (p *printer) full() bool { return p.limit > 0 && len(p.buf) > p.limit }

func (p *printer) value(v Value) {
	switch v := v.(type) {
	case nil, NoneType:
		p.text("None")
	case Bool:
		if v {
			p.text("True")
		} else {
			p.text("False")
		}
	case Int:
		p.buf = strconv.AppendInt(p.buf, int64(v), 10)
	case Float:
		p.text(formatFloat(float64(v)))
	case Str:
		p.quote(string(v), false)
	case Markup:
		p.text("Markup(")
		p.quote(string(v), false)
		p.text(")")
	case Bytes:
		p.text("b")
		p.quote(string(v), true)
	case *List, *Tuple, *Set, *Dict:
		p.container(v)
	case fmt.Stringer:
		p.text(v.String())
	default:
		p.text("<" + v.Type() + ">")
	}
}

func (p *printer) container(v Value) {
	if len(p.open) > maxDepth || slices.Contains(p.open, v) {
		p.text("...")
		return
	}
	p.open = append(p.open, v)
	switch v := v.(type) {
	case *List:
		p.join("[", len(v.Items), func(i int) { p.value(v.Items[i]) }, "]")
	case *Tuple:
		end := ")"
		if len(v.Items) == 1 {
			end = ",)"
		}
		p.join("(", len(v.Items), func(i int) { p.value(v.Items[i]) }, end)
	case *Set:
		if members := v.Members.entries; len(members) > 0 {
			p.join("{", len(members), func(i int) { p.value(members[i].Key) }, "}")
		} else {
			p.text("set()")
		}
	case *Dict:
		p.dict(v)
	}
	p.open = p.open[:len(p.open)-1]
}

func (p *printer) dict(d *Dict) {
	start, before, between, after, end := "{", "", ": ", "", "}"
	if d != nil && d.Ordered && !p.plain {
		if d.Len() == 0 {
			p.text("OrderedDict()")
			return
		}
		start, before, between, after, end = "OrderedDict([", "(", ", ", ")", "])"
	}
	p.join(start, d.Len(), func(i int) {
		p.text(before)
		p.value(d.entries[i].Key)
		p.text(between)
		p.value(d.entries[i].Value)
		p.text(after)
	}, end)
}

func (p *printer) join(start string, count int, item func(int), end string) {
	p.text(start)
	for i := 0; i < count && !p.full(); i++ {
		if i > 0 {
			p.text(", ")
		}
		item(i)
	}
	p.text(end)
}

func (p *printer) quote(s string, bytewise bool) {
	mark := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		mark = '"'
	}
	p.buf = append(p.buf, byte(mark))
	for len(s) > 0 && !p.full() {
		r, size := rune(s[0]), 1
		if !bytewise && r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(s)
		}
		s = s[size:]
		switch {
		case r == mark || r == '\\':
			p.buf = append(p.buf, '\\', byte(r))
		case r >= ' ' && r <= '~' || !bytewise && unicode.IsPrint(r):
			p.buf = utf8.AppendRune(p.buf, r)
		case r == '\n':
			p.text(`\n`)
		case r == '\r':
			p.text(`\r`)
		case r == '\t':
			p.text(`\t`)
		default:
			p.buf = AppendEscape(p.buf, r)
		}
	}
	p.buf = append(p.buf, byte(mark))
}

// AppendEscape appends r as the numeric escape of a Python string.
func AppendEscape(buf []byte, r rune) []byte {
	switch {
	case r <= 0xff:
		return fmt.Appendf(buf, `\x%02x`, r)
	case r <= 0xffff:
		return fmt.Appendf(buf, `\u%04x`, r)
	}
	return fmt.Appendf(buf, `\U%08x`, r)
}

func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
