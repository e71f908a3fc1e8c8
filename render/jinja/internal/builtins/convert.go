package builtins

import (
	"path"
	"strings"
	"unicode"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// addConversions adds Salt's filters on single values.
func addConversions(t py.Table) {
	t.Add("skip", "", func(py.Call) value.Value { return value.Str("") })
	t.Add("sequence", "", func(c py.Call) value.Value { return asSequence(c.Self) })
	t.Add("to_bool", "", func(c py.Call) value.Value { return value.Bool(toBool(c.Self)) })
	t.Add("to_num str_to_num", "", func(c py.Call) value.Value { return toNumber(c, c.Self) })
	t.Add("to_bytes", "encoding? errors?", func(c py.Call) value.Value {
		if is[value.Bytes](c.Self) {
			return c.Self
		}
		return method(c, value.Str(c.Text()), "encode", c.Args...)
	})
	t.Add("is_list", "", func(c py.Call) value.Value { return value.Bool(is[*value.List](c.Self)) })
	t.Add("is_iter", "", func(c py.Call) value.Value { return value.Bool(isCollection(c.Self)) })
	t.Add("is_hex", "", func(c py.Call) value.Value { return value.Bool(isString(c.Self) && toInt(c.Self, 16) != nil) })
	t.Add("contains_whitespace", "", func(c py.Call) value.Value { return value.Bool(strings.ContainsFunc(c.Text(), py.IsSpace)) })
	t.Add("quote", "", func(c py.Call) value.Value {
		if !py.Truth(c.Self) {
			return value.Str("''")
		}
		return value.Str(data.ShellQuote(c.Text()))
	})
	t.Add("human_to_bytes", "default_unit? handle_metric?", humanToBytes)
	t.Add("to_snake_case", "", snakeCase)
	t.Add("to_camelcase", "uppercamel?", camelCase)
	t.Add("path_join", "* **", func(c py.Call) value.Value {
		parts := []string{path.Clean(c.Text())}
		for _, part := range c.Args {
			parts = append(parts, path.Clean(c.MustStr(part)))
		}
		return value.Str(path.Clean(py.Join(parts, "/")))
	})
	t.Add("strftime date_format", "format?", formatDate)
	t.Add("method_call", "f_name * **", func(c py.Call) value.Value {
		found, ok := c.Attribute(c.Self, c.Str(0), py.MethodsNamed(c.Str(0))).(py.Function)
		if !ok {
			return value.None
		}
		return found.Invoke(c.Runtime, found.Self, value.Args{Positional: c.Args[1:], Keywords: c.Keywords})
	})
}

func isCollection(v value.Value) bool { return !isString(v) && py.Iterable(v) }

func isMutable(v value.Value) bool {
	return is[*value.List](v) || is[*value.Dict](v) || is[*value.Set](v) || is[*py.View](v) && !strings.HasSuffix(v.Type(), "values")
}

func asSequence(v value.Value) value.Value {
	if isMutable(v) && !is[*py.View](v) || is[*value.Tuple](v) {
		return v
	}
	return value.NewList(v)
}

func toBool(v value.Value) bool {
	if s, ok := value.AsString(v); ok {
		return s == "1" || strings.EqualFold(s, "yes") || strings.EqualFold(s, "true")
	}
	if n := py.AsBig(v); n != nil {
		return n.Sign() > 0
	}
	return isMutable(v) && v.Truth()
}

func toNumber(c py.Call, v value.Value) value.Value {
	if f, ok := v.(value.Float); ok {
		return py.Truncate(float64(f))
	}
	if n := toInt(v, 10); n != nil {
		return n
	}
	if f, ok := toFloat(v); ok {
		return value.Float(f)
	}
	return value.Str(c.MustStr(v))
}

func humanToBytes(c py.Call) value.Value {
	text := strings.TrimSpace(c.String(c.Self))
	unit := strings.TrimLeft(text, "0123456789.")
	amount := toNumber(c, value.Str(strings.TrimSuffix(text, unit)))
	if unit = strings.TrimSpace(unit); unit == "" {
		unit = c.StrOr(0, "b")
	}
	unit = strings.ToLower(unit)
	power := strings.IndexAny("bkmgtpezy", unit[:min(1, len(unit))])
	if power < 0 || isString(amount) || len(unit) > 1 && (power == 0 || unit[1:] != "b" && unit[1:] != "ib") {
		return value.Int(0)
	}
	base := value.Int(1024)
	if unit[1:] == "b" && c.Flag(1, false) {
		base = 1000
	}
	factor := py.Arithmetic("**").Apply(c.Runtime, base, value.Int(power))
	return toNumber(c, py.Arithmetic("*").Apply(c.Runtime, amount, factor))
}

func snakeCase(c py.Call) value.Value {
	var out strings.Builder
	letters := []rune(c.Text())
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return value.Str(out.String())
}

func camelCase(c py.Call) value.Value {
	var out strings.Builder
	capital := c.Flag(0, false)
	for word := range strings.SplitSeq(c.Text(), "_") {
		if capital {
			word = py.Capitalize(word)
		}
		out.WriteString(word)
		capital = true
	}
	return value.Str(out.String())
}
