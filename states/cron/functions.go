package cron

import (
	"context"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

func functions() []states.Function {
	query := func(name, doc string, answer func(tab) value.Value) states.Function {
		return states.Func(name, doc, owner{User: "root"}, func(ctx context.Context, c states.Caller, a *owner) (value.Value, error) {
			if err := a.Validate(); err != nil {
				return nil, err
			}
			t, err := a.readForRemoval(ctx, c.Host.Reader)
			return answer(t), err
		})
	}
	return []states.Function{
		query("cron.raw_cron", "Returns a user's crontab as text.", func(t tab) value.Value { return value.Str(t.text) }),
		query("cron.list_tab", "Describes a user's crontab.", describeTab),
		query("cron.ls", "Is cron.list_tab.", describeTab),
	}
}

func describeTab(t tab) value.Value {
	timed, special, variables := value.NewList(), value.NewList(), value.NewList()
	for _, j := range t.jobs {
		if j.special() {
			special.Items = append(special.Items, describeJob(j))
		} else {
			timed.Items = append(timed.Items, describeJob(j))
		}
	}
	for _, v := range t.variables {
		variables.Items = append(variables.Items, kit.Texts("name", v.name, "value", v.text))
	}
	return value.DictOf(value.Pair("pre", value.Strs(t.above)), value.Pair("crons", timed),
		value.Pair("special", special), value.Pair("env", variables))
}

func describeJob(j *job) *value.Dict {
	described := kit.Texts("cmd", j.command, "identifier", j.identifier, "comment", j.comment)
	if j.identifier == "" {
		described.Set("identifier", value.None)
	}
	if len(j.lines) == 1 {
		described.Set("comment", value.None)
	}
	described.Set("commented", value.Bool(j.disabled))
	if j.special() {
		described.Set("spec", value.Str(j.times[0]))
		return described
	}
	for i, field := range timeFields {
		described.Set(field.name, value.Str(j.times[i]))
	}
	return described
}
