package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
)

// maxChain keeps the error of an endless recursion readable.
const maxChain = 20

// errInternal marks a panic that is a fault of this package, not of the template.
var errInternal = errors.New("internal error in the template engine")

// Place is a line of a template.
type Place struct {
	File    string
	Line    int
	Excerpt string // the text of the line
}

// Error is a failure to parse or render.
type Error struct {
	Place
	Message string
	// Chain holds the imports, includes and macro calls that led here, innermost first.
	Chain []Place
	// Err is the cause, if there is one outside the template.
	Err error
}

func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s:%d: %s", e.File, e.Line, e.Message)
	for _, place := range e.Chain {
		fmt.Fprintf(&b, "\n  from %s:%d", place.File, place.Line)
	}
	return b.String()
}

func (e *Error) Unwrap() error { return e.Err }

// explain places a failure at the frames that were running when it struck.
func (r *run) explain(failure any) *Error {
	var places []Place
	for f := r.frame; f != nil && len(places) < maxChain; f = f.caller {
		places = append(places, f.instance.template.place(f.line))
	}
	places = slices.Compact(places)

	if unparsed, ok := failure.(*Error); ok { // from an import
		return &Error{unparsed.Place, unparsed.Message, places, unparsed.Err}
	}
	cause := fmt.Errorf("%w: %v", errInternal, failure)
	if failed, ok := failure.(*py.Error); ok {
		cause = failed.Unwrap()
	}
	return &Error{places[0], cause.Error(), places[1:], cause}
}
