// Package builtins holds the filters, tests and globals of Jinja and of Salt.
// Where both define a name, it has Salt's meaning.
package builtins

import (
	"iter"
	"maps"
	"sync"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

type library struct {
	filters, tests py.Table
	globals        map[string]value.Value
}

var loaded = sync.OnceValue(func() *library {
	l := &library{filters: make(py.Table, 192), tests: make(py.Table, 48), globals: globals()}
	l.addTests()
	l.addSelectors()
	for _, add := range []func(py.Table){
		addText, addMarkup, addNumbers, addSequences, addSerialisers, addRegex,
		addConversions, addSets, addData, addCombinatorics, addHashes, addChance, addNetwork, addMachine,
	} {
		add(l.filters)
	}
	return l
})

// Filter returns the filter of that name, or nil.
func Filter(name string) *py.Builtin { return loaded().filters[name] }

// FilterNames yields the name of every filter.
func FilterNames() iter.Seq[string] { return maps.Keys(loaded().filters) }

// Test returns the test of that name, or nil.
func Test(name string) *py.Builtin { return loaded().tests[name] }

// Global returns the global function of that name, or nil.
func Global(name string) value.Value { return loaded().globals[name] }

// mapItems returns what change makes of each item.
func mapItems[T any](items []value.Value, change func(value.Value) T) []T {
	changed := make([]T, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// keepItems returns the items that are wanted.
func keepItems(items []value.Value, wanted func(value.Value) bool) []value.Value {
	var kept []value.Value
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// method calls a method that subject is known to have.
func method(c py.Call, subject value.Value, name string, args ...value.Value) value.Value {
	return py.MethodsNamed(name).For(subject).Invoke(c.Runtime, subject, value.Args{Positional: args})
}

// is reports whether v has the Go type T.
func is[T any](v value.Value) bool {
	_, ok := v.(T)
	return ok
}

func isString(v value.Value) bool { return is[value.Str](v) || is[value.Markup](v) }
