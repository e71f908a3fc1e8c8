package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type keyValue struct {
	target
	Key               *string     `arg:"key" doc:"The key to set."`
	Value             value.Value `arg:"value" doc:"Its value."`
	KeyValues         *value.Dict `arg:"key_values" doc:"Several keys with their values."`
	Separator         string      `arg:"separator" doc:"What stands between a key and its value, with any spaces."`
	AppendIfNotFound  bool        `arg:"append_if_not_found" doc:"Add absent keys at the end."`
	PrependIfNotFound bool        `arg:"prepend_if_not_found" doc:"Add absent keys at the start."`
	IgnoreIfMissing   bool        `arg:"ignore_if_missing" doc:"Succeed if the file is absent."`
	CreateIfMissing   bool        `arg:"create_if_missing" doc:"Make the file if it is absent."`
	Count             int         `arg:"count" doc:"How many lines may have the key; further ones are deleted. -1 sets them all."`
	Uncomment         *string     `arg:"uncomment" doc:"Characters to strip from the start of a line, so that a commented key is used. By default, white space."`
	KeyIgnoreCase     bool        `arg:"key_ignore_case" doc:"Compare keys without regard to case."`
	ValueIgnoreCase   bool        `arg:"value_ignore_case" doc:"Compare values without regard to case."`
	diffShown
}

func newKeyValue() *keyValue { return &keyValue{Separator: "=", Count: 1, diffShown: diffShown{true}} }

func (k *keyValue) single() bool { return k.Key != nil && !value.IsNone(k.Value) }

func (k *keyValue) Validate() error {
	switch {
	case k.single() && k.KeyValues != nil:
		return errors.New("file.keyvalue can not combine key_values with key and value")
	case !k.single() && k.KeyValues.Len() == 0:
		return errors.New("file.keyvalue key and value not supplied and key_values is empty")
	case k.Separator == "":
		return errors.New("the separator cannot be empty")
	}
	for _, s := range k.settings() {
		if strings.Contains(s.key+k.Separator+strings.TrimRightFunc(value.String(s.value), unicode.IsSpace), "\n") {
			return fmt.Errorf("the key %q or its value holds a newline, so it could never be found again", s.key)
		}
	}
	return k.target.Validate()
}

// setting is a key to set, and how many more lines may have it.
type setting struct {
	key   string
	value value.Value
	quota int
}

func (k *keyValue) settings() []*setting {
	if k.single() {
		return []*setting{{*k.Key, k.Value, k.Count}}
	}
	var all []*setting
	for key, v := range k.KeyValues.All() {
		all = append(all, &setting{value.String(key), v, k.Count})
	}
	return all
}

// keyEdit is the file as it will be, with Salt's account of the changes.
type keyEdit struct {
	text    string
	diff    []string
	changed int
}

func (k *keyValue) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	doc, err := k.read(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	if !doc.Exists() && !k.CreateIfMissing {
		if k.IgnoreIfMissing {
			return states.Plan{Comment: "unable to open " + doc.path}, nil
		}
		return states.Plan{}, missing(states.KindPath, filepath.Clean(doc.path), "unable to open "+doc.path)
	}
	settings := k.settings()
	edit := k.update(doc.text, settings)
	if k.add(&edit, settings, !doc.Exists()); edit.changed == 0 {
		return states.Plan{}, nil
	}
	preview := fmt.Sprintf("File %s is set to be changed (%d lines)", doc.path, edit.changed)
	var changes *value.Dict
	if k.ShowChanges {
		changes = kit.Texts("diff", printable(strings.Join(edit.diff, "")))
		// A comment is shown where changes are withheld, so it must not quote a private file.
		if !isPrivate(doc.Info, nil) {
			preview += states.PredictedDiff + "\r\t\t" + printable(strings.Join(edit.diff, "\r\t\t"))
		}
	}
	return doc.edit(preview, fmt.Sprintf("Changed %d lines", edit.changed), changes, doc.rewrite(edit.text, "")), nil
}

func (k *keyValue) fold(key string) string {
	if k.KeyIgnoreCase {
		return strings.ToLower(key)
	}
	return key
}

// update sets or deletes the lines that have one of the keys.
func (k *keyValue) update(text string, settings []*setting) keyEdit {
	byKey := make(map[string]*setting, len(settings))
	for _, s := range settings {
		byKey[k.fold(s.key)] = s
	}
	var edit keyEdit
	var updated strings.Builder
	for line := range strings.Lines(text) {
		bare := trimSpaceLeft(line)
		if k.Uncomment != nil {
			bare = strings.TrimLeft(line, *k.Uncomment)
		}
		key, current, isPair := strings.Cut(bare, k.Separator)
		if s := byKey[k.fold(key)]; s != nil && isPair {
			if k.wrong(s, current, bare != line) {
				line = edit.set(line, key+k.Separator, s)
			}
			if s.quota > 0 {
				s.quota--
			}
		}
		updated.WriteString(line)
	}
	edit.text = updated.String()
	return edit
}

// wrong reports whether a line with the key of s must change.
func (k *keyValue) wrong(s *setting, current string, commented bool) bool {
	if commented {
		return s.quota > 0
	}
	current, wanted := strings.TrimSpace(current), strings.TrimSpace(value.String(s.value))
	return s.quota == 0 || current != wanted && (!k.ValueIgnoreCase || !strings.EqualFold(current, wanted))
}

// set returns what takes the place of line, which is nothing once the quota is used up.
func (e *keyEdit) set(line, start string, s *setting) string {
	e.changed++
	if e.diff = append(e.diff, "- "+line); s.quota == 0 {
		return ""
	}
	line = start + value.String(s.value)
	if _, isText := value.AsString(s.value); isText {
		e.diff = append(e.diff, "+ "+line+"\n")
	} else {
		e.diff = append(e.diff, "+ "+line+" (from "+s.value.Type()+" type)\n")
	}
	return line + "\n"
}

// add adds the keys that no line has, if the arguments allow.
func (k *keyValue) add(edit *keyEdit, settings []*setting, isNew bool) {
	atEnd := k.AppendIfNotFound || isNew
	if !atEnd && !k.PrependIfNotFound {
		return
	}
	var lines, diff []string
	for _, s := range settings {
		if s.quota > 0 && s.quota == k.Count {
			lines = append(lines, s.key+k.Separator+value.String(s.value))
			diff = append(diff, "+ "+lines[len(lines)-1]+"\n")
		}
	}
	switch edit.changed += len(lines); {
	case len(lines) == 0:
	case atEnd:
		edit.text = terminated(edit.text, "\n") + kit.Join(lines)
		edit.diff = slices.Concat(edit.diff, []string{"- <EOF>\n"}, diff, []string{"+ <EOF>\n"})
	default:
		slices.Reverse(lines) // Salt puts each in front of the last
		slices.Reverse(diff)
		edit.text = kit.Join(lines) + edit.text
		edit.diff = slices.Concat([]string{"  <SOF>\n"}, diff, edit.diff)
	}
}
