package args_test

import (
	"testing"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
)

// undefined is what Jinja passes for a name that has no value.
type undefined struct{ value.Value }

func (undefined) Type() string { return "Undefined" }

func TestOnlyARawValueMayBeUndefined(t *testing.T) {
	var target struct {
		Default value.Value `arg:"default"`
		Parts   []string    `arg:"*"`
	}
	if _, err := args.Decode(&target, value.Args{Positional: []value.Value{undefined{}}}); err != nil {
		t.Errorf("an undefined default: %v", err)
	}
	if _, err := args.Decode(&target, value.Args{Positional: []value.Value{value.None, value.Str("a"), undefined{}}}); err == nil {
		t.Errorf("an undefined part decoded as %q", target.Parts)
	}
}
