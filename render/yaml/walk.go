package yaml

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/brine/brine/render/value"
)

// walker turns a syntax tree into values. It never changes the tree.
type walker struct {
	settings
	// firstLine is the number of lines that come before the tree's text.
	firstLine int
	// shifts says how many lines below the nodes that it shares a key's value was written.
	shifts   map[*yaml.Node]int
	keyLines map[*value.Dict][]int
	anchors  map[string]*anchor
	// words boxes each repeated short scalar once.
	words [64]word

	// item is the latest node that a sequence began.
	item *yaml.Node

	depth, deepest int
	// size counts values as if aliases were written out; aliased is the part that they add.
	size, aliased int
	mergedAtRoot  bool
}

type anchor struct {
	value        value.Value // nil until its node is complete
	size, height int
}

type word struct {
	text  string
	value value.Value
}

func (w *walker) fail(node *yaml.Node, format string, details ...any) error {
	return &Error{w.firstLine + node.Line, fmt.Sprintf(format, details...)}
}

func (w *walker) document(root *yaml.Node) (Document, error) {
	if w.KeyLines {
		w.keyLines = map[*value.Dict][]int{}
	}
	v, err := w.value(root)
	return Document{v, w.keyLines}, err
}

func (w *walker) value(node *yaml.Node) (value.Value, error) {
	if node.Anchor == "" {
		return w.build(node)
	}
	if w.anchors[node.Anchor] != nil {
		return nil, w.fail(node, "found duplicate anchor '%s'", node.Anchor)
	}
	if w.anchors == nil {
		w.anchors = map[string]*anchor{}
	}
	a := &anchor{}
	w.anchors[node.Anchor] = a
	size, deepest := w.size, w.deepest
	w.deepest = w.depth
	v, err := w.build(node)
	*a = anchor{v, w.size - size, w.deepest - w.depth}
	w.deepest = max(w.deepest, deepest)
	return v, err
}

func (w *walker) build(node *yaml.Node) (v value.Value, err error) {
	w.size += 1 + len(node.Value)/64
	switch {
	case node.Kind == yaml.AliasNode:
		return w.alias(node)
	case node.Kind == yaml.ScalarNode && node.Style&yaml.TaggedStyle != 0:
		return w.taggedScalar(node)
	case node.Kind == yaml.ScalarNode:
		return w.scalar(node)
	}
	if err := w.reach(node, w.depth+1); err != nil {
		return nil, err
	}
	if bare := bareColon(node); bare != nil {
		return nil, w.fail(bare, "found unexpected ':' at the end of %s; put a space after it, or the text in quotes", bare.Value)
	}
	w.depth++
	if node.Kind == yaml.MappingNode {
		v, err = w.mapping(node)
	} else {
		v, err = w.sequence(node)
	}
	w.depth--
	if err == nil && node.Style&yaml.TaggedStyle != 0 {
		return w.taggedCollection(node, v)
	}
	return v, err
}

// bareColon finds plain text that ends in a colon with no value after it, as in {port:} or [fe80::].
// Salt refuses that, where yaml.v3 takes the colon for text.
func bareColon(collection *yaml.Node) *yaml.Node {
	if collection.Style&yaml.FlowStyle == 0 {
		return nil
	}
	for i, child := range collection.Content {
		if child.Style != 0 || !strings.HasSuffix(child.Value, ":") {
			continue
		}
		if collection.Kind != yaml.MappingNode || i%2 == 1 || collection.Content[i+1].Tag == "!!null" && collection.Content[i+1].Value == "" {
			return child
		}
	}
	return nil
}

func (w *walker) reach(node *yaml.Node, depth int) error {
	if w.deepest = max(w.deepest, depth); depth > maxDepth {
		return w.fail(node, "the YAML is nested more than %d levels deep", maxDepth)
	}
	return nil
}

func (w *walker) alias(node *yaml.Node) (value.Value, error) {
	a := w.anchors[node.Value]
	if a == nil || a.value == nil {
		return nil, w.fail(node, "the alias *%s is inside the value that it names", node.Value)
	}
	w.size += a.size
	if w.aliased += a.size; w.aliased > maxValues {
		return nil, w.fail(node, "the aliases expand to more than %d values", maxValues)
	}
	if err := w.reach(node, w.depth+a.height); err != nil {
		return nil, err
	}
	if w.unshared {
		return value.DeepCopy(a.value), nil
	}
	return a.value, nil
}

func (w *walker) scalar(node *yaml.Node) (value.Value, error) {
	text := node.Value
	switch {
	case node.Style != 0:
		return value.Str(text), nil
	case text == "":
		return value.None, nil
	case text == "=" || text == "<<":
		return nil, w.fail(node, "a lone %s has a special meaning in YAML; put it in quotes", text)
	}
	slot := &w.words[(len(text)*7+int(text[0])*3+int(text[len(text)-1]))%len(w.words)]
	if slot.text != text {
		*slot = word{text, Scalar(text)}
	}
	return slot.value, nil
}

func (w *walker) sequence(node *yaml.Node) (value.Value, error) {
	items := make([]value.Value, len(node.Content))
	for i, child := range node.Content {
		w.item = child
		item, err := w.value(child)
		if err != nil {
			return nil, err
		}
		items[i] = item
	}
	return value.NewList(items...), nil
}

// merge is a mapping named by a "<<" key.
type merge struct {
	key  *yaml.Node
	dict *value.Dict
}

func (w *walker) mapping(node *yaml.Node) (value.Value, error) {
	dict := w.newDict(len(node.Content) / 2)
	if w.KeyLines && (node != w.item || len(node.Content) > 2) {
		w.keyLines[dict] = w.linesOfKeys(node)
	}
	var merges []merge
	for i := 0; i+1 < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		key, err := w.key(keyNode)
		if err != nil {
			return nil, err
		}
		shift := w.shifts[keyNode]
		w.firstLine += shift
		v, err := w.value(node.Content[i+1])
		w.firstLine -= shift
		if err != nil {
			return nil, err
		}
		if key == nil {
			merges, err = w.addMerges(merges, keyNode, v)
		} else {
			err = w.insert(dict, keyNode, key, v)
		}
		if err != nil {
			return nil, err
		}
	}
	if merges != nil {
		return w.merged(merges, dict)
	}
	return dict, nil
}

func (w *walker) newDict(size int) *value.Dict {
	dict := value.NewDict(size)
	dict.Ordered = w.Ordered
	return dict
}

func (w *walker) linesOfKeys(mapping *yaml.Node) []int {
	lines := make([]int, 0, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		if key := mapping.Content[i]; key.Tag != mergeTag {
			lines = append(lines, w.firstLine+key.Line)
		}
	}
	return lines
}

const mergeTag = "!!merge"

// key returns nil for the merge key.
func (w *walker) key(node *yaml.Node) (value.Value, error) {
	if node.Tag == mergeTag {
		return nil, nil
	}
	if node.Kind == yaml.ScalarNode && node.Style == 0 && node.Value == "=" {
		return value.Str("="), nil
	}
	key, err := w.value(node)
	if err == nil && !value.Hashable(key) {
		return nil, w.fail(node, "found unacceptable key %s: a %s cannot be a key; is a {{ }} left unrendered?", value.Repr(key), key.Type())
	}
	return key, err
}

func (w *walker) insert(dict *value.Dict, keyNode *yaml.Node, key, v value.Value) error {
	before := dict.Len()
	if dict.SetKey(key, v); dict.Len() == before {
		return w.fail(keyNode, "found conflicting ID '%s'", value.String(key))
	}
	return nil
}

func (w *walker) addMerges(merges []merge, keyNode *yaml.Node, v value.Value) ([]merge, error) {
	w.mergedAtRoot = w.mergedAtRoot || w.depth == 1
	sources := value.Listed(v)
	for i := len(sources) - 1; i >= 0; i-- {
		dict, ok := sources[i].(*value.Dict)
		if !ok {
			return nil, w.fail(keyNode, "expected a mapping or list of mappings for merging, but found %s", sources[i].Type())
		}
		merges = append(merges, merge{keyNode, dict})
	}
	return merges, nil
}

// merged puts the merged keys that own lacks before its own. As in Salt, two merges
// may not both bring the same key.
func (w *walker) merged(merges []merge, own *value.Dict) (value.Value, error) {
	dict := w.newDict(own.Len())
	var lines []int
	for _, m := range merges {
		for key, v := range m.dict.All() {
			if own.GetKey(key) != nil {
				continue
			}
			if err := w.insert(dict, m.key, key, v); err != nil {
				return nil, err
			}
			lines = append(lines, w.firstLine+m.key.Line)
		}
	}
	dict.Update(own)
	if w.KeyLines {
		w.keyLines[dict] = append(lines, w.keyLines[own]...)
		delete(w.keyLines, own)
	}
	return dict, nil
}
