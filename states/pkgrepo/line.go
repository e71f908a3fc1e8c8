package pkgrepo

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/kit"
)

// sourceLine is one line of sources.list(5).
type sourceLine struct {
	disabled bool
	// kind is deb or deb-src.
	kind string
	// options are NAME=VALUE words.
	options    []string
	uri, suite string
	components []string
	comment    string
}

func parseLine(text string) (line sourceLine, ok bool) {
	text, line.disabled = strings.CutPrefix(strings.TrimSpace(text), "#")
	text, line.comment, _ = strings.Cut(text, "#")
	text = strings.TrimSpace(text)
	if words := strings.Fields(text); len(words) > 0 {
		line.kind, text = words[0], strings.TrimSpace(text[len(words[0]):])
	}
	if inside, bracketed := strings.CutPrefix(text, "["); bracketed {
		inside, text, _ = strings.Cut(inside, "]")
		line.options = strings.Fields(inside)
	}
	words := strings.Fields(text)
	if line.kind != "deb" && line.kind != "deb-src" || len(words) < 2 {
		return sourceLine{}, false
	}
	line.uri, line.suite, line.components = words[0], words[1], words[2:]
	return line, true
}

// String is the line as Salt writes it, with a space at the end if it has no components.
func (l sourceLine) String() string {
	var words []string
	if l.disabled {
		words = append(words, "#")
	}
	words = append(words, l.kind)
	if len(l.options) > 0 {
		words = append(words, "["+strings.Join(l.options, " ")+"]")
	}
	words = append(words, l.uri, l.suite, strings.Join(l.components, " "))
	if l.comment != "" {
		words = append(words, "#"+l.comment)
	}
	return strings.Join(words, " ")
}

func (l sourceLine) optionAt(name string) int {
	return slices.IndexFunc(l.options, func(option string) bool { return strings.HasPrefix(option, name+"=") })
}

func (l sourceLine) option(name string) string {
	if at := l.optionAt(name); at >= 0 {
		return l.options[at][len(name)+1:]
	}
	return ""
}

func (l *sourceLine) setOption(name, text string) {
	if at := l.optionAt(name); at >= 0 {
		l.options[at] = name + "=" + text
	} else {
		l.options = append(l.options, name+"="+text)
	}
}

func (l sourceLine) architectures() []string { return kit.Words(l.option("arch")) }

func sameWords(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// overlaps reports whether two lines offer some of the same packages.
func (l sourceLine) overlaps(other sourceLine) bool {
	shared := len(l.components)+len(other.components) == 0 ||
		slices.ContainsFunc(l.components, func(c string) bool { return slices.Contains(other.components, c) })
	return shared && l.kind == other.kind && l.suite == other.suite && strings.TrimRight(l.uri, "/") == strings.TrimRight(other.uri, "/")
}

// satisfies reports whether l says all that wanted does. A comment counts only if one is wanted.
func (l sourceLine) satisfies(wanted sourceLine) bool {
	return l.overlaps(wanted) && l.disabled == wanted.disabled && sameWords(l.components, wanted.components) &&
		sameWords(l.options, wanted.options) && (wanted.comment == "" || strings.TrimSpace(l.comment) == strings.TrimSpace(wanted.comment))
}

func (l sourceLine) changesFrom(old sourceLine) *value.Dict {
	changes := value.NewDict(1)
	noteChange(changes, "comps", value.Strs(old.components), value.Strs(l.components))
	noteChange(changes, "disabled", value.Bool(old.disabled), value.Bool(l.disabled))
	noteChange(changes, "line", value.Str(strings.TrimSpace(old.String())), value.Str(strings.TrimSpace(l.String())))
	noteChange(changes, "architectures", value.Strs(old.architectures()), value.Strs(l.architectures()))
	noteChange(changes, "signedby", value.Str(old.option("signed-by")), value.Str(l.option("signed-by")))
	return changes
}
