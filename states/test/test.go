// Package test holds the states that touch nothing, for trying requisites out and for stopping a run with a message.
package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Module returns the test states.
func Module() states.Module {
	fixedState := func(name, doc string, succeeds, changes bool) states.Definition {
		return states.Definition{Name: name, Doc: doc, New: func() states.State { return &fixed{succeeds: succeeds, changes: changes} }}
	}
	return states.Module{States: []states.Definition{
		{Name: "test.nop", Doc: "Does nothing: a place to gather requisites.", New: func() states.State { return &nop{} }},
		fixedState("test.succeed_without_changes", "Succeeds.", true, false),
		fixedState("test.succeed_with_changes", "Succeeds, and reports a change.", true, true),
		fixedState("test.fail_without_changes", "Fails.", false, false),
		fixedState("test.fail_with_changes", "Fails, and reports a change.", false, true),
		{
			Name: "test.configurable_test_state", Doc: "Ends as its arguments say.", Strict: true, Ignored: []string{"warnings"},
			New: func() states.State { return &configurable{Changes: "True", Result: "True"} },
		},
		{Name: "test.show_notification", Doc: "Shows a message.", New: func() states.State { return &notification{} }},
		{Name: "test.check_pillar", Doc: "Fails unless pillar keys exist, with the right types.", Strict: true, New: func() states.State { return &checkPillar{} }},
	}, Functions: []states.Function{
		states.Func("test.provider", "Names the Salt module that would serve a family of functions here.", providerCall{}, provider),
	}}
}

// lines is text, or a list with an item for each line.
type lines string

func (l *lines) DecodeArg(v value.Value) error {
	items := value.Listed(v)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.String(item)
	}
	*l = lines(strings.Join(texts, "\n"))
	return nil
}

// watcher gives every test state its reaction.
type watcher struct{}

func (watcher) React(_ context.Context, env *states.Env) (states.Plan, error) {
	given := env.Chunk.Args
	triggers := make([]string, len(env.Triggers))
	for i, node := range env.Triggers {
		triggers[i] = node.Chunk.Module + ": " + node.Chunk.ID
	}
	changes := value.DictOf(value.Pair("Requisites with changes", value.Strs(triggers)))
	if declared := given.Get("changes"); declared != nil && !declared.Truth() {
		changes = nil
	}
	comment := value.String(cmp.Or(given.Get("comment"), value.Value(value.Str("Watch statement fired."))))
	plan := ending(!given.Has("result") || given.Get("result").Truth(), changes, comment)
	plan.Inert = true
	return plan, nil
}

// ending is a plan that only reports.
func ending(succeeds bool, changes *value.Dict, comment string) states.Plan {
	return states.Plan{Motive: states.Always, Changes: changes, Do: func(context.Context, *host.Writer) (states.Outcome, error) {
		if !succeeds {
			return states.Outcome{Changes: changes}, errors.New(comment)
		}
		return states.Outcome{Comment: comment, Changes: changes}, nil
	}}
}

func pretendChanges() *value.Dict {
	return value.DictOf(value.Pair("testing", value.DictOf(
		value.Pair("old", value.Str("Unchanged")), value.Pair("new", value.Str("Something pretended to change")))))
}

// rehearsed makes a preview of plan end at once, with comment.
func rehearsed(plan states.Plan, succeeds bool, comment string) states.Plan {
	plan.Rehearse = ending(succeeds, plan.Changes, comment).Do
	return plan
}

type nop struct{ watcher }

func (*nop) Plan(context.Context, *states.Env) (states.Plan, error) {
	return states.Plan{Comment: "Success!"}, nil
}

type fixed struct {
	watcher
	Comment lines `arg:"comment" doc:"The result's comment."`

	succeeds, changes bool
}

func (s *fixed) Plan(context.Context, *states.Env) (states.Plan, error) {
	comment, fate := cmp.Or(string(s.Comment), "Success!"), "successful"
	if !s.succeeds {
		comment, fate = cmp.Or(string(s.Comment), "Failure!"), "failed"
	}
	switch {
	case s.changes:
		plan := ending(s.succeeds, pretendChanges(), comment)
		plan.Preview = "If we weren't testing, this would be " + fate + " with changes"
		return plan, nil
	case s.succeeds:
		return states.Plan{Comment: comment}, nil
	}
	return rehearsed(ending(false, nil, comment), false, "If we weren't testing, this would be a failure!"), nil
}

type configurable struct {
	watcher
	Changes      string `arg:"changes" doc:"Whether to report a change: True, False or Random."`
	Result       string `arg:"result" doc:"Whether to succeed: True, False or Random."`
	Comment      lines  `arg:"comment" doc:"The result's comment."`
	FailsPreview bool   `arg:"allow_test_mode_failure" doc:"Let a False result fail a preview too."`
}

func (s *configurable) Plan(context.Context, *states.Env) (states.Plan, error) {
	changes, changesErr := choice("changes", s.Changes)
	succeeds, resultErr := choice("result", s.Result)
	if err := cmp.Or(changesErr, resultErr); err != nil {
		return states.Plan{}, err
	}
	plan := ending(succeeds, nil, string(s.Comment))
	if changes {
		plan = ending(succeeds, pretendChanges(), string(s.Comment))
	}
	return rehearsed(plan, succeeds || !s.FailsPreview, cmp.Or(string(s.Comment), "This is a test")), nil
}

func choice(name, word string) (bool, error) {
	switch {
	case word == "True" || word == "False":
		return word == "True", nil
	case strings.EqualFold(word, "random"):
		return rand.IntN(2) == 0, nil
	}
	return false, fmt.Errorf("argument '%s' must be True, False or Random", name)
}

type notification struct {
	watcher
	Text lines `arg:"text" doc:"The message."`
}

func (s *notification) Plan(context.Context, *states.Env) (states.Plan, error) {
	if s.Text == "" {
		return states.Plan{}, errors.New("Missing required argument text.")
	}
	return states.Plan{Comment: string(s.Text)}, nil
}
