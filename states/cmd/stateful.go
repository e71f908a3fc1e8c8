package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"

	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// stateful is true, or a list that holds a test_name.
type stateful struct {
	on       bool
	testName string
}

func (s *stateful) DecodeArg(v value.Value) error {
	s.on = v == value.Bool(true)
	if items, _ := value.AsItems(v); len(items) > 0 {
		s.on = true
		options, _ := items[0].(*value.Dict)
		s.testName, _ = value.AsString(options.Get("test_name"))
	}
	return nil
}

// statefulOutcome takes a command's word for what it changed.
func statefulOutcome(end ending) (states.Outcome, error) {
	if end.Stdout == "" {
		return states.Outcome{Comment: end.Stderr}, nil
	}
	said, before, err := readReport(end.Stdout)
	if err != nil {
		return states.Outcome{Changes: end.dict()}, err
	}
	var outcome states.Outcome
	if comment := said.Delete("comment"); comment != nil {
		outcome.Comment = value.String(comment)
	}
	switch changed := strings.ToLower(value.String(said.Get("changed"))); changed {
	case "true", "yes", "1":
		end.Stdout = before
		outcome.Changes, outcome.Differed = end.dict(), true
		outcome.Changes.Update(said)
	case "false", "no", "0", "none":
	default:
		return outcome, fmt.Errorf("Failed parsing boolean value: %s", changed)
	}
	return outcome, nil
}

// readReport returns what a stateful command said, and the output before that.
func readReport(stdout string) (said *value.Dict, before string, err error) {
	if loaded, err := json.Load(stdout); err == nil {
		said, ok := loaded.(*value.Dict)
		if !ok {
			return nil, "", errors.New("script JSON output must be a JSON object (e.g., {})!")
		}
		return said, "", nil
	}
	cut := strings.LastIndexByte(stdout, '\n')
	pairs, err := shellquote.Split(stdout[cut+1:])
	said = value.NewDict(len(pairs))
	for _, pair := range pairs {
		name, text, _ := strings.Cut(pair, "=")
		said.Set(name, value.Str(text))
	}
	if err != nil || slices.ContainsFunc(pairs, func(pair string) bool { return !strings.Contains(pair, "=") }) {
		return nil, "", errors.New("Failed parsing script output! Stdout must be JSON or a line of name=value pairs.")
	}
	if cut < 0 { // of a lone line, Salt reports all but the last character
		_, size := utf8.DecodeLastRuneInString(stdout)
		cut = len(stdout) - size
	}
	return said, stdout[:cut], nil
}
