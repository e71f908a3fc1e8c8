package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type line struct {
	target
	Content  *string `arg:"content" doc:"The line."`
	Mode     string  `arg:"mode" doc:"ensure or insert adds the line, replace puts it in the place of a match, and delete removes matches."`
	Match    string  `arg:"match" doc:"A regular expression or a fragment of the line to replace or delete. By default, content."`
	Location string  `arg:"location" doc:"start or end: where insert puts the line."`
	Before   string  `arg:"before" doc:"Matches the one line that is to follow it."`
	After    string  `arg:"after" doc:"Matches the one line that it is to follow."`
	Indent   bool    `arg:"indent" doc:"Indent the line like its neighbour."`
	Backup   bool    `arg:"backup" doc:"Keep the old file under a dated name."`
	Create   bool    `arg:"create" doc:"Make the file if it is absent."`
	ownership
	FileMode *host.Mode `arg:"file_mode" doc:"The file's permissions, in octal."`
	diffShown
}

func newLine() *line { return &line{Indent: true, diffShown: diffShown{true}} }

func (l *line) Validate() error {
	switch l.Mode = strings.ToLower(l.Mode); {
	case l.Mode == "":
		return errors.New("Mode was not defined. How to process the file?")
	case !slices.Contains([]string{"ensure", "insert", "replace", "delete"}, l.Mode):
		return fmt.Errorf(`Unknown mode: "%s"`, l.Mode)
	case l.Mode != "delete" && l.Content == nil:
		return errors.New("Content can only be empty if mode is ['delete']")
	case l.Mode == "insert" && l.Location != "" && l.Location != "start" && l.Location != "end":
		return fmt.Errorf("location must be start or end, not '%s'", l.Location)
	case l.Mode == "insert" && l.Location+l.Before+l.After == "":
		return errors.New(`mode insert needs a place: give location, before or after`)
	}
	return l.target.Validate()
}

func (l *line) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	doc, err := l.read(env.Host)
	if err == nil && !doc.Exists() && !l.Create {
		err = doc.notFound()
	}
	if err != nil {
		return states.Plan{}, err
	}
	want, err := l.want(env.Host, l.FileMode)
	if err != nil {
		return states.Plan{}, err
	}
	text, err := l.apply(doc.text)
	if err != nil {
		return states.Plan{}, err
	}
	var backup suffix
	if l.Backup {
		backup = suffix(time.Now().Format(".2006-01-02-15-04-05"))
	}
	return l.withFile(l.planText(doc, text, "Changes would be made", backup), doc, want), want.unknown()
}

// withFile adds to an edit what it takes for the file to exist, with its owner and mode.
func (l *line) withFile(edit states.Plan, doc *document, want metadata) states.Plan {
	changes := want.differences(doc.Info)
	prepare := func(w *host.Writer) error { return doc.setAttrs(w, want.Over(doc.Info), true) }
	if !doc.Exists() {
		changes = kit.Texts("new", doc.path)
		prepare = func(w *host.Writer) error { return w.WriteFile(doc.path, strings.NewReader(""), want.Attrs) }
	}
	if changes == nil {
		return edit
	}
	if edit.Do != nil {
		changes = edit.Changes
	}
	plan := doc.edit("Changes would be made", "Changes were made", changes, func(ctx context.Context, w *host.Writer) error {
		if err := prepare(w); err != nil || edit.Do == nil {
			return err
		}
		_, err := edit.Do(ctx, w)
		return err
	})
	plan.Private = isPrivate(doc.Info, want.Mode)
	return plan
}

// lineEdit is a file's lines, with their ends, and the line to put among them.
type lineEdit struct {
	*line
	lines   []string
	content string
	eol     string
}

func (l *line) apply(text string) (string, error) {
	e := &lineEdit{line: l, lines: slices.Collect(strings.Lines(text)), eol: eolOf(text)}
	if l.Content != nil {
		e.content = *l.Content
	}
	var err error
	switch {
	case l.Mode == "delete" || l.Mode == "replace":
		err = e.changeMatches()
	case l.Mode == "insert" && l.Location != "":
		e.insertAtEdge()
	default:
		err = e.insertAtAnchor()
	}
	return strings.Join(e.lines, ""), err
}

// matcher returns a test for lines that match expression, or hold it as plain text.
func matcher(expression string) func(line string) (bool, error) {
	pattern, _ := regex.Compile(expression, regex.DotAll) // text that is no valid expression can still be found as it is
	return func(line string) (bool, error) {
		if found := expression != "" && strings.Contains(line, expression); found || expression == "" || pattern == nil {
			return found, nil
		}
		match, err := pattern.Search(line)
		return match != nil, err
	}
}

// changeMatches does at once what Salt, which takes only the first match, does over several runs.
func (e *lineEdit) changeMatches() error {
	expression := e.Match
	if e.Match+e.Before+e.After == "" {
		expression = e.content
	}
	matches := matcher(expression)
	for i, old := range e.lines {
		if found, err := matches(old); err != nil {
			return err
		} else if !found {
			continue
		}
		if e.Mode == "delete" {
			e.lines[i] = ""
			continue
		}
		e.lines[i] = e.dressed(old, old)
		if again, err := matches(e.lines[i]); again || err != nil {
			return err
		}
	}
	return nil
}

// dressed returns the content indented like model, and ended as neighbour is.
func (e *lineEdit) dressed(model, neighbour string) string {
	content := e.content
	if e.Indent {
		content = model[:len(model)-len(strings.TrimLeft(model, " \t"))] + trimSpaceLeft(content)
	}
	if strings.HasSuffix(content, "\n") || !strings.HasSuffix(neighbour, "\n") {
		return content
	}
	return strings.TrimRightFunc(content, unicode.IsSpace) + e.eol
}

// at returns a line, or "" past either end of the file.
func (e *lineEdit) at(i int) string {
	if i < 0 || i >= len(e.lines) {
		return ""
	}
	return e.lines[i]
}

// holds reports whether the content, which may be several lines, ends just before end.
func (e *lineEdit) holds(end int) bool {
	start := end - e.height()
	if start < 0 || end > len(e.lines) {
		return false
	}
	there := strings.ReplaceAll(strings.Join(e.lines[start:end], ""), "\r\n", "\n")
	if e.Indent {
		return strings.TrimSpace(there) == strings.TrimSpace(e.content)
	}
	return strings.TrimRightFunc(there, unicode.IsSpace) == strings.TrimRightFunc(e.content, unicode.IsSpace)
}

func (e *lineEdit) height() int { return strings.Count(strings.TrimSuffix(e.content, "\n"), "\n") + 1 }

// insert puts the content at an index, indented like model. A file keeps its lack of a final newline.
func (e *lineEdit) insert(index int, model string) {
	neighbour := e.eol
	if index == len(e.lines) && index > 0 {
		neighbour, e.lines[index-1] = e.lines[index-1], terminated(e.lines[index-1], e.eol)
	}
	e.lines = slices.Insert(e.lines, index, e.dressed(model, neighbour))
}

func (e *lineEdit) insertAtEdge() {
	last := e.at(len(e.lines) - 1)
	switch {
	case e.Location == "start":
		if !e.holds(e.height()) {
			e.lines = slices.Insert(e.lines, 0, strings.TrimRightFunc(e.content, unicode.IsSpace)+e.eol)
		}
	case e.holds(len(e.lines)):
	case last == "":
		e.lines = []string{e.content}
	case strings.HasSuffix(last, "\n"):
		// Salt leaves a blank line before the content, and no newline after it.
		e.lines = append(e.lines, e.eol, e.dressed("", ""))
	default:
		e.insert(len(e.lines), last)
	}
}

// anchor returns the index of the one line that expression matches, or -1 if none does.
func (e *lineEdit) anchor(argument, expression string) (int, error) {
	matches := matcher(expression)
	var all []int
	for i, candidate := range e.lines {
		if found, err := matches(candidate); err != nil {
			return -1, err
		} else if found {
			all = append(all, i)
		}
	}
	if len(all) == 0 {
		return -1, nil
	}
	// The line that an earlier run added may match as well.
	if others := slices.DeleteFunc(slices.Clone(all), func(i int) bool { return e.holds(i + 1) }); len(others) == 1 || len(all) == 1 {
		return append(others, all...)[0], nil
	}
	return -1, fmt.Errorf(`Found more than expected occurrences in "%s" expression`, argument)
}

func (e *lineEdit) insertAtAnchor() error {
	before, beforeErr := e.anchor("before", e.Before)
	after, afterErr := e.anchor("after", e.After)
	switch err := errors.Join(beforeErr, afterErr); {
	case err != nil:
		return err
	case before < 0 && after < 0 && e.Mode == "insert":
		return errors.New("Neither before or after was found in file")
	case before < 0 && after < 0:
		return errors.New("mode ensure needs a place: give a before or an after that matches a line")
	case before < 0:
		if !e.holds(after + 1 + e.height()) {
			e.insert(after+1, e.lines[after])
		}
	case after >= 0 && e.Mode == "ensure":
		return e.ensureBetween(after, before)
	case e.holds(before):
	case e.Mode == "insert":
		e.insert(before, e.lines[before])
	default:
		e.insert(before, e.at(before-1))
	}
	return nil
}

func (e *lineEdit) ensureBetween(after, before int) error {
	switch between := before - after - 1; {
	case between == 0:
		e.insert(before, e.lines[after])
	case between == 1:
		e.lines[after+1] = e.dressed(e.lines[after], e.eol)
	case between != e.height() || !e.holds(before):
		return errors.New(`several lines lie between after and before, so there is no one line to replace`)
	}
	return nil
}
