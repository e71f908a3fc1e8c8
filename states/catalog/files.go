package catalog

import (
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/file"
)

func files() []states.Module {
	return []states.Module{file.Module()}
}
