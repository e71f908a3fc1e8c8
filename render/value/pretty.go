package value

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const prettyWidth = 80

// Pretty is Python's pprint.pformat: keys are sorted, and what does not fit on a
// line gets a line for each item. V must not contain itself.
func Pretty(v Value) string {
	var p prettyPrinter
	p.value(sortedCopy(v), 0, 0)
	return p.String()
}

func sortedCopy(v Value) Value {
	switch v := v.(type) {
	case *List:
		return NewList(sortedCopies(v.Items)...)
	case *Tuple:
		return NewTuple(sortedCopies(v.Items)...)
	case *Dict:
		entries, err := v.Sorted()
		if err != nil || v.Ordered {
			entries = v.Entries()
		}
		d := &Dict{Ordered: v.Ordered}
		for _, entry := range entries {
			d.SetKey(entry.Key, sortedCopy(entry.Value))
		}
		return d
	}
	return v
}

func sortedCopies(items []Value) []Value {
	copies := make([]Value, len(items))
	for i, item := range items {
		copies[i] = sortedCopy(item)
	}
	return copies
}

type prettyPrinter struct{ strings.Builder }

// value writes v from a column, leaving room for the brackets that follow it.
func (p *prettyPrinter) value(v Value, column, following int) {
	if fits(v, prettyWidth-column-following) {
		p.WriteString(Repr(v))
		return
	}
	switch v := v.(type) {
	case *List:
		p.items("[", v.Items, "]", column, following)
	case *Tuple:
		closing := ")"
		if len(v.Items) == 1 {
			closing = ",)"
		}
		p.items("(", v.Items, closing, column, following)
	case *Dict:
		p.dict(v, column, following)
	case Str:
		p.text(string(v), column, following)
	default:
		p.WriteString(Repr(v))
	}
}

// fits prints no more of v than could fit, so that each level of a large value is cheap.
func fits(v Value, room int) bool {
	p := printer{limit: utf8.UTFMax * prettyWidth}
	p.value(v)
	return utf8.RuneCount(p.buf) <= room
}

// rows writes count rows in brackets, one below the other.
func (p *prettyPrinter) rows(opening, closing string, count, column, following int, row func(i, column, following int)) {
	p.WriteString(opening)
	column += len(opening)
	for i := range count {
		if i < count-1 {
			row(i, column, 1)
			p.WriteString(",\n" + strings.Repeat(" ", column))
		} else {
			row(i, column, following+len(closing))
		}
	}
	p.WriteString(closing)
}

func (p *prettyPrinter) items(opening string, items []Value, closing string, column, following int) {
	p.rows(opening, closing, len(items), column, following, func(i, column, following int) { p.value(items[i], column, following) })
}

func (p *prettyPrinter) dict(d *Dict, column, following int) {
	if d.Ordered {
		p.rows("OrderedDict([", "])", d.Len(), column, following, func(i, column, following int) {
			p.value(NewTuple(d.entries[i].Key, d.entries[i].Value), column, following)
		})
		return
	}
	p.rows("{", "}", d.Len(), column, following, func(i, column, following int) {
		key := Repr(d.entries[i].Key) + ": "
		p.WriteString(key)
		// The bound keeps a huge key from being repeated as indentation.
		p.value(d.entries[i].Value, min(column+utf8.RuneCountInString(key), 4*prettyWidth), following)
	})
}

// text writes a long string as adjacent literals, broken at line ends and after white space.
func (p *prettyPrinter) text(s string, column, following int) {
	outermost := p.Len() == 0
	if outermost {
		column, following = 1, 1
	}
	var literals []string
	start, end := 0, 0
	for end < len(s) {
		next, room := end+wordLength(s[end:]), prettyWidth-column
		if next == len(s) {
			room -= following
		}
		if end > start && (s[end-1] == '\n' || !fits(Str(s[start:next]), room)) {
			literals, start = append(literals, Repr(Str(s[start:end]))), end
		}
		end = next
	}
	joined := strings.Join(append(literals, Repr(Str(s[start:]))), "\n"+strings.Repeat(" ", column))
	if outermost && len(literals) > 0 {
		joined = "(" + joined + ")"
	}
	p.WriteString(joined)
}

// wordLength measures the first word of s and the white space after it, up to the end of the line.
func wordLength(s string) int {
	rest := strings.TrimLeftFunc(s, func(r rune) bool { return !unicode.IsSpace(r) })
	rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
	return len(s) - len(strings.TrimPrefix(rest, "\n"))
}
