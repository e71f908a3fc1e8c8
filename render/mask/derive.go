package mask

import (
	"strings"
	"unicode/utf8"

	"github.com/brine/brine/render/value"
)

// minDerived is the length of the shortest result worth masking.
const minDerived = 2

// Follows reports whether templates can have a secret, so that Derived must hear of their work.
func (s *Set) Follows() bool { return s != nil && s.followed.Load() }

// Derived masks what a filter, method or function has made of a secret, such as
// its base64 or its first letters. What it only passed on or picked out is left alone.
func (s *Set) Derived(result value.Value, inputs []value.Value) {
	if isLookUp(result, inputs) {
		return
	}
	made := textsOf(false, result)
	if len(made) == 0 {
		return
	}
	given := textsOf(true, inputs...)
	hidden, sources := s.survey(given)
	if hidden == 0 {
		return
	}
	if kept, _ := s.survey(made); kept >= hidden {
		return // the secrets are all still there to be seen
	}
	passed := make(map[string]bool, len(given))
	for _, text := range given {
		passed[text] = true
	}
	for _, text := range made {
		if passed[text] {
			continue
		}
		for _, part := range secretParts(text, sources) {
			if len(strings.TrimSpace(part)) >= minDerived {
				s.Add(part)
			}
		}
	}
}

// isLookUp recognises dict.get, which must not cost a walk through all of pillar.
func isLookUp(result value.Value, inputs []value.Value) bool {
	switch result.(type) {
	case value.Str, *value.Dict, *value.List:
		if len(inputs) < 2 {
			return false
		}
		dict, isDict := inputs[0].(*value.Dict)
		key, isText := value.AsString(inputs[1])
		return isDict && isText && (dict.Get(key) == result || len(inputs) == 3 && inputs[2] == result)
	}
	return false
}

// source is a text that holds secrets.
type source struct {
	text    string
	secrets []span
}

// survey counts the bytes of secrets in texts, white space aside, and returns the texts that have any.
func (s *Set) survey(texts []string) (hidden int, sources []source) {
	for _, text := range texts {
		secrets := s.find(text, false)
		for _, secret := range secrets {
			for word := range strings.FieldsSeq(text[secret.from:secret.to]) {
				hidden += len(word)
			}
		}
		if len(secrets) > 0 {
			sources = append(sources, source{text, secrets})
		}
	}
	return hidden, sources
}

// secretParts returns what is secret in a result: all of it, unless it was cut from a source as it stands.
func secretParts(result string, sources []source) []string {
	for _, from := range sources {
		start := strings.Index(from.text, result)
		if start < 0 {
			continue
		}
		var parts []string
		for _, secret := range from.secrets {
			if first, last := max(secret.from, start), min(secret.to, start+len(result)); first < last {
				parts = append(parts, from.text[first:last])
			}
		}
		return parts
	}
	return []string{result}
}

// textsOf lists the strings in some values, which may share parts.
func textsOf(withKeys bool, values ...value.Value) []string {
	walk := textWalk{withKeys: withKeys}
	for _, v := range values {
		walk.visit(v)
	}
	return walk.texts
}

type textWalk struct {
	withKeys bool
	texts    []string
	seen     map[value.Value]bool
}

func (w *textWalk) visit(v value.Value) {
	if text, ok := value.AsChars(v); ok {
		w.texts = append(w.texts, text)
		return
	}
	items, _ := value.AsItems(v)
	dict, _ := v.(*value.Dict)
	if len(items)+dict.Len() == 0 || w.seen[v] {
		return
	}
	if w.seen == nil {
		w.seen = map[value.Value]bool{}
	}
	w.seen[v] = true
	if word, ok := spelt(items); ok {
		w.texts, items = append(w.texts, word), nil
	}
	for _, item := range items {
		w.visit(item)
	}
	for _, entry := range dict.Entries() {
		if w.visit(entry.Value); w.withKeys {
			w.visit(entry.Key)
		}
	}
}

// spelt returns the text that a list of single characters spells.
func spelt(items []value.Value) (string, bool) {
	var word strings.Builder
	for _, item := range items {
		letter, _ := value.AsString(item)
		if _, size := utf8.DecodeRuneInString(letter); size == 0 || size < len(letter) {
			return "", false
		}
		word.WriteString(letter)
	}
	return word.String(), len(items) > 0
}
