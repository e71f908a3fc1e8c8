package builtins

import (
	"html"
	"net/url"
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

func addMarkup(t py.Table) {
	t.Add("escape e", "", func(c py.Call) value.Value { return c.Escape(c.Self) })
	t.Add("forceescape", "", func(c py.Call) value.Value { return c.Escape(value.Str(c.String(c.Self))) })
	t.Add("safe", "", func(c py.Call) value.Value { return value.Markup(c.String(c.Self)) })
	t.Add("striptags", "", func(c py.Call) value.Value {
		text := dropBetween(dropBetween(c.String(c.Self), "<!--", "-->"), "<", ">")
		return value.Str(html.UnescapeString(strings.Join(strings.Fields(text), " ")))
	})
	t.Add("urlencode", "", urlEncode)
	t.Add("urlize", "trim_url_limit? nofollow? target? rel? extra_schemes?", urlize)
	t.Add("xmlattr", "autospace?", xmlAttributes)
}

func dropBetween(s, opening, closing string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(s, opening)
		_, after, closed := strings.Cut(rest, closing)
		if !closed {
			return out.String() + s
		}
		out.WriteString(before)
		s = after
	}
}

func urlEncode(c py.Call) value.Value {
	quote := func(v value.Value) string { return url.QueryEscape(rawText(c, v)) }
	if isString(c.Self) || !py.Iterable(c.Self) {
		return value.Str(strings.NewReplacer("+", "%20", "%2F", "/").Replace(quote(c.Self)))
	}
	pairs := c.Self
	if d, ok := pairs.(*value.Dict); ok {
		pairs = value.NewList(py.Pairs(d)...)
	}
	return value.Str(py.Join(mapItems(c.Items(c.Finite(pairs)), func(item value.Value) string {
		pair := c.Unpack(item, 2)
		return quote(pair[0]) + "=" + quote(pair[1])
	}), "&"))
}

// rawText is str(v), except that bytes stand for themselves.
func rawText(c py.Call, v value.Value) string {
	if s, ok := value.AsChars(v); ok {
		return s
	}
	return c.String(v)
}

func xmlAttributes(c py.Call) value.Value {
	var parts []string
	for key, v := range c.MustDict(c.Finite(c.Self)).All() {
		if value.IsNone(v) || py.IsUndefined(v) {
			continue
		}
		if strings.ContainsAny(c.MustStr(key), " \t\n\r\f\v/>=") {
			panic(c.Errorf("invalid character in attribute name %s", c.Repr(key)))
		}
		parts = append(parts, string(c.Escape(key)+`="`+c.Escape(v)+`"`))
	}
	if len(parts) > 0 && c.Flag(0, true) {
		parts[0] = " " + parts[0]
	}
	return value.Str(py.Join(parts, " "))
}
