package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// verb is what a state does with a rule. Its formats take the name, the command and the family.
type verb struct {
	flag                                      string
	settled, preview, done, savedDone, failed string
}

const (
	setFormat    = "Set iptables rule for %[1]s to: %[2]s for %[3]s"
	savedFormat  = " saved iptables rule %[1]s for %[3]s\n%[2]s"
	failedFormat = " iptables rule for %[1]s.\nAttempted rule was %[2]s for %[3]s"
)

var (
	appending = verb{
		"-A", "iptables rule for %s already set (%s) for %s", "iptables rule for %s needs to be set (%s) for %s",
		setFormat, "Set and" + savedFormat, "Failed to set" + failedFormat,
	}
	inserting = verb{
		"-I", "iptables rule for %[1]s already set for %[3]s (%[2]s)", "iptables rule for %[1]s needs to be set for %[3]s (%[2]s)",
		setFormat, "Set and" + savedFormat, "Failed to set" + failedFormat,
	}
	deleting = verb{
		"-D", "iptables rule for %[1]s already absent for %[3]s (%[2]s)", "iptables rule for %[1]s needs to be deleted for %[3]s (%[2]s)",
		"Delete iptables rule for %[1]s %[2]s", "Deleted and" + savedFormat, "Failed to delete" + failedFormat,
	}
)

type rule struct {
	place
	Chain    string `arg:"chain" doc:"The chain."`
	Position int    `arg:"position" doc:"For insert, its place from 1, or from -1 at the end. For delete, the place to empty on every run."`
	saving
	Options *value.Dict `arg:"**"`
}

type rules struct {
	verb *verb
	rule
	Several []*value.Dict `arg:"rules" doc:"Several rules, each a mapping of these same arguments."`
}

// step is a rule that has been checked and built.
type step struct {
	rule
	*verb
	*builder
}

func (s *rules) steps() ([]step, error) {
	given := []rule{s.rule}
	if s.Several != nil {
		given = make([]rule, len(s.Several))
		for i, arguments := range s.Several {
			given[i].place = s.place
			named := kit.Texts("name", s.Name)
			named.Update(arguments)
			if err := args.Bind(&given[i], value.Args{Keywords: named}); err != nil {
				return nil, err
			}
		}
	}
	steps := make([]step, len(given))
	for i, r := range given {
		built, err := build(r.Options)
		switch {
		case r.Chain == "":
			err = errors.New("Error: Chain needs to be specified")
		case s.verb == &inserting && r.Position == 0:
			err = errors.New("iptables.insert needs a position; for the end of the chain, use iptables.append")
		case s.verb == &deleting && r.Position != 0:
			err = nil
		}
		if err = cmp.Or(err, r.Validate(), kit.Word("chain", r.Chain)); err != nil {
			return nil, err
		}
		steps[i] = step{r, s.verb, built}
	}
	return steps, nil
}

func (s *rules) Validate() error {
	_, err := s.steps()
	return err
}

func (s *rules) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	steps, err := s.steps()
	if err != nil {
		return states.Plan{}, err
	}
	if s.Several == nil {
		return steps[0].plan(ctx, env)
	}
	var all states.Plan
	var comments []string
	for _, step := range steps {
		plan, err := step.plan(ctx, env)
		if err != nil {
			return states.Plan{}, err
		}
		if comments = append(comments, cmp.Or(plan.Preview, plan.Comment)); plan.Do != nil {
			all.Motive = max(all.Motive, plan.Motive)
			all.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
				return applyEach(ctx, env, w, steps)
			}
		}
	}
	all.Comment = strings.Join(comments, "\n")
	return all, nil
}

// applyEach plans each rule at its turn, since one may repeat or move another.
func applyEach(ctx context.Context, env *states.Env, w *host.Writer, steps []step) (states.Outcome, error) {
	var all states.Outcome
	var comments, changed []string
	for _, step := range steps {
		plan, err := step.plan(ctx, env)
		outcome := states.Outcome{Comment: plan.Comment}
		if err == nil && plan.Do != nil {
			outcome, err = plan.Do(ctx, w)
		}
		if err != nil {
			return all, err
		}
		if comments = append(comments, outcome.Comment); outcome.Changes.Len() > 0 {
			changed = append(changed, step.Name)
			all.Changes = kit.Change("locale", value.Strs(changed))
		}
	}
	all.Comment = strings.Join(comments, "\n")
	return all, nil
}

func (s step) byPosition() bool { return s.verb == &deleting && s.Position != 0 }

// exists asks iptables, which alone knows every spelling of a rule. A rule that
// names a chain which is yet to come is refused, and so does not exist.
func (s step) exists(ctx context.Context, r *host.Reader) (bool, error) {
	const firstFault = 3 // the table, the lock or the permission; lower statuses are about the rule
	out, err := r.Query(ctx, host.Argv(s.argv(append([]string{"-C", s.Chain}, s.words...)...)...))
	if err == nil && out.Code >= firstFault {
		err = fmt.Errorf("%s: %s", s.program(), strings.TrimSpace(out.Stderr))
	}
	return out.Code == 0, err
}

func (s step) plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	program, err := kit.Program(env.Host, s.program())
	if err != nil {
		return states.Plan{}, err
	}
	position := ""
	if s.Position != 0 {
		position = strconv.Itoa(s.Position)
	}
	command := strings.TrimSpace(strings.Join(slices.Concat([]string{program, "--wait", "-t", s.Table, s.verb.flag, s.Chain, position}, s.shown), " "))
	say := func(format string) string { return fmt.Sprintf(format, s.Name, command, s.Family) }
	path := s.path(env.Render, s.Family)
	if !s.byPosition() {
		if exists, err := s.exists(ctx, env.Host); err != nil {
			return states.Plan{}, err
		} else if exists != (s.verb == &deleting) {
			return s.planSave(ctx, env.Host, path, say(s.settled))
		}
	}
	done, action := say(s.done), kit.Action(s.apply).Or("%s", say(s.failed))
	if path != "" {
		done, action = say(s.savedDone)+"\n"+wrote(path), kit.Steps(action, s.save(path))
	}
	plan := kit.Act(say(s.preview), done, s.changes(), action)
	if s.byPosition() {
		plan.Motive = env.CommandMotive()
	}
	return plan, nil
}

func wrote(path string) string { return `Wrote the rules to "` + path + `"` }

// planSave is for a rule that is right, and may still be missing from the saved file.
func (s step) planSave(ctx context.Context, r *host.Reader, path, settled string) (states.Plan, error) {
	if path == "" || s.verb == &deleting {
		return states.Plan{Comment: settled}, nil
	}
	if saved, err := s.saved(ctx, r, path); saved || err != nil {
		return states.Plan{Comment: settled}, err
	}
	return kit.Act(settled+"\nThe rules need to be saved to "+path, settled+"\n"+wrote(path), nil, s.save(path)), nil
}

func (s step) apply(ctx context.Context, w *host.Writer) error {
	words, position := []string{s.verb.flag, s.Chain}, s.Position
	if s.verb == &appending || position == 0 {
		return s.run(append(words, s.words...)...)(ctx, w)
	}
	if position < 0 {
		chains, err := s.chains(ctx, w.Reader)
		if err != nil {
			return err
		}
		position = max(1, cmp.Or(chains[s.Chain], &chain{}).rules+position+1)
	}
	if words = append(words, strconv.Itoa(position)); s.verb == &inserting {
		words = append(words, s.words...)
	}
	return s.run(words...)(ctx, w)
}
