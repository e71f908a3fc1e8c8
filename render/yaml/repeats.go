package yaml

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// entry is one top-level key of a text, with the lines below it.
type entry struct {
	line int
	// like is the index of an earlier entry with the same lines below it, or -1.
	like int
}

// withoutRepeats blanks each entry's body that an earlier entry has too. A template's loop
// often writes one body under many IDs, and parsing is the dearest part of a run.
func withoutRepeats(text string) (string, []entry) {
	var lean strings.Builder
	lean.Grow(len(text))
	var entries []entry
	first := map[string]int{}
	for line := 1; text != ""; {
		head, body := cutEntry(text)
		text = text[len(head)+len(body):]
		lean.WriteString(head)
		e, lines := entry{line, -1}, strings.Count(body, "\n")
		if same := significant(body); strings.HasSuffix(head, ":\n") && startsEntry(head[0]) {
			if earlier, seen := first[same]; seen {
				e.like, body = earlier, strings.Repeat("\n", lines)
			} else if strings.Contains(same, ":") { // anything less is not worth it
				first[same] = len(entries)
			}
		}
		if startsEntry(head[0]) {
			entries = append(entries, e)
		}
		lean.WriteString(body)
		line += 1 + lines
	}
	return lean.String(), entries
}

func startsEntry(c byte) bool { return strings.IndexByte(" \t\r\n#-", c) < 0 }

// cutEntry returns the first line of text, and those that follow it up to the next entry.
func cutEntry(text string) (head, body string) {
	size := 0
	for line := range strings.Lines(text) {
		if head == "" {
			head = line
		} else if startsEntry(line[0]) {
			break
		}
		size += len(line)
	}
	return head, text[len(head):size]
}

// significant drops a body's last blank lines, unless a block scalar may keep them, as |+ does.
func significant(body string) string {
	if trimmed := strings.TrimRight(body, "\n"); trimmed != body && !strings.Contains(body, "+") {
		return body[:len(trimmed)+1]
	}
	return body
}

// parseOnce is parse, with each repeated body parsed once and its nodes shared.
func (w *walker) parseOnce(text string) (*yaml.Node, error) {
	lean, entries := withoutRepeats(text)
	root, err := parse(lean)
	if err != nil || len(lean) == len(text) {
		return root, err
	}
	// What looked like a key may be a line inside a quoted scalar.
	if root.Kind != yaml.MappingNode || len(root.Content) != 2*len(entries) {
		return nil, errEntangled
	}
	w.shifts = map[*yaml.Node]int{}
	for i, e := range entries {
		key, blank := root.Content[2*i], root.Content[2*i+1]
		if key.Line != e.line {
			return nil, errEntangled
		}
		if e.like < 0 {
			continue
		}
		body := root.Content[2*e.like+1]
		if blank.Kind != yaml.ScalarNode || blank.Style != 0 || blank.Value != "" || body.Line <= entries[e.like].line {
			return nil, errEntangled
		}
		root.Content[2*i+1], w.shifts[key] = body, e.line-entries[e.like].line
	}
	return root, nil
}
