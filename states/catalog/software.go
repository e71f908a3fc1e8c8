package catalog

import (
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/apache"
	"github.com/brine/brine/states/archive"
	"github.com/brine/brine/states/git"
	"github.com/brine/brine/states/http"
	"github.com/brine/brine/states/npm"
	"github.com/brine/brine/states/pip"
	"github.com/brine/brine/states/postgres"
)

func software() []states.Module {
	return []states.Module{
		apache.Module(),
		archive.Module(),
		git.Module(),
		http.Module(),
		npm.Module(),
		pip.Module(),
		postgres.Module(),
	}
}
