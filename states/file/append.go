package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// addition is the arguments that append and prepend share.
type addition struct {
	target
	Text value.Value `arg:"text" doc:"The text, or a list of texts that are each looked for on their own."`
	fragments
	parents
}

func (a *addition) Validate() error {
	if value.IsNone(a.Text) && !a.Source.Given() && len(a.Sources) == 0 {
		return errors.New("No text found to add: give text, source or sources")
	}
	return cmp.Or(a.validate(), a.target.Validate())
}

// adder is what tells append from prepend.
type adder interface {
	// lacking returns the lines of chunks that text does not have yet.
	lacking(text string, chunks []string) []string
	// add returns text with lines added, the diff, and the verb for the comment.
	add(text string, lines []string) (updated, diff, verb string)
}

func (a *addition) plan(ctx context.Context, env *states.Env, how adder) (states.Plan, error) {
	doc, err := a.read(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	chunks, err := a.load(ctx, env, doc.path)
	if err != nil {
		return states.Plan{}, err
	}
	content := strings.Join(chunks, "\x00")
	if chunks == nil {
		chunks = texts(a.Text)
	}
	lines := how.lacking(doc.text, chunks)
	if len(lines) == 0 && doc.Exists() {
		return states.Plan{Comment: "File " + doc.path + " is in correct state", Content: content}, nil
	}
	updated, diff, verb := how.add(doc.text, lines)
	plan := doc.edit("File "+doc.path+" is set to be updated", fmt.Sprintf("%s %d lines", verb, len(lines)), kit.Texts("diff", diff),
		kit.Steps(func(_ context.Context, w *host.Writer) error {
			return a.ensureParent(w, doc.path, host.Attrs{}, doc.notFound().Error())
		}, doc.rewrite(updated, "")))
	if plan.Content = content; !doc.Exists() {
		creation := planCreation(doc.path)
		plan.Preview, plan.Changes = creation.Preview, creation.Changes
	}
	return plan, nil
}

// linesLacking returns the lines of the chunks that are not yet held.
func linesLacking(chunks []string, held func(chunk string) bool) []string {
	var lines []string
	known := map[string]bool{}
	for _, chunk := range chunks {
		if _, asked := known[chunk]; !asked {
			known[chunk] = held(chunk)
		}
		if !known[chunk] {
			lines = append(lines, splitLines(chunk)...)
		}
	}
	return lines
}

type appended struct {
	addition
	IgnoreWhitespace bool `arg:"ignore_whitespace" doc:"Count the text as present whatever its spacing. False looks for it anywhere, as it is or as a regular expression."`
}

func newAppended() *appended {
	return &appended{addition: addition{fragments: defaultFragments()}, IgnoreWhitespace: true}
}

func (a *appended) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	return a.plan(ctx, env, a)
}

func (a *appended) lacking(text string, chunks []string) []string {
	if a.IgnoreWhitespace {
		return linesLacking(chunks, loosen(text).holds)
	}
	return linesLacking(chunks, func(chunk string) bool {
		if strings.Contains(text, strings.Join(splitLines(chunk), "\n")) {
			return true
		}
		found, _ := search(text, chunk, regex.Multiline) // text need not be a valid expression
		return found
	})
}

func (*appended) add(text string, lines []string) (updated, diff, verb string) {
	before := kit.Join(splitLines(text))
	diff = diffText(before, before+kit.Join(lines))
	// Salt's diff for this state has a blank line after each heading, and no final newline.
	if parts := strings.SplitAfterN(diff, "\n", 4); len(parts) == 4 {
		diff = strings.TrimSuffix(strings.Join(parts, "\n"), "\n")
	}
	return terminated(text, "\n") + kit.Join(lines), diff, "Appended"
}

type prepended struct {
	addition
	Header bool `arg:"header" doc:"The text must be at the very start, not just somewhere in the file."`
}

func newPrepended() *prepended { return &prepended{addition: addition{fragments: defaultFragments()}} }

func (p *prepended) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	return p.plan(ctx, env, p)
}

func (p *prepended) lacking(text string, chunks []string) []string {
	if !p.Header {
		return linesLacking(chunks, loosen(text).holds)
	}
	lines := linesLacking(chunks, func(string) bool { return false })
	if present := splitLines(text); slices.Equal(present[:min(len(present), len(lines))], lines) {
		return nil
	}
	return lines
}

func (*prepended) add(text string, lines []string) (updated, diff, verb string) {
	updated = kit.Join(lines) + text
	return updated, diffText(text, updated), "Prepended"
}
