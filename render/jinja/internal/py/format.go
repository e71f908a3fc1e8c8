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

// Percent is Python's format % operand. It returns nil if format is not a string.
func (r *Runtime) Percent(format, operand value.Value) value.Value {
	text, ok := value.AsString(format)
	if !ok {
		return nil
	}
	p := percent{Runtime: r, scanner: scanner{text}, operand: operand, values: []value.Value{operand}}
	_, p.escape = format.(value.Markup)
	if operand.Type() == "tuple" {
		p.values = itemsOf(operand)
	}
	out := make([]byte, 0, 64)
	for {
		before, after, found := strings.Cut(p.rest, "%")
		if out = append(out, before...); !found {
			break
		}
		p.rest = after
		out = append(out, p.directive()...)
		CheckText(len(out))
	}
	switch operand.(type) {
	case *value.Dict, *value.List, *Undefined: // anything with items may go unused
	default:
		if len(p.values) > 0 {
			panic(Errorf("not all arguments converted during string formatting"))
		}
	}
	return r.Derive(Call{Self: format}.Like(string(out)), format, operand)
}

type percent struct {
	*Runtime
	scanner
	operand value.Value
	values  []value.Value // not yet used
	escape  bool
}

func (p *percent) next() value.Value {
	if len(p.values) == 0 {
		panic(Errorf("not enough arguments for format string"))
	}
	v := p.values[0]
	p.values = p.values[1:]
	return v
}

func (p *percent) amount() int {
	if p.take("*") == 0 {
		return p.number()
	}
	n, ok := AsInt(p.next())
	if !ok {
		panic(Errorf("* wants int"))
	}
	return n
}

func (p *percent) directive() string {
	if p.take("%") != 0 {
		return "%"
	}
	if p.take("(") != 0 {
		var key string
		key, p.rest, _ = strings.Cut(p.rest, ")")
		d, ok := Defined(p.operand).(*value.Dict)
		if !ok {
			panic(Errorf("format requires a mapping"))
		}
		p.values = []value.Value{mustFind(d, value.Str(key))}
	}
	s := p.spec()
	switch v := p.next(); s.verb {
	case 's', 'r', 'a', 'c':
		return p.text(s, v)
	case 'e', 'E', 'f', 'F', 'g', 'G':
		return s.float(ToFloat(v))
	default:
		if f, ok := v.(value.Float); ok && strings.IndexByte("diu", s.verb) >= 0 {
			v = Truncate(float64(f))
		}
		if !isInteger(v) {
			panic(Errorf("%%%c format: a number is required, not %s", s.verb, Defined(v).Type()))
		}
		return s.integer(v)
	}
}

func (p *percent) spec() spec {
	s := spec{fill: " ", align: '>', precision: -1}
	afterFlags := strings.TrimLeft(p.rest, "-+ #0")
	flags := p.rest[:len(p.rest)-len(afterFlags)]
	p.rest = afterFlags
	s.alternate, s.width = strings.Contains(flags, "#"), p.amount()
	if strings.Contains(flags, "+") {
		s.sign = '+'
	} else if strings.Contains(flags, " ") {
		s.sign = ' '
	}
	if s.width < 0 || strings.Contains(flags, "-") {
		s.align, s.width = '<', max(s.width, -s.width)
	} else if strings.Contains(flags, "0") {
		s.align, s.fill = '=', "0"
	}
	if p.take(".") != 0 {
		s.precision = max(0, p.amount())
	}
	p.take("hlL")
	if s.verb = p.take("sracdiuoxXeEfFgG"); s.verb == 0 {
		panic(Errorf("unsupported or incomplete format after %%: write %%%% for a percent sign"))
	}
	return s
}

func (p *percent) text(s spec, v value.Value) string {
	if s.fill = " "; s.align == '=' {
		s.align = '>'
	}
	if s.verb == 'c' {
		return s.text(character(v))
	}
	if p.escape {
		v = value.Str(p.Escape(v))
	}
	return s.text(p.convert(s.verb, v))
}

func character(v value.Value) string {
	if code, ok := AsInt(v); ok && code >= 0 && code <= 0x10ffff {
		return string(rune(code))
	}
	if s, ok := value.AsString(v); ok && Len(v) == 1 {
		return s
	}
	panic(Errorf("the c format requires a code point or one character"))
}

func mustFind(d *value.Dict, key value.Value) value.Value {
	found := d.GetKey(key)
	if found == nil {
		panic(Errorf("KeyError: %s", brief(key)))
	}
	return found
}
