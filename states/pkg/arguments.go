package pkg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

// spec is one package that a state names, with its version argument or, in sources, its URL.
type spec struct{ name, detail string }

func (s spec) String() string {
	if s.detail == "" || strings.ContainsAny(s.detail[:1], "<>=") {
		return s.name + s.detail
	}
	return s.name + "=" + s.detail
}

// packages is a list of names and {name: detail} pairs. It is nil only when not given.
type packages []spec

func (p *packages) DecodeArg(v value.Value) error {
	items, listed := value.AsItems(v)
	if !listed && !v.Truth() {
		return nil
	} else if !listed {
		items = []value.Value{v}
	}
	byName := value.NewDict(len(items))
	for _, item := range items {
		if pairs, ok := item.(*value.Dict); ok {
			byName.Update(pairs)
		} else if name, err := args.Text(item); err == nil {
			byName.Set(name, value.None)
		} else {
			return errors.New("each entry must be a name, or one name with its value")
		}
	}
	byName.Delete("") // formulas leave one where a system has no such package
	*p = make(packages, 0, byName.Len())
	for name, given := range byName.All() {
		var text detail
		if err := text.DecodeArg(given); err != nil {
			return fmt.Errorf("%s: %w", value.String(name), err)
		}
		*p = append(*p, spec{value.String(name), string(text)})
	}
	return nil
}

func (p packages) names() []string {
	names := make([]string, len(p))
	for i, s := range p {
		names[i] = s.name
	}
	return names
}

func (p packages) resources() []states.Resource {
	resources := make([]states.Resource, len(p))
	for i, s := range p {
		resources[i] = states.Resource{Kind: states.KindPackage, Name: s.name}
	}
	return resources
}

func validName(name string) bool { return wellFormed(name, "+-._:") }

func checkNames(names ...string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return !validName(name) }); i >= 0 {
		return fmt.Errorf("%q is not the name of a package: give one name, with no space, path or wildcard, and list several under pkgs", names[i])
	}
	return nil
}

func (p packages) checkVersions() error {
	for _, s := range p {
		if _, err := s.conditions(); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// newest is the version that stands for whichever is the newest on offer.
const newest = "latest"

func (s spec) conditions() (conditions, error) {
	if s.detail == "" || s.detail == newest {
		return nil, nil
	}
	return parseConditions(s.detail)
}

// detail is text that is absent when it is false or empty.
type detail string

func (d *detail) DecodeArg(v value.Value) error {
	if !v.Truth() {
		return nil
	}
	text, err := args.Text(v)
	*d = detail(strings.TrimSpace(text))
	return err
}

// selection is the arguments that name packages.
type selection struct {
	Name    string   `arg:"name" doc:"The package, unless pkgs is given."`
	Version detail   `arg:"version" doc:"The version of name: exact, a pattern such as 1.2*, comparisons such as '>=1.2,<2', or latest."`
	Pkgs    packages `arg:"pkgs" doc:"Several packages, handled in one transaction: names, or {name: version} pairs."`
}

func (s *selection) selected() packages {
	if s.Pkgs != nil {
		return s.Pkgs
	}
	if name, version, pinned := strings.Cut(s.Name, "="); pinned && s.Version == "" && validName(name) {
		return packages{{name, version}}
	}
	return packages{{s.Name, string(s.Version)}}
}

func (s *selection) Manages() []states.Resource { return s.selected().resources() }

func (s *selection) Validate() error {
	selected := s.selected()
	return errors.Join(checkNames(selected.names()...), selected.checkVersions())
}

// repositories is the arguments that choose where packages come from.
type repositories struct {
	From            string `arg:"fromrepo|repo" doc:"The release (apt) or repository (dnf) to take packages from."`
	Enable          commas `arg:"enablerepo" doc:"With dnf, disabled repositories to use as well."`
	Disable         commas `arg:"disablerepo" doc:"With dnf, repositories to leave out."`
	DisableExcludes string `arg:"disableexcludes" doc:"With dnf, whose excludes to disregard: all, main or a repository."`
}

// commas is a list, or its items with commas between.
type commas string

func (c *commas) DecodeArg(v value.Value) error {
	items := value.Listed(v)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.String(item)
	}
	*c = commas(strings.Join(texts, ","))
	return nil
}

// invocation is the arguments that say how to run the package manager.
type invocation struct {
	LockTimeout int           `arg:"lock_timeout" doc:"Seconds that the run may spend, in all, waiting for another program's package lock. Salt lacks this."`
	Env         []*value.Dict `arg:"env" doc:"Variables for the package manager and the packages' scripts."`
}

var defaultInvocation = invocation{LockTimeout: 300}

// options is the arguments that say how to install.
type options struct {
	repositories
	invocation
	Refresh        *kit.Switch `arg:"refresh" doc:"Whether to refresh the package index before using it. That happens once a run, and again if the repositories change."`
	CacheValidTime int         `arg:"cache_valid_time" doc:"Seconds for which an index stays fresh enough to skip the refresh."`
	SkipVerify     bool        `arg:"skip_verify" doc:"Accept packages whose signature cannot be checked."`
	Recommends     *bool       `arg:"install_recommends" doc:"Whether to install recommended packages too. The default is the machine's."`
	UpdateHolds    bool        `arg:"update_holds" doc:"Change the version of a held package, and hold it again."`
	OnlyUpgrade    bool        `arg:"only_upgrade" doc:"With apt, upgrade packages and install no new one."`
	ForceYes       bool        `arg:"force_yes" doc:"With apt, go ahead with what it considers dangerous."`
	ForceConfNew   bool        `arg:"force_conf_new" doc:"With apt, let a package replace configuration files that were edited."`
	SetOpt         []string    `arg:"setopt" doc:"With dnf, options as NAME=VALUE."`
}

func defaultOptions() options { return options{invocation: defaultInvocation} }
