package builtins

import (
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

// toXML writes a mapping as elements: a scalar is text, a list repeats its
// element, and a mapping's scalars are attributes.
func toXML(c py.Call) value.Value {
	entries := c.MustDict(c.Finite(c.Self)).Entries()
	if len(entries) == 0 {
		panic(c.Errorf("the mapping is empty"))
	}
	w := xmlWriter{Call: c, escaper: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")}
	w.write("<?xml version=\"1.0\" ?>\n")
	root := entries[len(entries)-1]
	w.element("", c.MustStr(root.Key), root.Value)
	return value.Markup(w.out.String())
}

type xmlWriter struct {
	py.Call
	escaper *strings.Replacer
	out     strings.Builder
}

func (w *xmlWriter) write(s string) {
	w.out.WriteString(s)
	py.CheckText(w.out.Len())
}

func (w *xmlWriter) element(indent, tag string, v value.Value) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items {
			w.element(indent, tag, item)
		}
	case *value.Dict:
		w.parent(indent, tag, v)
	default:
		if text := w.String(v); text != "" {
			w.write(indent + "<" + tag + ">" + w.escaper.Replace(text) + "</" + tag + ">\n")
		} else {
			w.write(indent + "<" + tag + "/>\n")
		}
	}
}

func (w *xmlWriter) parent(indent, tag string, d *value.Dict) {
	var children []value.Entry
	w.write(indent + "<" + tag)
	for _, entry := range d.Entries() {
		if is[*value.Dict](entry.Value) || is[*value.List](entry.Value) {
			children = append(children, entry)
		} else {
			w.write(" " + w.MustStr(entry.Key) + `="` + w.escaper.Replace(w.String(entry.Value)) + `"`)
		}
	}
	if children == nil {
		w.write("/>\n")
		return
	}
	w.write(">\n")
	for _, child := range children {
		w.element(indent+" ", w.MustStr(child.Key), child.Value)
	}
	w.write(indent + "</" + tag + ">\n")
}
