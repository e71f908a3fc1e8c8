package args

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// FromWords reads a command line's `value` and `key=value` words, as salt-call does.
func FromWords(words []string) (value.Args, error) {
	given := value.Args{Keywords: value.NewDict(len(words))}
	for _, word := range words {
		key, text, found := strings.Cut(word, "=")
		switch {
		case !found || !isKeyword(key) || strings.HasPrefix(text, "="):
			given.Positional = append(given.Positional, wordValue(word))
		case given.Keywords.Has(key):
			return value.Args{}, fmt.Errorf("the argument '%s' is given twice", key)
		default:
			given.Keywords.Set(key, wordValue(text))
		}
	}
	return given, nil
}

func isKeyword(key string) bool {
	for i, c := range key {
		if c != '_' && !unicode.IsLetter(c) && (i == 0 || !unicode.IsDigit(c) && c != '.' && c != '-') {
			return false
		}
	}
	return key != ""
}

// wordValue reads a word as YAML, except where that would mangle ordinary text:
// only brackets make a collection, and only quotes change a string.
func wordValue(word string) value.Value {
	if word == "None" {
		return value.None
	}
	trimmed := strings.TrimSpace(word)
	loaded, err := yaml.Load(word)
	if err != nil || trimmed == "" {
		return value.Str(word)
	}
	var meant bool
	switch loaded.(type) {
	case *value.Dict, *value.List:
		meant = trimmed[0] == '{' || trimmed[0] == '['
	case value.Str:
		meant = trimmed[0] == '"' || trimmed[0] == '\''
	case value.NoneType:
		meant = strings.EqualFold(trimmed, "null")
	default:
		meant = !strings.ContainsAny(trimmed, "#:_")
	}
	if meant {
		return loaded
	}
	return value.Str(word)
}
