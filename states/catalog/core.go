package catalog

import (
	"github.com/brine/brine/states"
)

func core() []states.Module {
	return []states.Module{}
}
