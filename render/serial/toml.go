package serial

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/value"
)

// table is a dict, with the dotted name that heads it.
type table struct {
	name    string
	entries *value.Dict
}

// writeTOML lays tables out as Salt does, shallow ones first, so that files stay the same to the byte.
func writeTOML(v value.Value) (string, error) {
	root, ok := v.(*value.Dict)
	if !ok {
		return "", errors.New("toml can only write a dict")
	}
	// JSON refuses what would never end here: data that holds itself, or is too deep.
	if _, err := json.Append(nil, v, json.Options{}); err != nil {
		return "", err
	}
	body, queue := table{entries: root}.split()
	text := []byte(body)
	for ; len(queue) > 0; queue = queue[1:] {
		body, inner := queue[0].split()
		queue = append(queue, inner...)
		if body == "" && len(inner) > 0 {
			continue
		}
		if len(text) > 0 && string(text[len(text)-2:]) != "\n\n" {
			text = append(text, '\n')
		}
		text = fmt.Appendf(text, "[%s]\n%s", queue[0].name, body)
	}
	return string(text), nil
}

// split returns the text of t's values and lists of tables, and the tables left to write.
func (t table) split() (body string, inner []table) {
	var plain, lists strings.Builder
	for key, v := range t.entries.All() {
		name := strings.TrimPrefix(t.name+"."+tomlKey(key), ".")
		items, _ := value.AsItems(v)
		switch dict, isDict := v.(*value.Dict); {
		case isDict:
			inner = append(inner, table{name, dict})
		case len(items) > 0 && !slices.ContainsFunc(items, notDict):
			for _, item := range items {
				entries, _ := item.(*value.Dict)
				table{name, entries}.writeElement(&lists)
			}
		case !value.IsNone(v):
			plain.WriteString(tomlPair(key, v) + "\n")
		}
	}
	return plain.String() + lists.String(), inner
}

func notDict(v value.Value) bool {
	_, isDict := v.(*value.Dict)
	return !isDict
}

// writeElement writes t as one item of a list of tables.
func (t table) writeElement(out *strings.Builder) {
	body, queue := t.split()
	if strings.HasPrefix(body, "[") {
		body = "\n" + body
	} else {
		body += "\n"
	}
	fmt.Fprintf(out, "[[%s]]\n%s", t.name, body)
	for ; len(queue) > 0; queue = queue[1:] {
		body, inner := queue[0].split()
		if queue = append(queue, inner...); body != "" {
			fmt.Fprintf(out, "[%s]\n%s", queue[0].name, body)
		}
	}
}

func tomlKey(key value.Value) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	text := value.String(key)
	if text != "" && strings.Trim(text, bare) == "" {
		return text
	}
	return tomlValue(value.Str(text))
}

func tomlPair(key, v value.Value) string { return tomlKey(key) + " = " + tomlValue(v) }

func tomlValue(v value.Value) string {
	var parts []string
	if items, ok := value.AsItems(v); ok {
		for _, item := range items {
			parts = append(parts, " "+tomlValue(item)+",")
		}
		return "[" + strings.Join(parts, "") + "]"
	}
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			parts = append(parts, tomlPair(key, item))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case value.Bool, value.Int, value.BigInt, value.Float:
		return strings.Replace(strings.ToLower(value.Repr(v)), "e-0", "e-", 1)
	}
	quoted, _ := json.Append(nil, value.Str(value.String(v)), json.Options{}) // any text can be quoted
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

func readTOML(text string) (value.Value, error) {
	var decoded map[string]any
	meta, err := toml.Decode(text, &decoded)
	if err != nil {
		return nil, err
	}
	order := keyOrder{}
	for i, key := range slices.Backward(meta.Keys()) {
		for end := range key {
			order[key[:end+1].String()] = i
		}
	}
	return order.convert(nil, decoded), nil
}

// keyOrder says where each dotted key first appears in a document.
type keyOrder map[string]int

func (o keyOrder) convert(at toml.Key, decoded any) value.Value {
	switch decoded := decoded.(type) {
	case map[string]any:
		below := func(name string) toml.Key { return append(slices.Clip(at), name) }
		dict := value.NewDict(len(decoded))
		for _, name := range slices.SortedFunc(maps.Keys(decoded), func(a, b string) int {
			return cmp.Or(o[below(a).String()]-o[below(b).String()], strings.Compare(a, b))
		}) {
			dict.Set(name, o.convert(below(name), decoded[name]))
		}
		return dict
	case []map[string]any:
		return convertAll(o, at, decoded)
	case []any:
		return convertAll(o, at, decoded)
	case bool:
		return value.Bool(decoded)
	case int64:
		return value.Int(decoded)
	case float64:
		return value.Float(decoded)
	case time.Time:
		text, _ := toml.Marshal(decoded) // the library knows whether it was a date, a time or both
		return value.Str(text)
	}
	return value.Str(fmt.Sprint(decoded))
}

func convertAll[T any](o keyOrder, at toml.Key, decoded []T) *value.List {
	items := make([]value.Value, len(decoded))
	for i, item := range decoded {
		items[i] = o.convert(at, item)
	}
	return value.NewList(items...)
}
