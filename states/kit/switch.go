package kit

import (
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
)

// Switch is a boolean argument that Salt also reads from text, so that 'False' and '0' are false.
type Switch bool

// DecodeArg reads the argument.
func (s *Switch) DecodeArg(v value.Value) error {
	text, ok := value.AsString(v)
	if !ok {
		*s = Switch(v.Truth())
		return nil
	}
	number, _ := strconv.Atoi(text) // other text counts as zero
	*s = Switch(number > 0 || strings.EqualFold(text, "true"))
	return nil
}

// Or returns the switch's setting, or fallback if it was not given.
func (s *Switch) Or(fallback bool) bool {
	if s == nil {
		return fallback
	}
	return bool(*s)
}
