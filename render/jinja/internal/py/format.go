package py

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine/brine/render/value"
)

// spec says how to lay out one value, for both % and str.format.
type spec struct {
	fill             string
	align, sign      byte
	alternate        bool
	grouping, verb   byte
	width, precision int // precision is negative when not given
}

// scanner reads a format from left to right.
type scanner struct{ rest string }

// take consumes the next byte if it is one of choices, and otherwise returns 0.
func (s *scanner) take(choices string) byte {
	if s.rest == "" || strings.IndexByte(choices, s.rest[0]) < 0 {
		return 0
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

func (s *scanner) number() int {
	n := 0
	for c := s.take("0123456789"); c != 0; c = s.take("0123456789") {
		n = n*10 + int(c-'0')
		CheckText(n)
	}
	return n
}

func (s spec) text(text string) string {
	if s.precision >= 0 {
		text = text[:offset(text, s.precision)]
	}
	return Pad(text, s.width, s.fill, s.align)
}

func (s spec) integer(n value.Value) string {
	base, prefix, group := 10, "", 3
	if i := strings.IndexByte("boxX", s.verb); i >= 0 {
		base, group = [...]int{2, 8, 16, 16}[i], 4
		if s.alternate {
			prefix = "0" + string(s.verb)
		}
	}
	digits, negative := strings.CutPrefix(intText(n, base), "-")
	if digits = Pad(digits, s.precision, "0", '>'); s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return s.number(negative, prefix, digits, "", group)
}

func intText(v value.Value, base int) string {
	if n, ok := AsInt(v); ok {
		return strconv.FormatInt(int64(n), base)
	}
	return AsBig(v).Text(base)
}

func isInteger(v value.Value) bool { return IsNumber(v) && v.Type() != "float" }

func (s spec) float(f float64) string {
	text := s.magnitude(math.Abs(f))
	if s.alternate && consistsOf(text, unicode.IsDigit) {
		text += "."
	}
	if s.verb == '%' {
		text += "%"
	} else if s.verb >= 'A' && s.verb <= 'Z' {
		text = strings.ToUpper(text)
	}
	tail := strings.TrimLeft(text, "0123456789")
	return s.number(math.Signbit(f) && !math.IsNaN(f), "", strings.TrimSuffix(text, tail), tail, 3)
}

func (s spec) magnitude(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) || s.verb == 0 && s.precision < 0 {
		return value.Repr(value.Float(f))
	}
	if s.precision < 0 {
		s.precision = 6
	}
	CheckText(s.precision)
	switch s.verb {
	case '%':
		return strconv.FormatFloat(f*100, 'f', s.precision, 64)
	case 'f', 'F':
		return strconv.FormatFloat(f, 'f', s.precision, 64)
	case 'e', 'E':
		return strconv.FormatFloat(f, 'e', s.precision, 64)
	}
	return s.general(f, max(s.precision, 1))
}

// general is the g format, and the one with a precision but no type.
func (s spec) general(f float64, digits int) string {
	text, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
	power, _ := strconv.Atoi(exponent) // FormatFloat wrote it
	exponent = "e" + exponent
	if power >= -4 && (power < digits-1 || power < digits && s.verb != 0) {
		text, exponent = strconv.FormatFloat(f, 'f', digits-1-power, 64), ""
	}
	if !s.alternate && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if s.verb == 0 && exponent == "" && !strings.Contains(text, ".") {
		text += ".0"
	}
	return text + exponent
}

func (s spec) number(negative bool, prefix, whole, tail string, group int) string {
	if negative {
		prefix = "-" + prefix
	} else if s.sign == '+' || s.sign == ' ' {
		prefix = string(s.sign) + prefix
	}
	if s.grouping != 0 {
		if room := s.width - len(prefix) - len(tail); s.align == '=' && s.fill == "0" && room > 0 {
			whole = Pad(whole, room-(room-1)/(group+1), "0", '>')
		}
		whole = grouped(whole, group, s.grouping)
	}
	if s.align == '=' {
		return prefix + Pad(whole+tail, s.width-len(prefix), s.fill, '>')
	}
	return Pad(prefix+whole+tail, s.width, s.fill, s.align)
}

func grouped(digits string, group int, separator byte) string {
	var out []byte
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%group == 0 {
			out = append(out, separator)
		}
		out = append(out, digits[i])
	}
	return string(out)
}
