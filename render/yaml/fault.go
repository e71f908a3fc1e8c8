package yaml

import (
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"
)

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
