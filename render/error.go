package render

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Place is a line of a file. Line is 0 when the whole file is meant.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Error is one fault in a tree. Several are joined with [errors.Join].
type Error struct {
	Commit  string // empty for plain folders
	File    string // empty when no one file is at fault
	Line    int
	Message string
	Excerpt string  // the text of Line
	Chain   []Place // the imports and includes that led to File, innermost first
	cause   error
}

func (e *Error) Error() string {
	const shortCommit = 12
	var b strings.Builder
	if e.File != "" {
		b.WriteString(Place{e.File, e.Line}.String() + ": ")
	}
	b.WriteString(e.Message)
	if e.Commit != "" {
		b.WriteString(" (commit " + e.Commit[:min(len(e.Commit), shortCommit)] + ")")
	}
	if e.Excerpt != "" {
		b.WriteString("\n    " + strconv.Itoa(e.Line) + " | " + e.Excerpt)
	}
	for _, place := range e.Chain {
		b.WriteString("\n    from " + place.String())
	}
	return b.String()
}

func (e *Error) Unwrap() error { return e.cause }

// Faults splits an error of this package into its separate faults.
func Faults(err error) []*Error {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var faults []*Error
		for _, part := range joined.Unwrap() {
			faults = append(faults, Faults(part)...)
		}
		return faults
	}
	if fault, ok := errors.AsType[*Error](err); ok {
		return []*Error{fault}
	}
	return []*Error{{Message: err.Error(), cause: err}}
}

// joinFaults joins faults, each once: a broken map.jinja fails every file that imports it.
func joinFaults(faults []error) error {
	type identity struct {
		Place
		message string
	}
	seen := map[identity]bool{}
	return errors.Join(slices.DeleteFunc(faults, func(err error) bool {
		fault, ok := errors.AsType[*Error](err)
		if !ok {
			return false
		}
		key := identity{Place{fault.File, fault.Line}, fault.Message}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})...)
}

// withChain returns err with further places that led to it.
func withChain(err error, chain []Place) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok || len(chain) == 0 {
		return err
	}
	longer := *fault // a fault of a cached file is shared
	longer.Chain = slices.Concat(fault.Chain, chain)
	return &longer
}
