// Package debconf answers Debian packages' questions before they are asked.
package debconf

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// Module returns the debconf states.
func Module() states.Module {
	return states.Module{States: []states.Definition{
		{Name: "debconf.set", Doc: "Sets answers to a package's questions.", New: func() states.State { return &set{} }},
		{Name: "debconf.set_file", Doc: "Sets the answers in a preseed file.", New: func() states.State { return &setFile{} }},
	}}
}

// answer is one line of debconf-set-selections' input.
type answer struct{ owner, question, kind, text string }

// question is what debconf has stored.
type question struct {
	text   string
	owners []string
	seen   bool
}

func (a answer) isSet(stored map[string]question) bool {
	q, known := stored[a.question]
	if a.kind == "seen" {
		return known && q.seen == (a.text == "true")
	}
	return q.text == a.text && slices.Contains(q.owners, a.owner)
}

// readStored reads debconf's database at its usual place, in which passwords have a file of their own.
func readStored(h *host.Reader) (map[string]question, error) {
	return host.Memo(h, "debconf answers", func() (map[string]question, error) {
		stored := map[string]question{}
		for _, path := range []string{"/var/cache/debconf/config.dat", "/var/cache/debconf/passwords.dat"} {
			file, err := kit.Read(h, path)
			if err != nil {
				return nil, err
			}
			parseStored(file.Lines, stored)
		}
		return stored, nil
	})
}

func parseStored(lines []string, stored map[string]question) {
	var name string
	var q question
	for _, line := range lines {
		switch field, text, _ := strings.Cut(line, ": "); field {
		case "Name":
			name, q = text, question{}
		case "Value":
			q.text = text
		case "Owners":
			q.owners = strings.Split(text, ", ")
		case "Flags":
			q.seen = strings.Contains(text, "seen")
		}
		stored[name] = q
	}
}

// compare returns the answers that are not set yet, and the questions of the others.
func compare(h *host.Reader, answers []answer) (due []answer, unchanged []string, err error) {
	stored, err := readStored(h)
	for _, a := range answers {
		if a.isSet(stored) {
			unchanged = append(unchanged, a.question)
		} else {
			due = append(due, a)
		}
	}
	return due, unchanged, err
}

func planAnswers(due []answer, preview, done string) states.Plan {
	if len(due) == 0 {
		return kit.Settled("All specified answers are already set")
	}
	var input strings.Builder
	pending, changes := value.NewDict(len(due)), value.NewDict(len(due))
	for _, a := range due {
		fmt.Fprintln(&input, a.owner, a.question, a.kind, a.text)
		if a.kind == "password" {
			a.text = "(password hidden)"
		}
		pending.Set(a.question, value.Str("New value: "+a.text))
		changes.Set(a.question, value.Str(a.text))
	}
	plan := kit.Act(preview, done, changes, func(ctx context.Context, w *host.Writer) error {
		_, err := w.Do(ctx, host.Command{Args: []string{"debconf-set-selections"}, Stdin: strings.NewReader(input.String())})
		return err
	})
	plan.Changes = pending
	return plan
}

func (a answer) validate() error {
	kinds := []string{"string", "password", "boolean", "select", "multiselect", "note", "text", "error", "title", "seen"}
	if !slices.Contains(kinds, a.kind) {
		return fmt.Errorf("the type of %s must be one of %s", a.question, strings.Join(kinds, ", "))
	}
	if strings.HasSuffix(a.text, `\`) {
		return fmt.Errorf("the value of %s must not end in a backslash, which would join it to the next", a.question)
	}
	return cmp.Or(kit.Word("name", a.owner), kit.Word("data", a.question), kit.Line("data", a.text))
}

type set struct {
	Name string      `arg:"name,required" doc:"The package that asks."`
	Data *value.Dict `arg:"data,required" doc:"For each question, a mapping with its type and value."`
}

func (s *set) answers() ([]answer, error) {
	var answers []answer
	for name, given := range s.Data.All() {
		fields, _ := given.(*value.Dict)
		if !fields.Has("type") || !fields.Has("value") {
			return nil, fmt.Errorf("argument 'data': %s needs a type and a value", value.String(name))
		}
		a := answer{s.Name, value.String(name), value.String(fields.Get("type")), strings.TrimSpace(value.String(fields.Get("value")))}
		if a.kind == "boolean" {
			a.text = fmt.Sprint(fields.Get("value").Truth() && !strings.EqualFold(a.text, "false"))
		}
		if err := a.validate(); err != nil {
			return nil, err
		}
		answers = append(answers, a)
	}
	return answers, nil
}

func (s *set) Validate() error {
	_, err := s.answers()
	return err
}

func (s *set) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	answers, _ := s.answers() // Validate has seen them
	due, unchanged, err := compare(env.Host, answers)
	comment := ""
	if len(unchanged) > 0 {
		comment = "Unchanged answers: " + strings.Join(unchanged, " ") + " "
	}
	return planAnswers(due, comment, comment), err
}

type setFile struct {
	Name   string `arg:"name" doc:"Only a label."`
	Source string `arg:"source,required" doc:"The URL or path of the file, with a line for each answer: package, question, type and value."`
	source.Templating
}

func (s *setFile) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	file, err := source.Find(env, s.Source)
	if err == nil {
		file, err = s.Render(ctx, env, file, nil)
	}
	if err != nil {
		return states.Plan{}, err
	}
	defer file.Close()
	text, err := file.Text(ctx)
	if err != nil {
		return states.Plan{}, err
	}
	answers, err := parsePreseed(text)
	if err != nil {
		return states.Plan{}, fmt.Errorf("%s: %w", file.URL, err)
	}
	due, _, err := compare(env.Host, answers)
	plan := planAnswers(due, "Debconf selections would have been set.", "Debconf selections were set.")
	plan.Content = text
	return plan, err
}

func parsePreseed(text string) ([]answer, error) {
	var answers []answer
	continued := ""
	for i, line := range kit.Split(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(continued + strings.TrimSpace(line))
		if start, more := strings.CutSuffix(line, `\`); more {
			continued = strings.TrimSpace(start) + " "
			continue
		}
		if continued = ""; line == "" || line[0] == '#' {
			continue
		}
		words := strings.Fields(line)
		if len(words) < 3 {
			return nil, fmt.Errorf("line %d needs a package, a question and a type", i+1)
		}
		for _, word := range words[:3] {
			line = strings.TrimSpace(line[len(word):])
		}
		a := answer{words[0], words[1], words[2], line}
		if err := a.validate(); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		answers = append(answers, a)
	}
	return answers, nil
}
