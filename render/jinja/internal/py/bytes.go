package py

import (
	"encoding/hex"
	"html"
	"slices"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

// mapStrings replaces a string, or each string in a list or tuple.
func mapStrings(v value.Value, change func(value.Value) value.Value) value.Value {
	items, ok := value.AsItems(v)
	if !ok {
		return change(v)
	}
	changed := make([]value.Value, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	if v.Type() == "tuple" {
		return value.NewTuple(changed...)
	}
	return value.NewList(changed...)
}

// wrapMethods returns the methods of str, each run through around.
func wrapMethods(str Table, around func(c Call, run func(Call) value.Value) value.Value) Table {
	t := make(Table, len(str)+2)
	for name, method := range str {
		wrapped := *method
		wrapped.Run = func(c Call) value.Value { return around(c, method.Run) }
		t[name] = &wrapped
	}
	return t
}

// markupMethods are those of str, with results that stay Markup.
func markupMethods(str Table) Table {
	t := wrapMethods(str, func(c Call, run func(Call) value.Value) value.Value {
		if c.Builtin.Name == "replace" {
			c.Args = slices.Clone(c.Args)
			c.Args[1] = c.Escape(c.Args[1])
		}
		return mapStrings(run(c), func(v value.Value) value.Value {
			if s, ok := v.(value.Str); ok {
				return value.Markup(s)
			}
			return v
		})
	})
	t.Add("unescape", "", func(c Call) value.Value { return value.Str(html.UnescapeString(c.Text())) })
	return t
}

// bytesMethods are those of str, run on text that has one character for each byte.
func bytesMethods(str Table) Table {
	t := wrapMethods(str, func(c Call, run func(Call) value.Value) value.Value {
		widen := func(v value.Value) value.Value {
			if b, ok := v.(value.Bytes); ok {
				return value.Str(decodeBytes(string(b), privateBytes))
			}
			if _, ok := value.AsString(v); ok {
				panic(c.Mismatch("bytes", v))
			}
			return v
		}
		c.Self, c.Args = widen(c.Self), slices.Clone(c.Args)
		for i, arg := range c.Args {
			c.Args[i] = mapStrings(arg, widen)
		}
		return mapStrings(run(c), narrow)
	})
	for _, name := range []string{"encode", "format", "format_map", "maketrans", "translate"} {
		delete(t, name)
	}
	t.Add("decode", "encoding? errors?", bytesDecode)
	t.Add("hex", "", func(c Call) value.Value { return value.Str(hex.EncodeToString([]byte(c.Self.(value.Bytes)))) })
	return t
}

// privateBytes moves bytes above ASCII to where no character is a letter or a space.
const privateBytes = 0xe000

func decodeBytes(raw string, shift rune) string {
	out := make([]byte, 0, len(raw))
	for _, b := range []byte(raw) {
		r := rune(b)
		if r >= utf8.RuneSelf {
			r += shift
		}
		out = utf8.AppendRune(out, r)
	}
	return string(out)
}

func narrow(v value.Value) value.Value {
	s, ok := v.(value.Str)
	if !ok {
		return v
	}
	out := make([]byte, 0, len(s))
	for _, r := range s {
		out = append(out, byte(r))
	}
	return value.Bytes(out)
}
