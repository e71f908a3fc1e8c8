package yaml

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// yaml.v3 refuses three things that Salt reads: a "?" inside a plain scalar in a flow
// collection, the escape "\/", and "%YAML 1.2". The first two are hidden from it behind
// private-use characters.
const (
	maskedQuestion = "\U0010fffc"
	maskedSlash    = "\U0010fffd"
)

func mask(text string) string {
	if strings.ContainsAny(text, maskedQuestion+maskedSlash) {
		return text
	}
	if rest, ok := strings.CutPrefix(text, "%YAML 1.2"); ok {
		text = "%YAML 1.1" + rest
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `\\`):
			out.WriteString(`\\`)
			i++
		case strings.HasPrefix(text[i:], `\/`):
			out.WriteString(maskedSlash)
			i++
		case text[i] == '?' && continuesScalar(text[:i]):
			out.WriteString(maskedQuestion)
		default:
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

// continuesScalar reports whether a "?" after before is text, and does not open a key.
func continuesScalar(before string) bool {
	trimmed := strings.TrimRight(before, " \t")
	openers := "\r\n[{,"
	if len(trimmed) < len(before) {
		openers += ":-?"
	}
	return trimmed != "" && strings.IndexByte(openers, trimmed[len(trimmed)-1]) < 0
}

func unmask(node *yaml.Node) {
	slash := `\/`
	if node.Style&yaml.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	node.Value = strings.ReplaceAll(strings.ReplaceAll(node.Value, maskedQuestion, "?"), maskedSlash, slash)
	for _, child := range node.Content {
		unmask(child)
	}
}
