package states

import (
	"strings"

	"github.com/brine/brine/render/value"
)

// Describe returns changes for people to read: a diff as it is, and a line for anything else.
func Describe(changes *value.Dict) string {
	var text strings.Builder
	describe(&text, "", changes)
	return strings.TrimSuffix(text.String(), "\n")
}

func describe(text *strings.Builder, prefix string, changes *value.Dict) {
	for key, change := range changes.All() {
		name := value.String(key)
		dict, nested := change.(*value.Dict)
		said := strings.TrimRight(value.String(change), "\n")
		switch {
		case nested && dict.Len() == 2 && dict.Has("old") && dict.Has("new"):
			text.WriteString(prefix + name + ": " + orNone(dict.Get("old")) + " -> " + orNone(dict.Get("new")) + "\n")
		case nested:
			describe(text, prefix+name+" ", dict)
		case name == "pid" || said == "":
		case strings.Contains(said, "\n") && name == "diff" && prefix == "":
			text.WriteString(strings.TrimPrefix(said, "--- \n+++ \n") + "\n")
		case strings.Contains(said, "\n"):
			text.WriteString(prefix + name + ":\n" + said + "\n")
		default:
			text.WriteString(prefix + name + ": " + said + "\n")
		}
	}
}

func orNone(v value.Value) string {
	if text := value.String(v); text != "" && !value.IsNone(v) {
		return text
	}
	return "(none)"
}

// AsSalt rewrites the diffs in changes as Salt gives them: a last line with no
// newline is not marked, and runs into the next.
func AsSalt(changes *value.Dict) {
	const unterminated = "\n\\ No newline at end of file\n"
	for _, change := range changes.All() {
		if nested, ok := change.(*value.Dict); ok {
			AsSalt(nested)
		}
	}
	if diff, _ := value.AsString(changes.Get("diff")); strings.Contains(diff, unterminated) {
		changes.Set("diff", value.Str(strings.ReplaceAll(diff, unterminated, "")))
	}
}
