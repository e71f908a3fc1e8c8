// Package yaml reads and writes YAML as Salt does. yaml.v3 parses the syntax; what a scalar
// means, what is refused and how values are written out is decided here.
package yaml

import (
	"fmt"
	"strings"

	"github.com/brine/brine/render/value"
)

// Limits on one document, each far above what real trees hold.
const (
	maxTextBytes = 32 << 20
	maxDepth     = 400
	// maxValues bounds the values that are parsed at once, and those that aliases stand for.
	maxValues = 2_000_000
)

// Error is a fault in a YAML text. Lines count from 1.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// LoadOptions adjust LoadWith.
type LoadOptions struct {
	// Ordered makes every mapping an OrderedDict, as in SLS files.
	Ordered bool
	// KeyLines fills Document.KeyLines.
	KeyLines bool
}

// Document is a loaded text.
type Document struct {
	Value value.Value
	// KeyLines holds the line of each entry of each mapping, except a list's
	// one-entry mappings: those are states' arguments, and most of a large file.
	KeyLines map[*value.Dict][]int
}

// Load returns the value of text, which is None if it is empty. An alias shares the
// value of its anchor. Errors are of type *Error.
func Load(text string) (value.Value, error) {
	loaded, err := load(text, settings{})
	return loaded.Value, err
}

// LoadUnshared is Load as the load_yaml and import_yaml of templates do it: an alias is
// a copy of its anchor's value, and binary data is text.
func LoadUnshared(text string) (value.Value, error) {
	loaded, err := load(text, settings{unshared: true})
	return loaded.Value, err
}

// LoadWith is Load, with the lines that keys came from.
func LoadWith(text string, o LoadOptions) (Document, error) {
	return load(text, settings{LoadOptions: o})
}

type settings struct {
	LoadOptions
	unshared bool
}

func load(text string, s settings) (Document, error) {
	if len(text) > maxTextBytes {
		return Document{}, &Error{1, fmt.Sprintf("the YAML is larger than %d MiB; split it into several files", maxTextBytes>>20)}
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if loaded, ok := loadInPieces(split(text, pieceBytes), s); ok {
		return loaded, nil
	}
	root, err := trees.parse(text)
	if err != nil {
		return Document{}, err
	}
	w := walker{settings: s}
	return w.document(root)
}
