// Package apache turns the modules, sites and configuration fragments of Debian's Apache on and off.
package apache

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

// family is one sort of thing that Apache can have enabled.
type family struct {
	module, noun string
	// short ends the names of its programs, as in a2enmod.
	short, folder, suffix string
}

// Module returns the apache_module, apache_site and apache_conf states.
func Module() states.Module {
	var module states.Module
	for _, f := range []family{
		{"apache_module", "module", "mod", "mods", ".load"},
		{"apache_site", "site", "site", "sites", ".conf"},
		{"apache_conf", "conf", "conf", "conf", ".conf"},
	} {
		module.States = append(module.States,
			states.Definition{
				Name: f.module + ".enabled", Doc: "Enables an Apache " + f.noun + ", with a2en" + f.short + ".", Strict: true, Edits: true,
				New: func() states.State { return &toggle{family: f, on: true} },
			},
			states.Definition{
				Name: f.module + ".disabled", Doc: "Disables an Apache " + f.noun + ", with a2dis" + f.short + ".", Strict: true, Removes: true,
				New: func() states.State { return &toggle{family: f} },
			})
	}
	return module
}

type toggle struct {
	Name string `arg:"name,required" doc:"Its name."`
	family
	on bool
}

func (s *toggle) Validate() error {
	return cmp.Or(kit.Word("name", s.Name), kit.Without("/*?[", "name", s.Name))
}

func (s *toggle) path(stage string) string {
	return "/etc/apache2/" + s.folder + "-" + stage + "/" + strings.TrimSuffix(s.Name, s.suffix) + s.suffix
}

func (s *toggle) Manages() []states.Resource { return kit.Path(s.path("enabled")) }

func (s *toggle) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	word, argv, was, becomes := "enabled", []string{"a2en" + s.short}, value.None, value.Value(value.Str(s.Name))
	if !s.on {
		word, argv, was, becomes = "disabled", []string{"a2dis" + s.short, "--force"}, becomes, was
	}
	if link, _ := env.Host.Lstat(s.path("enabled")); link.Exists() == s.on {
		return kit.Settled("%s already %s.", s.Name, word), nil
	}
	if _, err := kit.Program(env.Host, argv[0]); err != nil {
		return states.Plan{}, err
	}
	plan := kit.Foretell("Apache "+s.noun+" "+s.Name+" is set to be "+word+".", "", value.DictOf(value.Pair("old", was), value.Pair("new", becomes)),
		kit.Run(append(argv, "--quiet", s.Name)...))
	if available := s.path("available"); s.on && !env.Host.Exists(available) {
		plan.Do = kit.OnTrust("", fmt.Errorf("Failed to enable %s Apache %s: %s does not exist", s.Name, s.noun, available)).Do
	}
	return plan, nil
}
