package cron

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type envAbsent struct {
	Name string `arg:"name,required" doc:"The variable."`
	owner
}

func (e *envAbsent) Validate() error {
	return cmp.Or(e.owner.Validate(), kit.Word("name", e.Name), kit.Without("=", "name", e.Name))
}

func (e *envAbsent) picks(v variable) bool { return v.name == e.Name }

func (e *envAbsent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	t, err := e.readForRemoval(ctx, env.Host)
	if !slices.ContainsFunc(t.variables, e.picks) {
		return alreadyAbsent("Cron env " + e.Name), err
	}
	t.variables = slices.DeleteFunc(slices.Clone(t.variables), e.picks)
	return removed.plan(t, "Cron env", e.Name), nil
}

type envPresent struct {
	envAbsent
	Value string `arg:"value" doc:"Its value."`
}

func (e *envPresent) text() string { return cmp.Or(strings.TrimSpace(e.Value), `""`) }

func (e *envPresent) Validate() error {
	return cmp.Or(e.envAbsent.Validate(), kit.Line("value", e.text()))
}

func (e *envPresent) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	t, err := readTab(ctx, env.Host, e.User)
	if kit.LacksUser(err) {
		return kit.OnTrust("Cron env "+e.Name+" is set to be added", err), nil
	} else if err != nil {
		return states.Plan{}, err
	}
	change := added
	if slices.ContainsFunc(t.variables, e.picks) {
		change = updated
		if !slices.ContainsFunc(t.variables, func(v variable) bool { return e.picks(v) && v.text != e.text() }) {
			return kit.Settled("Cron env %s already present", e.Name), nil
		}
	}
	t.variables = append(slices.DeleteFunc(slices.Clone(t.variables), e.picks), variable{line: e.Name + "=" + e.text()})
	return change.plan(t, "Cron env", e.Name), nil
}
