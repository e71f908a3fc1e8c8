package catalog

import (
	"github.com/brine/brine/states"
)

func software() []states.Module {
	return []states.Module{}
}
