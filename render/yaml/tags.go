package yaml

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/brine/brine/render/value"
)

func (w *walker) taggedScalar(node *yaml.Node) (value.Value, error) {
	var v value.Value
	switch text := node.Value; node.Tag {
	case "!!str", "!!python/unicode", "!!timestamp":
		v = value.Str(text)
	case "!!null":
		v = value.None
	case "!!bool":
		if b, ok := resolve(strings.ToLower(text)).(value.Bool); ok {
			v = b
		}
	case "!!int":
		v = parseInt(strings.TrimSpace(text))
	case "!!float":
		v = parseFloat(strings.TrimSpace(text))
	case "!!binary":
		v = w.binary(text)
	default:
		return nil, w.unknownTag(node)
	}
	if v == nil {
		return nil, w.fail(node, "the value is not a valid %s", node.Tag)
	}
	return v, nil
}

func (w *walker) binary(text string) value.Value {
	raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	switch {
	case err != nil:
		return nil
	case w.unshared && utf8.Valid(raw):
		return value.Str(raw)
	}
	return value.Bytes(raw)
}

func (w *walker) taggedCollection(node *yaml.Node, v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case *value.Dict:
		switch node.Tag {
		case "!!map", "!!omap":
			return v, nil
		case "!!set":
			set := &value.Set{}
			for key := range v.All() {
				set.Members.SetKey(key, value.None)
			}
			return set, nil
		}
	case *value.List:
		switch {
		case node.Tag == "!!seq":
			return v, nil
		case node.Tag == "!!pairs", node.Tag == "!!omap" && !w.Ordered:
			return w.pairs(node, v)
		}
	}
	return nil, w.unknownTag(node)
}

func (w *walker) pairs(node *yaml.Node, list *value.List) (value.Value, error) {
	for i, item := range list.Items {
		dict, _ := item.(*value.Dict)
		if dict.Len() != 1 {
			return nil, w.fail(node, "each item of %s must be a mapping with one key", node.Tag)
		}
		list.Items[i] = value.NewTuple(dict.Entries()[0].Key, dict.Entries()[0].Value)
	}
	return list, nil
}

func (w *walker) unknownTag(node *yaml.Node) error {
	return w.fail(node, "could not determine a constructor for the tag '%s'; put text that starts with ! in quotes", node.Tag)
}
