package catalog

import (
	"github.com/brine/brine/states"
)

func system() []states.Module {
	return []states.Module{}
}
