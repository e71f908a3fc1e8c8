package py

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

func strMethods() Table {
	t := make(Table, 64)
	addCaseMethods(t)
	t.Add("format", "* **", strFormat)
	t.Add("format_map", "mapping", func(c Call) value.Value {
		c.Args, c.Keywords = nil, c.MustDict(c.Args[0])
		return strFormat(c)
	})
	t.Add("strip lstrip rstrip", "chars?", strStrip)
	t.Add("split", "sep? maxsplit?", func(c Call) value.Value { return value.Strs(split(c, c.Text(), c.StrOr(0, ""))) })
	t.Add("rsplit", "sep? maxsplit?", strRsplit)
	t.Add("splitlines", "keepends?", func(c Call) value.Value { return value.Strs(Lines(c.Text(), c.Flag(0, false))) })
	t.Add("partition rpartition", "sep", strPartition)
	t.Add("join", "iterable", strJoin)
	t.Add("replace", "old new count?", func(c Call) value.Value {
		return value.Str(Replace(c.Text(), c.Str(0), c.Str(1), c.Int(2, -1)))
	})
	t.Add("removeprefix", "prefix", func(c Call) value.Value { return value.Str(strings.TrimPrefix(c.Text(), c.Str(0))) })
	t.Add("removesuffix", "suffix", func(c Call) value.Value { return value.Str(strings.TrimSuffix(c.Text(), c.Str(0))) })
	t.Add("startswith", "prefix start? end?", hasAffix(strings.HasPrefix))
	t.Add("endswith", "suffix start? end?", hasAffix(strings.HasSuffix))
	t.Add("find index", "sub start? end?", finder(strings.Index))
	t.Add("rfind rindex", "sub start? end?", finder(strings.LastIndex))
	t.Add("count", "sub start? end?", func(c Call) value.Value {
		if s, _, ok := window(c); ok {
			return value.Int(strings.Count(s, c.Str(0)))
		}
		return value.Int(0)
	})
	t.Add("ljust", "width fillchar?", func(c Call) value.Value { return value.Str(Pad(c.Text(), c.Int(0, 0), fillChar(c), '<')) })
	t.Add("rjust", "width fillchar?", func(c Call) value.Value { return value.Str(Pad(c.Text(), c.Int(0, 0), fillChar(c), '>')) })
	t.Add("center", "width fillchar?", func(c Call) value.Value { return value.Str(Center(c.Text(), c.Int(0, 0), fillChar(c))) })
	t.Add("zfill", "width", func(c Call) value.Value {
		in := scanner{c.Text()}
		sign := strings.TrimLeft(string(in.take("+-")), "\x00")
		return value.Str(sign + Pad(in.rest, c.Int(0, 0)-len(sign), "0", '>'))
	})
	t.Add("expandtabs", "tabsize?", strExpandTabs)
	t.Add("maketrans", "x y? z?", strMakeTrans)
	t.Add("translate", "table", strTranslate)
	t.Add("encode", "encoding? errors?", strEncode)
	return t
}

// IsSpace is Python's idea of white space.
func IsSpace(c rune) bool { return unicode.IsSpace(c) || c >= 0x1c && c <= 0x1f }

func strStrip(c Call) value.Value {
	s, unwanted := c.Text(), IsSpace
	if c.Has(0) {
		chars := c.Str(0)
		unwanted = func(r rune) bool { c.Spend(len(chars)); return strings.ContainsRune(chars, r) }
	}
	if c.Builtin.Name != "rstrip" {
		s = strings.TrimLeftFunc(s, unwanted)
	}
	if c.Builtin.Name != "lstrip" {
		s = strings.TrimRightFunc(s, unwanted)
	}
	return value.Str(s)
}

func split(c Call, s, separator string) []string {
	limit := c.Int(1, -1)
	if limit < 0 || limit > MaxItems {
		limit = MaxItems // one part too many, which is then refused
	}
	if separator != "" {
		return strings.SplitN(s, separator, min(limit, strings.Count(s, separator))+1)
	}
	if c.Has(0) {
		panic(c.Errorf("empty separator"))
	}
	var parts []string
	for s = strings.TrimLeftFunc(s, IsSpace); s != ""; s = strings.TrimLeftFunc(s, IsSpace) {
		end := strings.IndexFunc(s, IsSpace)
		if end < 0 || len(parts) == limit {
			end = len(s)
		}
		parts, s = append(parts, s[:end]), s[end:]
	}
	return parts
}

func strRsplit(c Call) value.Value {
	parts := split(c, Backwards(c.Text()), Backwards(c.StrOr(0, "")))
	slices.Reverse(parts)
	for i, part := range parts {
		parts[i] = Backwards(part)
	}
	return value.Strs(parts)
}

// Backwards reverses the characters of s.
func Backwards(s string) string {
	out := make([]byte, 0, len(s))
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		out, s = append(out, s[len(s)-size:]...), s[:len(s)-size]
	}
	return string(out)
}

func strPartition(c Call) value.Value {
	s, separator := c.Text(), c.Str(0)
	if separator == "" {
		panic(c.Errorf("empty separator"))
	}
	at, parts := strings.Index(s, separator), []string{s, "", ""}
	if c.Builtin.Name == "rpartition" {
		at, parts = strings.LastIndex(s, separator), []string{"", "", s}
	}
	if at >= 0 {
		parts = []string{s[:at], separator, s[at+len(separator):]}
	}
	return value.NewTuple(value.Strs(parts).Items...)
}

func strJoin(c Call) value.Value {
	items := c.Items(c.Args[0])
	parts := make([]string, len(items))
	for i, item := range items {
		if _, safe := c.Self.(value.Markup); safe {
			item = c.Escape(item)
		}
		parts[i] = c.MustStr(item)
	}
	return value.Str(Join(parts, c.Text()))
}

// window returns the part of the subject between the arguments start and end, and where it starts.
func window(c Call) (part string, start int, ok bool) {
	s := c.Text()
	if len(c.Args) == 1 {
		return s, 0, true
	}
	length := utf8.RuneCountInString(s)
	start, end := clamp(c.Int(1, 0), length), clamp(c.Int(2, length), length)
	return sliceText(s, start, end-start, 1), start, start <= end && c.Int(1, 0) <= length
}

func hasAffix(has func(s, affix string) bool) func(Call) value.Value {
	return func(c Call) value.Value {
		s, _, ok := window(c)
		affixes := c.Args[:1]
		if tuple, isTuple := c.Args[0].(*value.Tuple); isTuple {
			affixes = c.Items(tuple)
		}
		return value.Bool(ok && slices.ContainsFunc(affixes, func(affix value.Value) bool { return has(s, c.MustStr(affix)) }))
	}
}

func finder(index func(s, sub string) int) func(Call) value.Value {
	return func(c Call) value.Value {
		s, start, ok := window(c)
		if at := index(s, c.Str(0)); ok && at >= 0 {
			return value.Int(start + utf8.RuneCountInString(s[:at]))
		}
		if strings.HasSuffix(c.Builtin.Name, "index") {
			panic(c.Errorf("substring not found"))
		}
		return value.Int(-1)
	}
}

func fillChar(c Call) string {
	fill := c.StrOr(1, " ")
	if utf8.RuneCountInString(fill) != 1 {
		panic(c.Errorf("the fill character must be exactly one character long"))
	}
	return fill
}

// Center is Python's str.center, which puts the odd character first when the width is odd.
func Center(s string, width int, fill string) string {
	if missing := width - utf8.RuneCountInString(s); missing > 0 && missing&width&1 == 1 {
		s = fill + s
	}
	return Pad(s, width, fill, '^')
}

func strExpandTabs(c Call) value.Value {
	var out strings.Builder
	size, column := c.Int(0, 8), 0
	for _, r := range c.Text() {
		if r != '\t' {
			if column++; r == '\n' || r == '\r' {
				column = 0
			}
			out.WriteRune(r)
		} else if size > 0 {
			out.WriteString(Repeat(" ", size-column%size))
			column = 0
			CheckText(out.Len())
		}
	}
	return value.Str(out.String())
}

func strMakeTrans(c Call) value.Value {
	table := &value.Dict{}
	if !c.Has(1) {
		for key, replacement := range c.MustDict(c.Args[0]).All() {
			table.SetKey(value.Int([]rune(character(key))[0]), replacement)
		}
		return table
	}
	from, to := []rune(c.Str(0)), []rune(c.Str(1))
	if len(from) != len(to) {
		panic(c.Errorf("the first two arguments must have equal length"))
	}
	for i, r := range from {
		c.Spend(ItemCost)
		table.SetKey(value.Int(r), value.Int(to[i]))
	}
	for _, r := range c.StrOr(2, "") {
		c.Spend(ItemCost)
		table.SetKey(value.Int(r), value.None)
	}
	return table
}

func strTranslate(c Call) value.Value {
	var out strings.Builder
	table := c.MustDict(c.Args[0])
	for _, r := range c.Text() {
		switch replacement := table.GetKey(value.Int(r)).(type) {
		case nil:
			out.WriteRune(r)
		case value.NoneType:
		case value.Int:
			out.WriteString(character(replacement))
		default:
			out.WriteString(c.MustStr(replacement))
		}
		c.Spend(ItemCost)
		CheckText(out.Len())
	}
	return value.Str(out.String())
}
