package test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

type checkPillar struct {
	watcher
	Present    []string `arg:"present" doc:"Keys that must exist."`
	Boolean    []string `arg:"boolean" doc:"Keys that must be booleans."`
	Integer    []string `arg:"integer" doc:"Keys that must be whole numbers."`
	String     []string `arg:"string" doc:"Keys that must be text."`
	Listing    []string `arg:"listing" doc:"Keys that must be lists."`
	Dictionary []string `arg:"dictionary" doc:"Keys that must be mappings."`
	Verbose    bool     `arg:"verbose" doc:"Also list the keys that pass."`
}

func (s *checkPillar) Validate() error {
	if len(slices.Concat(s.Present, s.Boolean, s.Integer, s.String, s.Listing, s.Dictionary)) == 0 {
		return errors.New("test.check_pillar needs at least one key to check")
	}
	return nil
}

func (s *checkPillar) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	pillar, err := env.Render.Pillar(ctx)
	if err != nil {
		return states.Plan{}, err
	}
	var faults, passes strings.Builder
	check := func(keys []string, types ...string) {
		for _, key := range keys {
			switch found := data.Traverse(pillar, key, ":"); {
			case value.IsNone(found):
				fmt.Fprintf(&faults, "Pillar key \"%s\" is missing.\n", key)
			case len(types) > 0 && !slices.Contains(types, found.Type()):
				fmt.Fprintf(&faults, "Pillar key \"%s\" is not <class '%s'>.\n", key, types[0])
			case s.Verbose:
				fmt.Fprintf(&passes, "- %s\n", key)
			}
		}
	}
	check(s.Present)
	check(s.Boolean, "bool")
	check(s.Integer, "int", "bool")
	check(s.String, "str")
	check(s.Listing, "list")
	check(s.Dictionary, "dict", "OrderedDict")
	comment := faults.String()
	if passes.Len() > 0 {
		comment += "Those keys passed the check:\n" + passes.String()
	}
	if faults.Len() > 0 {
		return states.Plan{}, errors.New(comment)
	}
	return states.Plan{Comment: comment}, nil
}
