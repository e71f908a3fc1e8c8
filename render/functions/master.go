package functions

import (
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

// masterFunctions talk to the master in Salt. With none, there is nothing to fetch or send.
func masterFunctions() []render.Function {
	answer := func(name, doc string, result func() value.Value) render.Function {
		return pure(name, doc, anyArgs{}, func(*anyArgs) (value.Value, error) { return result(), nil })
	}
	emptyDict := func() value.Value { return &value.Dict{} }
	functions := []render.Function{
		answer("mine.get", "Returns an empty dict: without a master there is no mine.", emptyDict),
		answer("match.data", "Returns False, as it always does in Salt 3007.", func() value.Value { return value.Bool(false) }),
		answer("saltutil.sync_all", "Returns an empty dict: there are no Python modules to copy.", emptyDict),
	}
	for _, kind := range strings.Fields("pillar grains modules matchers") {
		functions = append(functions, answer("saltutil.refresh_"+kind, "Succeeds: every run starts afresh.",
			func() value.Value { return value.Bool(true) }))
	}
	for _, kind := range strings.Fields("beacons engines executors grains log_handlers matchers modules output pillar renderers returners sdb serializers states utils") {
		functions = append(functions, answer("saltutil.sync_"+kind, "Returns an empty list: there are no Python modules to copy.",
			func() value.Value { return &value.List{} }))
	}
	return functions
}
