// Package environ sets the variables that a run's later commands start with.
package environ

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the environ state and functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{{
			Name: "environ.setenv", Doc: "Sets environment variables for the rest of the run.",
			New: func() states.State { return &setenv{} }, Strict: true,
			// Each run sets them afresh, so there is no minion to update; permanent is for Windows.
			Ignored: []string{"update_minion", "permanent"},
		}},
		Functions: functions(),
	}
}

type setenv struct {
	Name        string      `arg:"name,required" doc:"The variable, unless value is a mapping."`
	Value       value.Value `arg:"value,required" doc:"Its text, False, or a mapping of several variables."`
	FalseUnsets bool        `arg:"false_unsets" doc:"Let False remove a variable, and not just empty it."`
	ClearAll    bool        `arg:"clear_all" doc:"Treat every other variable as False."`
}

func (s *setenv) given() *value.Dict {
	if several, ok := s.Value.(*value.Dict); ok {
		return several
	}
	return kit.Change(s.Name, s.Value)
}

func (s *setenv) Validate() error {
	for key, v := range s.given().All() {
		text, isText := value.AsString(v)
		if !isText && v != value.Bool(false) {
			if _, several := s.Value.(*value.Dict); several {
				return fmt.Errorf("Failed to set environ variables: the value of %s must be quoted text, or False", value.String(key))
			}
			return errors.New("Environ value must be string, dict or False")
		}
		if err := cmp.Or(kit.Without("=\x00", "name", value.String(key)), kit.Without("\x00", "value", text)); err != nil {
			return err
		}
	}
	return nil
}

// wanted maps each variable to its text, or to None if it is to go.
func (s *setenv) wanted(r *host.Reader) *value.Dict {
	var cleared value.Value = value.Str("")
	if s.FalseUnsets {
		cleared = value.None
	}
	wanted := value.NewDict(1)
	if s.ClearAll {
		for name := range variables(r).All() {
			wanted.SetKey(name, cleared)
		}
	}
	for name, v := range s.given().All() {
		if v == value.Bool(false) {
			v = cleared
		}
		wanted.Set(value.String(name), v)
	}
	return wanted
}

func (s *setenv) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	wanted, current := s.wanted(env.Host), variables(env.Host)
	differs := func(e value.Entry) bool { return !value.Equal(cmp.Or(current.GetKey(e.Key), value.None), e.Value) }
	if !slices.ContainsFunc(wanted.Entries(), differs) {
		return states.Plan{
			Comment: "Environ values were already set with the correct values",
			Preview: "Environ values are already set with the correct values",
		}, nil
	}
	plan := kit.Act("Environ values will be changed", "Environ values were set", wanted, func(_ context.Context, w *host.Writer) error {
		export(w, wanted)
		return nil
	})
	// The variables belong to the run and not to the machine, so a preview's guards get them too.
	plan.Motive, plan.Inert, plan.Private = states.Always, true, true
	return plan, nil
}

func export(w *host.Writer, wanted *value.Dict) {
	for name, v := range wanted.All() {
		if value.IsNone(v) {
			w.Unsetenv(value.String(name))
		} else {
			w.Setenv(value.String(name), value.String(v))
		}
	}
}

func variables(r *host.Reader) *value.Dict {
	all := value.NewDict(0)
	for _, entry := range r.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		all.Set(name, value.Str(text))
	}
	return all
}
