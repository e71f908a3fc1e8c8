package catalog

import (
	"github.com/brine/brine/states"
)

func files() []states.Module {
	return []states.Module{}
}
