package args

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// FromWords reads a command line's `value` and `key=value` words, as salt-call does.
func FromWords(words []string) (value.Args, error) { return fromWords(words, yaml.Argument) }

// FromSlot reads the words of a slot, in which a number stays as it is written.
func FromSlot(words []string) (value.Args, error) {
	return fromWords(words, func(text string) value.Value {
		switch read := yaml.Argument(text).(type) {
		case value.Int, value.Float:
			return value.Str(text)
		default:
			return read
		}
	})
}

func fromWords(words []string, read func(string) value.Value) (value.Args, error) {
	given := value.Args{Keywords: value.NewDict(len(words))}
	for _, word := range words {
		key, text, found := strings.Cut(word, "=")
		switch {
		case !found || !isKeyword(key) || strings.HasPrefix(text, "="):
			given.Positional = append(given.Positional, read(word))
		case given.Keywords.Has(key):
			return value.Args{}, fmt.Errorf("the argument '%s' is given twice", key)
		default:
			given.Keywords.Set(key, read(text))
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
