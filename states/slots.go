package states

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

const slotPrefix = "__slot__:salt:"

// slotDepth is how far into an argument slots count: a mapping in a list, at most.
const slotDepth = 2

func hasSlots(given *value.Dict) bool { return holdsSlot(given, slotDepth+1) }

func holdsSlot(v value.Value, depth int) bool {
	switch v := v.(type) {
	case value.Str:
		return strings.HasPrefix(string(v), slotPrefix)
	case *value.List:
		return depth > 0 && slices.ContainsFunc(v.Items, func(item value.Value) bool { return holdsSlot(item, depth-1) })
	case *value.Dict:
		return depth > 0 && slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return holdsSlot(e.Value, depth-1) })
	}
	return false
}

// fillSlots returns a copy of given in which each slot is what its function returns now.
func (r *run) fillSlots(given *value.Dict) (*value.Dict, error) {
	filled := given.Copy()
	for i, arg := range filled.Entries() {
		if name := value.String(arg.Key); name == "unless" || name == "onlyif" {
			continue // filled when they are asked
		}
		var err error
		if filled.Entries()[i].Value, err = r.fill(arg.Value, slotDepth); err != nil {
			return nil, err
		}
	}
	return filled, nil
}

func (r *run) fill(v value.Value, depth int) (filled value.Value, err error) {
	if !holdsSlot(v, depth) {
		return v, nil
	}
	switch v := v.(type) {
	case *value.List:
		items := slices.Clone(v.Items)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = r.fill(items[i], depth-1)
		}
		return value.NewList(items...), err
	case *value.Dict:
		dict := v.Copy()
		for i := 0; i < dict.Len() && err == nil; i++ {
			dict.Entries()[i].Value, err = r.fill(dict.Entries()[i].Value, depth-1)
		}
		return dict, err
	}
	return r.callSlot(value.String(v))
}

// callSlot evaluates `__slot__:salt:function(arguments).path.in.result ~ suffix`.
func (r *run) callSlot(slot string) (value.Value, error) {
	function, rest, _ := strings.Cut(strings.TrimPrefix(slot, slotPrefix), "(")
	words, rest, closed := splitArguments(rest)
	if !closed {
		return nil, fmt.Errorf("the slot for %s is not of the form %sfunction(arguments)", function, slotPrefix)
	}
	given, err := args.FromSlot(words)
	if err != nil {
		return nil, fmt.Errorf("slot for %s: %w", function, err)
	}
	answer, err := r.Render.Call(r.ctx, strings.TrimSpace(function), given)
	if err != nil {
		return nil, fmt.Errorf("slot: %w", err)
	}
	path, suffix, _ := strings.Cut(rest, "~")
	if path = strings.Trim(path, ". "); path != "" {
		if answer = data.Traverse(answer, path, "."); answer == nil {
			answer = value.None
		}
	}
	if text, ok := value.AsString(answer); ok {
		answer = value.Str(text + strings.TrimSpace(suffix))
	}
	return answer, nil
}

// splitArguments splits at commas up to the closing parenthesis, outside quotes and brackets.
func splitArguments(text string) (words []string, rest string, closed bool) {
	var quote byte
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == '"' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ')' || c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == ')'):
			if word := strings.TrimSpace(text[start:i]); word != "" {
				words = append(words, word)
			}
			if start = i + 1; c == ')' {
				return words, text[start:], true
			}
		}
	}
	return nil, "", false
}
