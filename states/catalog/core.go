package catalog

import (
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/cmd"
	"github.com/brine/brine/states/module"
	"github.com/brine/brine/states/network"
	"github.com/brine/brine/states/probe"
	"github.com/brine/brine/states/test"
)

func core() []states.Module {
	return []states.Module{
		cmd.Module(),
		module.Module(),
		network.Module(),
		probe.Module(),
		test.Module(),
	}
}
