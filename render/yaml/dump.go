package yaml

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

const maxOutputBytes = 64 << 20

// Flow says which collections are written on one line, in brackets.
type Flow int

// The values of PyYAML's default_flow_style: None, True and False.
const (
	// FlowAuto is for collections that hold only scalars.
	FlowAuto Flow = iota
	FlowAlways
	FlowNever
)

// FlowOf reads a default_flow_style argument.
func FlowOf(v value.Value) Flow {
	switch {
	case value.IsNone(v):
		return FlowAuto
	case v.Truth():
		return FlowAlways
	}
	return FlowNever
}

// KeyOrder says which dicts are written with their keys sorted.
type KeyOrder int

// The orders of keys. Keys that cannot be compared always keep their order.
const (
	// SortPlain sorts a dict and leaves an OrderedDict as it is.
	SortPlain KeyOrder = iota
	SortAll
	SortNone
)

// DumpOptions are those of PyYAML's dump.
type DumpOptions struct {
	Flow Flow
	Keys KeyOrder
	// Indent is from 2, the default, to 9.
	Indent int
	// Width is the column after which lines fold: 80 by default, never if negative.
	Width int
	// AllowUnicode writes other characters than ASCII as they are.
	AllowUnicode bool
	// ExplicitStart and ExplicitEnd write "---" and "...".
	ExplicitStart, ExplicitEnd bool
	// Style is the default_style of scalars: 0, or one of ' " and |.
	Style byte

	foreignAsNull bool
}

// Format is the yaml filter of templates.
func Format(v value.Value, flow Flow) (string, error) {
	text, err := Dump(v, DumpOptions{Flow: flow, AllowUnicode: true, foreignAsNull: true})
	return strings.TrimSpace(text), err
}

// Dump writes v as a document that ends in a newline. A list or dict that appears twice
// gets an anchor.
func Dump(v value.Value, o DumpOptions) (string, error) {
	if o.Indent < 2 || o.Indent > 9 {
		o.Indent = 2
	}
	if o.Width < 0 {
		o.Width = maxOutputBytes
	} else if o.Width <= 2*o.Indent {
		o.Width = 80
	}
	d := dumper{DumpOptions: o, page: newPage(o.Width), anchors: map[value.Value]*label{}}
	if err := d.survey(v, 0); err != nil {
		return "", err
	}
	if o.ExplicitStart {
		d.token("---")
	}
	d.node(v, place{indent: -1})
	if d.full() {
		return "", fmt.Errorf("the YAML is larger than %d MiB", maxOutputBytes>>20)
	}
	d.startLine(0)
	if o.ExplicitEnd || d.openEnded {
		d.write("...\n")
	}
	return string(d.buf), nil
}

type dumper struct {
	DumpOptions
	page
	// anchors has every collection seen; those seen twice have a label.
	anchors map[value.Value]*label
	labels  int
	// openEnded is set while the last scalar keeps its trailing empty lines.
	openEnded bool
}

type label struct {
	name    string
	written bool
}

// place is where a node is written.
type place struct {
	// indent is that of the enclosing collection, or -1 at the root.
	indent                       int
	inFlow, inMapping, simpleKey bool
}

// children returns the items of a sequence, or the keys and values of a mapping in turn.
func (d *dumper) children(v value.Value) (children []value.Value, mapping bool) {
	if items, ok := value.AsItems(v); ok {
		return items, false
	}
	dict, _ := v.(*value.Dict)
	set, isSet := v.(*value.Set)
	if isSet {
		dict = &set.Members
	}
	entries := dict.Entries()
	if d.Keys == SortAll || d.Keys == SortPlain && dict != nil && !dict.Ordered {
		if sorted, err := dict.Sorted(); err == nil {
			entries = sorted
		}
	}
	children = make([]value.Value, 0, 2*len(entries))
	for _, entry := range entries {
		if isSet {
			entry.Value = value.None
		}
		children = append(children, entry.Key, entry.Value)
	}
	return children, true
}

func isCollection(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Tuple, *value.Dict, *value.Set:
		return true
	}
	return false
}

// survey names the collections that appear twice, and refuses what YAML cannot hold.
func (d *dumper) survey(v value.Value, depth int) error {
	if !isCollection(v) {
		if _, ok := spell(v); !ok && !d.foreignAsNull {
			return fmt.Errorf("cannot represent an object of type %s in YAML", v.Type())
		}
		return nil
	}
	if tuple, ok := v.(*value.Tuple); ok && len(tuple.Items) == 0 {
		return nil
	}
	if named, seen := d.anchors[v]; seen {
		if named == nil {
			d.labels++
			d.anchors[v] = &label{name: fmt.Sprintf("id%03d", d.labels)}
		}
		return nil
	}
	if depth >= maxDepth {
		return fmt.Errorf("the value is nested more than %d levels deep", maxDepth)
	}
	d.anchors[v] = nil
	children, _ := d.children(v)
	for _, child := range children {
		if err := d.survey(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (d *dumper) node(v value.Value, at place) {
	if d.openEnded = false; d.full() {
		return
	}
	if !isCollection(v) {
		d.scalar(d.scalarOf(v), at)
		return
	}
	if named := d.anchors[v]; named != nil {
		if named.written {
			d.token("*" + named.name)
			return
		}
		named.written = true
		d.token("&" + named.name)
	}
	if _, ok := v.(*value.Set); ok {
		d.token("!!set")
	}
	children, mapping := d.children(v)
	switch {
	case at.inFlow || d.wantsFlow(children):
		d.flow(children, mapping, at)
	case mapping:
		d.blockMapping(children, at)
	default:
		d.blockSequence(children, at)
	}
}

func (d *dumper) wantsFlow(children []value.Value) bool {
	if len(children) == 0 || d.Flow != FlowAuto {
		return len(children) == 0 || d.Flow == FlowAlways
	}
	return d.Style == 0 && !slices.ContainsFunc(children, func(child value.Value) bool {
		_, binary := child.(value.Bytes)
		return binary || isCollection(child)
	})
}

// deeper returns the indent of what a flow collection or a scalar folds.
func (d *dumper) deeper(at place) int { return max(at.indent, 0) + d.Indent }

func (d *dumper) blockIndent(at place) int {
	if at.indent < 0 {
		return 0
	}
	return d.deeper(at)
}

func (d *dumper) flow(children []value.Value, mapping bool, at place) {
	brackets, step := "[]", 1
	if mapping {
		brackets, step = "{}", 2
	}
	inside := place{indent: d.deeper(at), inFlow: true, inMapping: mapping}
	d.token(brackets[:1])
	d.spaced = true
	for i := 0; i < len(children); i += step {
		if i > 0 {
			d.write(",")
		}
		if d.pastWidth() {
			d.startLine(inside.indent)
		}
		if mapping {
			d.key(children[i], inside)
		}
		d.node(children[i+step-1], inside)
	}
	d.write(brackets[1:])
}

func (d *dumper) blockSequence(items []value.Value, at place) {
	inside := place{indent: d.blockIndent(at)}
	if at.inMapping && !d.indenting {
		inside.indent = at.indent // the dashes line up with their key
	}
	for _, item := range items {
		d.startLine(inside.indent)
		d.bullet("-")
		d.node(item, inside)
	}
}

func (d *dumper) blockMapping(children []value.Value, at place) {
	inside := place{indent: d.blockIndent(at), inMapping: true}
	for i := 0; i < len(children); i += 2 {
		d.startLine(inside.indent)
		d.key(children[i], inside)
		d.node(children[i+1], inside)
	}
}

// key writes a key and its colon. One that is long, or has several lines, follows a "?".
func (d *dumper) key(key value.Value, at place) {
	switch {
	case d.isSimpleKey(key):
		at.simpleKey = true
		d.node(key, at)
		d.write(":")
	case at.inFlow:
		d.token("?")
		d.node(key, at)
		if d.pastWidth() {
			d.startLine(at.indent)
		}
		d.token(":")
	default:
		d.bullet("?")
		d.node(key, at)
		d.startLine(at.indent)
		d.bullet(":")
	}
}

func (d *dumper) isSimpleKey(key value.Value) bool {
	if isCollection(key) {
		return !key.Truth()
	}
	s := d.scalarOf(key)
	return len(s.text) <= 128 && !strings.ContainsFunc(s.text, isBreak)
}
