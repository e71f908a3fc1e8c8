package catalog

import (
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/group"
	"github.com/brine/brine/states/user"
)

func system() []states.Module {
	return []states.Module{user.Module(), group.Module()}
}
