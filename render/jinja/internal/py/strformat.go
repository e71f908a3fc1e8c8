package py

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

// formatter is one call of str.format.
type formatter struct {
	Call
	automatic int  // fields so far that gave no number
	manual    bool // some field gave one
}

func strFormat(c Call) value.Value {
	f := formatter{Call: c}
	return value.Str(f.expand(c.Text(), 0))
}

func (f *formatter) expand(format string, depth int) string {
	if depth > 2 {
		panic(f.Errorf("fields nest too deeply"))
	}
	var out []byte
	for {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			return string(append(out, format...))
		}
		out, format = append(out, format[:i]...), format[i:]
		if len(format) > 1 && format[1] == format[0] {
			out, format = append(out, format[0]), format[2:]
			continue
		}
		end := f.closingBrace(format)
		out, format = append(out, f.field(format[1:end], depth)...), format[end+1:]
		CheckText(len(out))
	}
}

func (f *formatter) closingBrace(format string) int {
	open := 0
	for i := 0; i < len(format) && open >= 0; i++ {
		switch format[i] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	panic(f.Errorf("single '%c' in the format: double it to write a brace", format[0]))
}

func (f *formatter) field(field string, depth int) string {
	path, layout, _ := strings.Cut(field, ":")
	path, conversion, converted := strings.Cut(path, "!")
	v := f.lookup(path)
	if converted {
		if len(conversion) != 1 || !strings.Contains("sra", conversion) {
			panic(f.Errorf("unknown conversion '!%s'", conversion))
		}
		v = value.Str(f.convert(conversion[0], v))
	}
	text := f.Format(v, f.expand(layout, depth+1))
	if f.Self.Type() == "Markup" && v.Type() != "Markup" {
		return string(f.Escape(value.Str(text)))
	}
	return text
}

// lookup follows a field such as 0.name[key].
func (f *formatter) lookup(path string) value.Value {
	cut := func() string {
		end := strings.IndexAny(path, ".[")
		if end < 0 {
			end = len(path)
		}
		name := path[:end]
		path = path[end:]
		return name
	}
	v := f.argument(cut())
	for path != "" {
		isAttr := path[0] == '.'
		if path = path[1:]; isAttr {
			name := cut()
			v = f.Attr(v, value.Str(name), MethodsNamed(name))
			continue
		}
		var key string
		key, path, _ = strings.Cut(path, "]")
		v = f.Item(v, PathKey(key))
	}
	return v
}

// PathKey reads one step of a path: an index if it is all digits, and otherwise a name.
func PathKey(step string) value.Value {
	if n, err := strconv.ParseUint(step, 10, 31); err == nil {
		return value.Int(n)
	}
	return value.Str(step)
}

func (f *formatter) argument(name string) value.Value {
	index := f.automatic
	if name == "" {
		f.automatic++
	} else if n, numbered := PathKey(name).(value.Int); numbered {
		index, f.manual = int(n), true
	} else {
		return mustFind(f.Keywords, value.Str(name))
	}
	if f.manual && f.automatic > 0 {
		panic(f.Errorf("cannot mix numbered fields with {}"))
	}
	if index >= len(f.Args) {
		panic(f.Errorf("field %d has no argument", index))
	}
	return f.Args[index]
}

// Format is Python's format().
func (r *Runtime) Format(v value.Value, layout string) string {
	if layout == "" {
		return r.String(v)
	}
	s, ok := parseSpec(layout, IsNumber(v))
	text, isText := value.AsString(v)
	switch {
	case !ok:
	case isText && (s.verb == 0 || s.verb == 's') && s.sign == 0 && s.grouping == 0 && s.align != '=':
		return s.text(text)
	case isInteger(v) && s.verb == 'c':
		return s.text(character(v))
	case isInteger(v) && strings.IndexByte("\x00bdnoxX", s.verb) >= 0:
		if s.precision < 0 {
			return s.integer(v)
		}
	case IsNumber(v) && strings.IndexByte("\x00eEfFgGn%", s.verb) >= 0:
		return s.float(ToFloat(v))
	}
	panic(Errorf("the format '%s' does not suit a value of type %s", layout, Defined(v).Type()))
}

func parseSpec(layout string, numeric bool) (spec, bool) {
	s, in := spec{precision: -1}, scanner{layout}
	if _, size := utf8.DecodeRuneInString(layout); size < len(layout) && strings.IndexByte("<>^=", layout[size]) >= 0 {
		s.fill, in.rest = layout[:size], layout[size:]
	}
	s.align, s.sign, s.alternate = in.take("<>^="), in.take("+- "), in.take("#") != 0
	fill, align := " ", byte('>')
	if in.take("0") != 0 {
		fill, align = "0", '='
	}
	if !numeric {
		align = '<'
	}
	s.fill, s.align = cmp.Or(s.fill, fill), cmp.Or(s.align, align)
	s.width, s.grouping = in.number(), in.take(",_")
	if in.take(".") != 0 {
		s.precision = in.number()
	}
	s.verb = in.take("sbcdnoxXeEfFgG%")
	return s, in.rest == ""
}
