package builtins

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

func addText(t py.Table) {
	transform := func(name string, change func(string) string) {
		t.Add(name, "", func(c py.Call) value.Value { return c.Like(change(c.String(c.Self))) })
	}
	transform("string", func(s string) string { return s })
	transform("lower", strings.ToLower)
	transform("upper", py.Upper)
	transform("capitalize", py.Capitalize)
	t.Add("title", "", func(c py.Call) value.Value {
		return value.Str(py.TitleWords(c.String(c.Self), func(r rune) bool { return !py.IsSpace(r) && !strings.ContainsRune("-({[<", r) }))
	})
	t.Add("trim", "chars?", func(c py.Call) value.Value { return method(c, c.Like(c.String(c.Self)), "strip", c.Args...) })
	t.Add("center", "width?", func(c py.Call) value.Value { return c.Like(py.Center(c.String(c.Self), c.Int(0, 80), " ")) })
	t.Add("replace", "old new count?", func(c py.Call) value.Value {
		return value.Str(py.Replace(c.String(c.Self), c.String(c.Args[0]), c.String(c.Args[1]), c.Int(2, -1)))
	})
	t.Add("format", "* **", func(c py.Call) value.Value {
		format := c.Like(c.String(c.Self))
		if c.Keywords == nil {
			return c.Percent(format, value.NewTuple(slices.Clone(c.Args)...))
		}
		if len(c.Args) > 0 {
			panic(c.Errorf("cannot take positional and keyword arguments together"))
		}
		return c.Percent(format, c.Keywords)
	})
	t.Add("wordcount", "", func(c py.Call) value.Value {
		count := 0
		for range strings.FieldsFuncSeq(c.String(c.Self), func(r rune) bool { return !py.IsWord(r) }) {
			count++
		}
		return value.Int(count)
	})
	t.Add("indent", "width? first? blank?", indent)
	t.Add("truncate", "length? killwords? end? leeway?", truncate)
	t.Add("wordwrap", "width? break_long_words? wrapstring? break_on_hyphens?", wordWrap)
}

func indent(c py.Call) value.Value {
	margin, given := value.AsString(c.Arg(0))
	if !given {
		margin = py.Repeat(" ", c.Int(0, 4))
	}
	var out strings.Builder
	first, blank := c.Flag(1, false), c.Flag(2, false)
	for i, line := range py.Lines(c.Text()+"\n", false) {
		if i > 0 {
			out.WriteByte('\n')
		}
		if i == 0 && first || i > 0 && (blank || line != "") {
			out.WriteString(margin)
		}
		out.WriteString(line)
		py.CheckText(out.Len())
	}
	return c.Like(out.String())
}

func truncate(c py.Call) value.Value {
	length, end, leeway := c.Int(0, 255), c.StrOr(2, "..."), c.Int(3, 5)
	room := length - utf8.RuneCountInString(end)
	if length < 0 || room < 0 || leeway < 0 {
		panic(c.Errorf("the length must leave room for the end, and the leeway cannot be negative"))
	}
	if py.Len(c.Self)-leeway <= length {
		return c.Self
	}
	kept := string([]rune(c.Text())[:room])
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !c.Flag(1, false) {
		kept = kept[:space]
	}
	return c.Like(kept + end)
}
