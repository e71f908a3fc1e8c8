package catalog

import (
	"github.com/brine/brine/states"
)

func packages() []states.Module {
	return []states.Module{}
}
