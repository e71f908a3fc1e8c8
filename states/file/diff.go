package file

import (
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

const (
	// maxDiffInput is the size of the largest file that gets a diff.
	maxDiffInput = 1 << 20
	// maxDiff is the length at which a diff is cut.
	maxDiff = 128 << 10

	hiddenDiff = "<show_changes=False>"
	largeDiff  = "Replace large file"
)

// diffText describes the change from old to updated as Salt does: a unified
// diff with no file names, or a few words if either is binary.
func diffText(old, updated string) string {
	switch oldIsText, newIsText := isText(old), isText(updated); {
	case !oldIsText && !newIsText:
		return "Replace binary file"
	case !oldIsText:
		return "Replace binary file with text file"
	case !newIsText:
		return "Replace text file with binary file"
	case len(old) > maxDiffInput || len(updated) > maxDiffInput:
		return largeDiff
	}
	return printable(udiff.Unified("", "", old, updated))
}

// printable bounds a diff, and reads it as Latin-1 unless it is UTF-8.
func printable(diff string) string {
	if !utf8.ValidString(diff) {
		diff = widen(diff)
	}
	if len(diff) > maxDiff {
		return diff[:strings.LastIndexByte(diff[:maxDiff], '\n')+1] + "[the rest of the diff is left out]\n"
	}
	return diff
}

// diffContent is diffText from the file that is there to content, reading no more than a diff needs.
func diffContent(ctx context.Context, machine *host.Reader, found *entry, content *source.File) (string, error) {
	old, err := head(machine.Open(found.path))
	if err != nil {
		return "", err
	}
	if found.Size > maxDiffInput {
		return diffText(old, old), nil // the words for its kind, without a download
	}
	updated, err := head(content.Open(ctx))
	if _, wrong := errors.AsType[*source.Mismatch](err); wrong {
		return "Checksum differs", nil // as in Salt, it is the action that fails
	}
	return diffText(old, updated), err
}

// head reads just enough of a file to tell that it is too large for a diff.
func head(file io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, maxDiffInput+1))
	return string(start), err
}

// isText judges content by its start, with Salt's thresholds.
func isText(content string) bool {
	const sample, oddPercent = 512, 30
	start := content[:min(len(content), sample)]
	if strings.Contains(start, "\x00") {
		return false
	}
	odd := 0
	for i, c := range start {
		if c == utf8.RuneError && utf8.FullRuneInString(start[i:]) {
			odd++
		}
	}
	return odd*100 <= len(start)*oddPercent
}
