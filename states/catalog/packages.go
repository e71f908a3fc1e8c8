package catalog

import (
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/debconf"
	"github.com/brine/brine/states/pkg"
	"github.com/brine/brine/states/pkgrepo"
	"github.com/brine/brine/states/service"
)

func packages() []states.Module {
	return []states.Module{pkg.Module(), pkgrepo.Module(), debconf.Module(), service.Module()}
}
