package functions

import (
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

const syncKinds = `beacons clouds engines executors grains log_handlers matchers modules output pillar proxymodules
	renderers returners sdb serializers states thorium tops utils wrapper`

// masterFunctions talk to the master in Salt. With none, there is nothing to fetch or send.
func masterFunctions() []render.Function {
	answer := func(name, doc string, result func() value.Value) render.Function {
		return pure(name, doc, anyArgs{}, func(*anyArgs) (value.Value, error) { return result(), nil })
	}
	emptyDict := func() value.Value { return &value.Dict{} }
	yes, nothing := func() value.Value { return value.Bool(true) }, func() value.Value { return value.None }
	functions := []render.Function{
		answer("mine.update", "Returns None: without a master there is no mine.", nothing),
		answer("minion.list", "Returns empty lists: without a master there are no minions' keys.",
			emptyLists("minions minions_pre minions_rejected minions_denied")),
		answer("saltutil.clear_cache", "Succeeds: there is no cache of files or modules.", yes),
		answer("sys.reload_modules", "Returns None: there are no Python modules to load.", nothing),
		answer("mine.get", "Returns an empty dict: without a master there is no mine.", emptyDict),
		answer("match.data", "Returns False, as it always does in Salt 3007.", func() value.Value { return value.Bool(false) }),
		answer("saltutil.sync_all", "Returns empty lists: there are no Python modules to copy.", emptyLists(syncKinds)),
	}
	for _, kind := range strings.Fields("pillar grains modules matchers") {
		functions = append(functions, answer("saltutil.refresh_"+kind, "Succeeds: every run starts afresh.", yes))
	}
	for _, verb := range strings.Fields("send delete flush") {
		functions = append(functions, answer("mine."+verb, "Succeeds, and keeps nothing: without a master there is no mine.", yes))
	}
	for _, kind := range strings.Fields(syncKinds) {
		functions = append(functions, answer("saltutil.sync_"+kind, "Returns an empty list: there are no Python modules to copy.",
			func() value.Value { return &value.List{} }))
	}
	return functions
}

func emptyLists(keys string) func() value.Value {
	return func() value.Value {
		lists := &value.Dict{}
		for key := range strings.FieldsSeq(keys) {
			lists.Set(key, &value.List{})
		}
		return lists
	}
}
