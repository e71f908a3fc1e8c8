package py

import (
	"context"
	"slices"
	"time"

	"github.com/brine/brine/render/value"
)

// slowCall is how long a host's function runs before it counts as waiting.
const slowCall = 2 * time.Millisecond

// Callable is a function of the host.
type Callable interface {
	value.Value
	Call(ctx context.Context, a value.Args) (value.Value, error)
}

// Export returns arguments that the host may keep and walk. Any but the first may
// be undefined, as is a default that turns out not to be needed.
func (r *Runtime) Export(a value.Args) value.Args {
	exported := value.Args{Positional: slices.Clone(a.Positional), Keywords: a.Keywords}
	if len(a.Positional) > 0 && isBlank(a.Positional[0]) {
		exported.Positional[0] = value.Str("")
	}
	for i, v := range exported.Positional {
		exported.Positional[i] = r.plain(v)
	}
	entries := a.Keywords.Entries()
	for i, entry := range entries {
		entries[i].Value = r.plain(entry.Value)
	}
	return exported
}

// plain turns the collections that only this package knows into lists.
func (r *Runtime) plain(v value.Value) value.Value {
	switch v.(type) {
	case *Iterator, *View, Range, Group:
		v = value.NewList(slices.Clone(r.Items(v))...)
	}
	return r.Finite(v)
}

// peek is plain for the host to look at: it uses no iterator up.
func (r *Runtime) peek(v value.Value) value.Value {
	switch v := v.(type) {
	case *Iterator:
		return value.NewList(v.items...)
	case *View:
		return value.NewList(r.Items(v)...)
	case Group:
		return v.Tuple
	}
	return v
}

// Outside runs a function of the host. Time spent waiting for it is not the template's.
func (r *Runtime) Outside(call func() (value.Value, error)) value.Value {
	if r.Spend(128 * ItemCost); !r.deadline.IsZero() {
		defer func(start time.Time) {
			if took := time.Since(start); took > slowCall {
				r.deadline = r.deadline.Add(took)
			}
		}(time.Now())
	}
	return r.Account(value.OrNone(Must(call())))
}

// Derive tells the host that result was computed from subject and inputs.
func (r *Runtime) Derive(result, subject value.Value, inputs ...value.Value) value.Value {
	if r.Derived != nil {
		r.Derived(result, append([]value.Value{subject}, inputs...))
	}
	return result
}
