package yaml

import (
	"strings"

	"github.com/brine/brine/render/value"
)

// Argument reads a command-line argument as Salt does: as YAML where that gives a scalar,
// a [list] or a {dict}, and otherwise as the text itself.
func Argument(text string) value.Value {
	trimmed := strings.TrimSpace(text)
	switch {
	case text == "None":
		return value.None
	case trimmed == "", trimmed == "---", trimmed == "...", text == "|", text == "!",
		strings.ContainsAny(text, "\t\r\n"),
		strings.Contains(text, "_") && consistsOf(trimmed, decimalDigits):
		return value.Str(text)
	}
	v, err := Load(text)
	usable := err == nil
	commented := strings.Contains(text, "#")
	switch v.(type) {
	case value.Str, value.NoneType:
		usable = !commented
	case *value.Dict:
		usable = commented || text[0] == '{'
	case *value.List:
		usable = commented || text[0] == '['
	case value.Bytes, *value.Set:
		usable = false
	}
	if !usable {
		return value.Str(text)
	}
	return v
}
