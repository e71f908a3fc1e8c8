package builtins

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

type linkPatterns struct{ word, web, mail *regexp.Regexp }

var links = sync.OnceValue(func() linkPatterns {
	const (
		named   = `(https?://|www\.)([\w%-]+\.)*([a-z]{2,63}|xn--[\w%]+)`
		bare    = `([\w%-]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`
		numeric = `https?://(\d{1,3}(\.\d{1,3}){3}|\[[\da-f:]+\])`
	)
	return linkPatterns{
		word: regexp.MustCompile(`^((?:\(|&lt;)*)(.*?)((?:[).,]|&gt;)*)$`),
		web:  regexp.MustCompile(`(?i)^(` + named + `|` + bare + `|` + numeric + `)(:\d{1,5})?([/?#].*)?$`),
		mail: regexp.MustCompile(`^(mailto:)?([^:@]+@\w[\w.-]*\.\w+)$`),
	}
})

func urlize(c py.Call) value.Value {
	relations := append(strings.Fields(c.StrOr(3, "")), "noopener")
	if c.Flag(1, false) {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	attributes := ` rel="` + c.Escape(value.Str(strings.Join(slices.Compact(relations), " "))) + `"`
	if c.Flag(2, false) {
		attributes += ` target="` + c.Escape(c.Args[2]) + `"`
	}
	var out strings.Builder
	for rest := string(c.Escape(c.Self)); rest != ""; {
		start := strings.TrimLeftFunc(rest, py.IsSpace)
		after := strings.TrimLeftFunc(start, func(r rune) bool { return !py.IsSpace(r) })
		parts := links().word.FindStringSubmatch(strings.TrimSuffix(start, after))
		for strings.Count(parts[2], "(") > strings.Count(parts[2], ")") && strings.HasPrefix(parts[3], ")") {
			c.Spend(len(parts[2]))
			parts[2], parts[3] = parts[2]+")", parts[3][1:]
		}
		out.WriteString(strings.TrimSuffix(rest, start) + parts[1] + link(c, parts[2], string(attributes)) + parts[3])
		c.Spend(py.ItemCost * (len(rest) - len(after)))
		py.CheckText(out.Len())
		rest = after
	}
	return value.Str(out.String())
}

func link(c py.Call, word, attributes string) string {
	href := word
	if links().web.MatchString(word) {
		if !strings.HasPrefix(word, "http://") && !strings.HasPrefix(word, "https://") {
			href = "https://" + word
		}
		if runes, limit := []rune(word), c.Int(0, len(word)); limit >= 0 && len(runes) > limit {
			word = string(runes[:limit]) + "..."
		}
	} else if mail := links().mail.FindStringSubmatch(word); mail != nil {
		href, word, attributes = "mailto:"+mail[2], mail[2], ""
	} else if !c.Has(4) || !slices.ContainsFunc(c.Items(c.Args[4]), func(scheme value.Value) bool {
		rest, found := strings.CutPrefix(word, c.MustStr(scheme))
		return found && rest != ""
	}) {
		return word
	}
	return `<a href="` + href + `"` + attributes + ">" + word + "</a>"
}
