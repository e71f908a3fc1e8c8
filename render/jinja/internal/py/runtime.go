// Package py gives values Python's operators, methods and formatting.
//
// An operation that fails panics with an *Error, which keeps the evaluator's
// hot paths free of error plumbing. Package jinja recovers it.
package py

import (
	"context"
	"fmt"
	"time"

	"github.com/brine/brine/render/value"
)

// Error is a failed operation.
type Error struct{ error }

func (e *Error) Unwrap() error { return e.error }

// Errorf returns an Error to panic with.
func Errorf(format string, a ...any) *Error { return &Error{fmt.Errorf(format, a...)} }

// Must returns v, or fails with err.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(&Error{err})
	}
	return v
}

// Runtime is what operations share during one render.
type Runtime struct {
	Context context.Context
	// Lenient makes undefined values empty, where they would fail.
	Lenient bool
	// Derived, if set, learns which values each result was computed from.
	Derived func(result value.Value, inputs []value.Value)
	// Functions, if set, runs one of the host's execution functions.
	Functions func(ctx context.Context, name string, a value.Args) (value.Value, error)
	// Documents reads YAML.
	Documents interface {
		LoadYAML(text string) (value.Value, error)
	}

	work     int
	deadline time.Time // zero until the first check, which small renders never reach
	checked  time.Time
	heap     uint64
	halted   *Error // the limit that has ended the render
}
