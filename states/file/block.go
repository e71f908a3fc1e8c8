package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/states"
)

type block struct {
	target
	MarkerStart       string `arg:"marker_start" doc:"Text in the line before the block."`
	MarkerEnd         string `arg:"marker_end" doc:"Text in the line after the block."`
	Content           string `arg:"content" doc:"The block. Accumulated text follows it, and then that of the sources."`
	AppendIfNotFound  bool   `arg:"append_if_not_found" doc:"If the markers are absent, add the block at the end."`
	PrependIfNotFound bool   `arg:"prepend_if_not_found" doc:"If they are absent, add it at the start."`
	InsertBeforeMatch string `arg:"insert_before_match" doc:"If they are absent, add it before the first line that this regular expression matches."`
	InsertAfterMatch  string `arg:"insert_after_match" doc:"If they are absent, add it after that line."`
	AppendNewline     *bool  `arg:"append_newline" doc:"Add a newline to the block. By default, only if it ends in none."`
	fragments
	backup
	diffShown
}

func newBlock() *block {
	return &block{
		MarkerStart: "#-- start managed zone --", MarkerEnd: "#-- end managed zone --",
		fragments: defaultFragments(), backup: defaultBackup(), diffShown: diffShown{true},
	}
}

func (b *block) Validate() error {
	places := []bool{b.AppendIfNotFound, b.PrependIfNotFound, b.InsertBeforeMatch != "", b.InsertAfterMatch != ""}
	if len(slices.DeleteFunc(places, func(given bool) bool { return !given })) > 1 {
		return errors.New("a new block has one place: choose append_if_not_found, prepend_if_not_found, insert_before_match or insert_after_match")
	}
	if b.MarkerStart == "" || b.MarkerEnd == "" {
		return errors.New("marker_start and marker_end cannot be empty")
	}
	return cmp.Or(b.validate(), b.target.Validate())
}

func (b *block) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	doc, err := b.readExisting(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	content := b.Content
	if collected := accumulatorsFor(env, doc.path); collected != nil {
		if content != "" {
			content += "\n"
		}
		content += strings.Join(collected.linesFor(env.Chunk.ID), "\n")
	}
	loaded, err := b.load(ctx, env, doc.path)
	if err != nil {
		return states.Plan{}, err
	}
	content += strings.Join(loaded, "")
	text, err := b.apply(doc.text, content)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Encountered error managing block: %w", err)
	}
	doc.backupKeepsOwner = true
	plan := b.planText(doc, text, "Changes would be made", b.Backup)
	plan.Content = content
	return plan, nil
}

// apply returns text with content in every marked block, or in a new one.
func (b *block) apply(text, content string) (string, error) {
	if strings.Contains(content, b.MarkerEnd) {
		return "", errors.New("the content holds marker_end, so the block would grow on every run")
	}
	eol := eolOf(text)
	if *cmp.Or(b.AppendNewline, new(!strings.HasSuffix(content, "\n"))) {
		content += "\n"
	}
	content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\n", eol)
	var updated strings.Builder
	inside, found := false, false
	for line := range strings.Lines(text) {
		if !inside {
			inside = strings.Contains(line, b.MarkerStart)
			updated.WriteString(line)
		} else if at := strings.Index(line, b.MarkerEnd); at >= 0 {
			inside, found = false, true
			updated.WriteString(content + trimEOL(line[at:]) + eol)
		}
	}
	switch {
	case inside:
		return "", errors.New("Unterminated marked block. End of file reached before marker_end.")
	case found:
		return updated.String(), nil
	}
	return b.insert(text, b.MarkerStart+eol+content+b.MarkerEnd+eol, eol)
}

func (b *block) insert(text, marked, eol string) (string, error) {
	notFound := errors.New("Cannot edit marked block. Markers were not found in file.")
	anchor := cmp.Or(b.InsertBeforeMatch, b.InsertAfterMatch)
	switch {
	case b.PrependIfNotFound:
		return marked + text, nil
	case b.AppendIfNotFound:
		return terminated(text, eol) + marked, nil
	case anchor == "":
		return "", notFound
	}
	pattern, err := regex.Compile(anchor, 0)
	if err != nil {
		return "", err
	}
	at := 0
	for line := range strings.Lines(text) {
		match, err := pattern.Search(line)
		if match == nil || b.InsertAfterMatch != "" {
			at += len(line)
		}
		if match != nil || err != nil {
			return terminated(text[:at], eol) + marked + text[at:], err
		}
	}
	return "", notFound
}
