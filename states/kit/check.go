package kit

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/brine/brine/render/value"
)

// The errors here name the argument and never its text, which may be a secret.

// Line refuses text that would add a line to a file.
func Line(argument string, texts ...string) error {
	return Without("\n\r\x00", argument, texts...)
}

// Without refuses text that holds any of the characters.
func Without(characters, argument string, texts ...string) error {
	for _, text := range texts {
		if i := strings.IndexAny(text, characters); i >= 0 {
			return fmt.Errorf("argument '%s' must not contain %q: remove it", argument, text[i])
		}
	}
	return nil
}

// Operand is Line for text that a program must not take for an option.
func Operand(argument string, texts ...string) error {
	for _, text := range texts {
		if strings.HasPrefix(text, "-") {
			return fmt.Errorf("argument '%s' must not start with a dash, which would make it an option", argument)
		}
	}
	return Line(argument, texts...)
}

// Word is Operand for text that must fill exactly one field of a line.
func Word(argument string, texts ...string) error {
	if err := Operand(argument, texts...); err != nil {
		return err
	}
	for _, text := range texts {
		if text == "" || text[0] == '#' || strings.ContainsFunc(text, unicode.IsSpace) {
			return fmt.Errorf("argument '%s' must be one word, with no space in it and no # before it", argument)
		}
	}
	return nil
}

// AccountName refuses what cannot name a user or a group.
func AccountName(argument string, names ...string) error {
	if err := Without(":,", argument, names...); err != nil {
		return err
	}
	return Operand(argument, names...)
}

// Commas reads an argument that is a list, or text with commas between its items.
func Commas(texts ...string) []string {
	return strings.FieldsFunc(strings.Join(texts, ","), func(c rune) bool { return c == ',' })
}

// Words is Commas for items that white space separates too.
func Words(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

// Environment returns the NAME=value entries of mappings, for a host.Command.
func Environment(mappings ...*value.Dict) []string {
	var entries []string
	for _, mapping := range mappings {
		for name, text := range mapping.All() {
			entries = append(entries, value.String(name)+"="+value.String(text))
		}
	}
	return entries
}

// Within reports whether the clean path is folder or lies below it.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return ok && (rest == "" || rest[0] == '/')
}
