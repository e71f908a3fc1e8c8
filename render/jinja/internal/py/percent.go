package py

import (
	"strings"

	"github.com/brine/brine/render/value"
)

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
