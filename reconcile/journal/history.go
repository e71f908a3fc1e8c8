package journal

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"os"
	"slices"

	"github.com/brine/brine/reconcile/report"
)

const (
	historyFile    = "history.jsonl"
	oldHistoryFile = "history.old.jsonl"
	// HistoryLimit bounds the two files together.
	HistoryLimit = 4 << 20
	// maxText bounds one comment, change or error in a record, and maxRunText all those of a run.
	maxText    = 16 << 10
	maxRunText = 512 << 10
	// maxRunStates keeps one run from pushing all the others out.
	maxRunStates = 500
)

// AppendHistory adds a run, and drops the oldest ones to make room.
func (f Folder) AppendHistory(run report.Run) error {
	line, err := encode(abridged(shortened(run)))
	if err != nil {
		return err
	}
	path := f.path(historyFile)
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(line)) > HistoryLimit/2 {
		if err := os.Rename(path, f.path(oldHistoryFile)); err != nil {
			return err
		}
	}
	file, err := openLines(path)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return cmp.Or(err, file.Close())
}

// openLines opens a file of lines for appending, after any line that a crash or a full disk cut short.
func openLines(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	last := []byte{'\n'}
	info, err := file.Stat()
	if err == nil && info.Size() > 0 {
		_, err = file.ReadAt(last, info.Size()-1)
	}
	if err == nil && last[0] != '\n' {
		_, err = file.WriteString("\n")
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// History yields the recorded runs, newest first.
func (f Folder) History() iter.Seq2[report.Run, error] {
	return func(yield func(report.Run, error) bool) {
		for _, name := range []string{historyFile, oldHistoryFile} {
			content, err := f.read(name)
			if err != nil {
				yield(report.Run{}, err)
				return
			}
			for _, line := range slices.Backward(slices.Collect(bytes.Lines(content))) {
				run, err := decode[report.Run](f.path(name), line)
				if !errors.Is(err, ErrDamaged) && !yield(run, err) {
					return
				}
			}
		}
	}
}

// shortened leaves out all but maxRunStates of a run's states. Failures and drift are the last to go.
func shortened(run report.Run) report.Run {
	if run.Omitted = max(len(run.States)-maxRunStates, 0); run.Omitted == 0 {
		return run
	}
	var urgent, others []report.State
	for _, state := range run.States {
		if state.Status == report.StateFailed || state.Cause == report.Drift {
			urgent = append(urgent, state)
		} else {
			others = append(others, state)
		}
	}
	run.States = append(urgent, others...)[:maxRunStates]
	return run
}

// abridged returns a run fit for keeping: no private changes, and bounded text.
func abridged(run report.Run) report.Run {
	run = run.Public()
	budget := maxRunText
	clip := func(text string) string {
		text = report.Clip(text, min(maxText, max(budget, 0)))
		budget -= len(text)
		return text
	}
	stageErrors := map[report.Stage]string{}
	for stage, text := range run.Errors {
		stageErrors[stage] = clip(text)
	}
	run.Errors = stageErrors
	// Comments come first: they say why a state failed.
	for i := range run.States {
		run.States[i].Comment = clip(run.States[i].Comment)
	}
	for i := range run.States {
		run.States[i].Changes = clip(run.States[i].Changes)
	}
	return run
}
