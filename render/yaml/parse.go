package yaml

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// treeCache holds the syntax trees of small texts, which formulas load over and over.
// Trees are never changed once they are in it.
type treeCache struct {
	mu    sync.Mutex
	trees map[string]*yaml.Node
	bytes int
}

// A tree takes about twenty times the memory of its text.
const (
	maxCachedText  = 32 << 10
	maxCachedBytes = 192 << 10
)

var trees treeCache

func (c *treeCache) parse(text string) (*yaml.Node, error) {
	if len(text) > maxCachedText {
		return parse(text)
	}
	c.mu.Lock()
	root := c.trees[text]
	c.mu.Unlock()
	if root != nil {
		return root, nil
	}
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trees == nil || c.bytes > maxCachedBytes {
		c.trees, c.bytes = map[string]*yaml.Node{}, 0
	}
	c.trees[strings.Clone(text)] = root
	c.bytes += len(text) + 16 // even an empty text has a node
	return root, nil
}

// parse returns the root of the one document in text.
func parse(text string) (*yaml.Node, error) {
	if len(text) > maxValues && countSeparators(text) > maxValues {
		return nil, &Error{1, fmt.Sprintf("the YAML holds more than %d values in one piece; split it into several files", maxValues)}
	}
	root, err := decode(text)
	if err == nil {
		return root, nil
	}
	masked := mask(text)
	if masked == text {
		return nil, err
	}
	if root, err = decode(masked); err != nil {
		return nil, err
	}
	unmask(root)
	return root, nil
}

// countSeparators estimates the number of values in text without parsing it.
func countSeparators(text string) (count int) {
	for _, separator := range []string{",", ":", "- ", "-\n", "-\r", "?", "[", "{"} {
		count += strings.Count(text, separator)
	}
	return count
}

func decode(text string) (root *yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	defer func() {
		// yaml.v3 panics on some misplaced comments.
		if cause := recover(); cause != nil {
			root, err = nil, syntaxError(decoder, text, fmt.Errorf("cannot parse this YAML: %v", cause))
		}
	}()
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.ScalarNode, Line: 1}, nil
	} else if err != nil {
		return nil, syntaxError(decoder, text, err)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, &Error{second.Line, "expected a single document in the stream, but found another document"}
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(decoder, text, err)
	}
	return first.Content[0], nil
}

// syntaxError places err on the line at fault. The line in yaml.v3's message is where the
// enclosing collection began, often line 1, so the right one is read from its parser.
func syntaxError(decoder *yaml.Decoder, text string, err error) *Error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(message, "line ") {
		_, message, _ = strings.Cut(message, ": ")
	}
	var line int
	switch offset := parserField(decoder, "parser", "problem_offset"); {
	case offset > 0:
		line = strings.Count(text[:min(offset, len(text))], "\n")
	case strings.HasPrefix(message, "unknown anchor"):
		line = parserField(decoder, "event", "start_mark", "line")
	case message == "could not find expected ':'", message == "found unexpected end of stream":
		line = parserField(decoder, "parser", "context_mark", "line")
	default:
		line = parserField(decoder, "parser", "problem_mark", "line")
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	line = min(line, len(lines)-1)
	return &Error{line + 1, message + hint(message, lines[:line+1])}
}

// hint names what an editor, or pasting from a page, may have left in the lines up to a fault.
func hint(message string, lines []string) string {
	last := strings.TrimLeft(lines[len(lines)-1], " ")
	if strings.Contains(message, "cannot start any token") {
		switch {
		case strings.HasPrefix(last, "\t"):
			return ": indent with spaces, not tabs"
		case strings.HasPrefix(last, "```"):
			return ": remove the Markdown fence"
		}
	}
	// A key that lacks its space runs on as text, so the fault shows on the next line.
	for _, line := range lines[max(len(lines)-2, 0):] {
		if strings.Contains(line, ":\u00a0") || strings.HasPrefix(strings.TrimLeft(line, " -"), "\u00a0") {
			return ": this line or the one before has a no-break space (U+00A0); type a plain one"
		}
	}
	return ""
}

// parserField reads a number from the decoder's private state, or 0 if it has no such field.
func parserField(decoder *yaml.Decoder, path ...string) int {
	field := reflect.ValueOf(decoder)
	for _, name := range append([]string{"parser"}, path...) {
		if field = reflect.Indirect(field); field.Kind() != reflect.Struct {
			return 0
		}
		field = field.FieldByName(name)
	}
	if !field.CanInt() {
		return 0
	}
	return int(field.Int())
}
