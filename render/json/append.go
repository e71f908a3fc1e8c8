// Package json reads and writes values as Python's json module does, keeping the order of keys.
package json

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

const (
	maxDepth       = 500
	maxOutputBytes = 64 << 20
	flushBytes     = 32 << 10
)

// Options are those of Python's json.dumps.
type Options struct {
	// Indent, if set, puts each item on its own line, this many spaces deeper than its parent.
	Indent   *int
	SortKeys bool
	// ASCII escapes every other character.
	ASCII bool
	// ItemSeparator defaults to ", ", or "," with an Indent. KeySeparator defaults to ": ".
	ItemSeparator, KeySeparator string
	// Default, if set, gives a stand-in for a value that JSON cannot hold.
	Default func(value.Value) value.Value
}

// Append appends v as JSON to buf.
func Append(buf []byte, v value.Value, o Options) ([]byte, error) {
	w := newWriter(buf, o)
	err := w.value(v)
	return w.buf, err
}

// Write sends v to out as JSON, a little at a time, so its size has no limit.
func Write(out io.Writer, v value.Value, o Options) error {
	w := newWriter(make([]byte, 0, 2*flushBytes), o)
	w.out = out
	if err := w.value(v); err != nil {
		return err
	}
	return w.flush()
}

// HTMLSafe escapes the characters of a JSON text that HTML gives a meaning, as the tojson filter does.
func HTMLSafe(text string) string { return htmlEscaper().Replace(text) }

var htmlEscaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)
})

type writer struct {
	Options
	buf   []byte
	depth int
	// out, if set, takes buf whenever it fills.
	out io.Writer
}

func newWriter(buf []byte, o Options) writer {
	if o.Indent != nil {
		o.ItemSeparator = cmp.Or(o.ItemSeparator, ",")
	}
	o.ItemSeparator, o.KeySeparator = cmp.Or(o.ItemSeparator, ", "), cmp.Or(o.KeySeparator, ": ")
	return writer{Options: o, buf: buf}
}

func (w *writer) flush() error {
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}

func (w *writer) makeRoom() error {
	switch {
	case w.out != nil && len(w.buf) > flushBytes:
		return w.flush()
	case len(w.buf) > maxOutputBytes:
		return fmt.Errorf("the JSON is larger than %d MiB", maxOutputBytes>>20)
	}
	return nil
}

func (w *writer) text(s string) { w.buf = append(w.buf, s...) }

func (w *writer) value(v value.Value) error {
	if text, ok := value.AsString(v); ok {
		w.quote(text)
		return nil
	}
	if text, ok := literal(v); ok {
		w.text(text)
		return nil
	}
	if items, ok := value.AsItems(v); ok {
		return w.container("[", len(items), func(i int) error { return w.value(items[i]) }, "]")
	}
	switch v := v.(type) {
	case *value.Dict:
		return w.dict(v)
	case value.Bytes:
		if utf8.ValidString(string(v)) {
			w.quote(string(v))
			return nil
		}
	}
	if w.Default != nil {
		return w.value(w.Default(v))
	}
	return fmt.Errorf("an object of type %s is not JSON serializable", v.Type())
}

// literal spells null, booleans and numbers.
func literal(v value.Value) (string, bool) {
	switch v := v.(type) {
	case nil, value.NoneType:
		return "null", true
	case value.Bool:
		return strconv.FormatBool(bool(v)), true
	case value.Int, value.BigInt:
		return value.String(v), true
	case value.Float:
		if math.IsNaN(float64(v)) {
			return "NaN", true
		}
		return strings.Replace(value.Repr(v), "inf", "Infinity", 1), true
	}
	return "", false
}

func (w *writer) dict(d *value.Dict) (err error) {
	entries := d.Entries()
	if w.SortKeys {
		if entries, err = d.Sorted(); err != nil {
			return err
		}
	}
	return w.container("{", len(entries), func(i int) error {
		key, ok := value.AsString(entries[i].Key)
		if !ok {
			if key, ok = literal(entries[i].Key); !ok {
				return fmt.Errorf("keys must be str, int, float, bool or None, not %s", entries[i].Key.Type())
			}
		}
		w.quote(key)
		w.text(w.KeySeparator)
		return w.value(entries[i].Value)
	}, "}")
}

func (w *writer) container(start string, count int, item func(int) error, end string) error {
	if w.depth++; w.depth > maxDepth {
		return fmt.Errorf("the value holds itself, or is nested more than %d deep", maxDepth)
	}
	w.text(start)
	for i := range count {
		if i > 0 {
			w.text(w.ItemSeparator)
		}
		w.newline()
		if err := w.makeRoom(); err != nil {
			return err
		}
		if err := item(i); err != nil {
			return err
		}
	}
	if w.depth--; count > 0 {
		w.newline()
	}
	w.text(end)
	return nil
}

func (w *writer) newline() {
	if w.Indent == nil {
		return
	}
	w.buf = append(w.buf, '\n')
	w.text(strings.Repeat(" ", max(0, min(min(*w.Indent, maxOutputBytes)*w.depth, maxOutputBytes))))
}

func (w *writer) quote(text string) {
	w.buf = append(w.buf, '"')
	plain := 0
	for plain < len(text) && text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' && text[plain] != '\\' {
		plain++
	}
	w.text(text[:plain])
	for _, r := range text[plain:] {
		switch {
		case r == '"' || r == '\\':
			w.buf = append(w.buf, '\\', byte(r))
		case r >= ' ' && (r <= '~' || !w.ASCII):
			w.buf = utf8.AppendRune(w.buf, r)
		case r >= '\b' && r <= '\r' && r != '\v':
			w.buf = append(w.buf, '\\', "btn_fr"[r-'\b'])
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				w.buf = fmt.Appendf(w.buf, `\u%04x`, unit)
			}
		}
	}
	w.buf = append(w.buf, '"')
}
