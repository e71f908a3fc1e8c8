// Package data holds Salt's operations on data: lookup by path, merging, matching, and reading and quoting text.
package data

import (
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// Delimiter separates the parts of a path unless the user names another.
const Delimiter = ":"

// Traverse follows a path such as "users:0:name" from root, and returns nil if it leads
// nowhere. An empty delimiter means Delimiter.
func Traverse(root value.Value, key, delimiter string) value.Value {
	if delimiter == "" {
		delimiter = Delimiter
	}
	for more := true; more && root != nil; {
		var part string
		part, key, more = strings.Cut(key, delimiter)
		root = child(root, part)
	}
	return root
}

// TraverseKey is Traverse for a key as templates give it: a path, a number or a list of parts.
func TraverseKey(root, key value.Value, delimiter string) value.Value {
	parts, ok := value.AsItems(key)
	if !ok {
		return Traverse(root, value.String(key), delimiter)
	}
	for _, part := range parts {
		root = child(root, value.String(part))
	}
	return root
}

func child(parent value.Value, name string) value.Value {
	switch parent := parent.(type) {
	case *value.Dict:
		if found := parent.Get(name); found != nil || name == "" {
			return found
		}
		// The key may be a number or a boolean.
		return parent.GetKey(yaml.Scalar(name))
	case *value.List:
		return listChild(parent.Items, name)
	}
	return nil
}

// listChild prefers a key of a dict in the list to a position.
func listChild(items []value.Value, name string) value.Value {
	var key value.Value = value.Str(name)
	position, err := strconv.Atoi(name)
	if err == nil {
		key = value.Int(position)
	}
	for _, item := range items {
		if dict, ok := item.(*value.Dict); ok {
			if found := dict.GetKey(key); found != nil {
				return found
			}
		}
	}
	if err != nil || position >= len(items) || position < -len(items) {
		return nil
	}
	return items[(position+len(items))%len(items)]
}
