// Package npm installs Node.js packages.
package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the npm states.
func Module() states.Module {
	return states.Module{States: []states.Definition{
		{Name: "npm.installed", Doc: "Installs Node.js packages.", Strict: true, New: func() states.State { return &installed{} }},
		{Name: "npm.removed", Doc: "Removes a Node.js package.", Strict: true, Removes: true, New: func() states.State { return &removed{} }},
		{
			Name: "npm.bootstrap", Doc: "Installs what a project's package.json asks for.", Strict: true, Ignored: []string{"silent"},
			New: func() states.State { return &bootstrap{} },
		},
	}}
}

// project is the arguments that say where packages go.
type project struct {
	Dir  string        `arg:"dir" doc:"The project's folder. Without it, packages are global."`
	User string        `arg:"user" doc:"The user who runs npm."`
	Env  []*value.Dict `arg:"env" doc:"Environment variables for npm."`
}

func (p *project) command(verb string, words ...string) host.Command {
	scope := "--global"
	if p.Dir != "" {
		scope = "--prefix=" + p.Dir
	}
	argv := append([]string{"npm", verb, scope, "--no-update-notifier", "--logs-max=0"}, words...)
	return host.Command{Args: argv, User: p.User, Dir: p.Dir, Env: kit.Environment(p.Env...)}
}

type dependency struct{ Version, Resolved string }

// list returns the top-level packages that match specs, and whether npm found nothing amiss.
func (p *project) list(ctx context.Context, machine *host.Reader, specs ...string) (map[string]dependency, bool, error) {
	if _, err := kit.Program(machine, "npm"); err != nil {
		return nil, false, err
	}
	if p.Dir != "" && !machine.Exists(p.Dir) {
		return nil, false, kit.Missing(states.KindPath, p.Dir, "The folder %s does not exist", p.Dir)
	}
	c := p.command("ls", append([]string{"--json", "--depth=0", "--"}, specs...)...)
	out, err := host.Memo(machine, fmt.Sprint(c.Args, c.User, c.Env), func() (host.Output, error) { return machine.Query(ctx, c) })
	if err != nil {
		return nil, false, err
	}
	var tree struct{ Dependencies map[string]dependency }
	if err := json.Unmarshal([]byte(out.Stdout), &tree); err != nil {
		return nil, false, fmt.Errorf("npm ls failed: %s", cmp.Or(out.Stderr, err.Error()))
	}
	return tree.Dependencies, out.Code == 0, nil
}

// splitSpec cuts name@version. A scope's own @ stays with the name.
func splitSpec(spec string) (name, version string) {
	if at := strings.LastIndexByte(spec, '@'); at > 0 {
		return spec[:at], spec[at+1:]
	}
	return spec, ""
}

// find returns the installed package that spec asks for, as name@version, or "".
func (p *project) find(ctx context.Context, machine *host.Reader, spec string) (string, error) {
	present, _, err := p.list(ctx, machine)
	for name, found := range present {
		from, _, _ := strings.Cut(found.Resolved, "#")
		if wanted, _, _ := strings.Cut(spec, "#"); strings.ContainsAny(spec, ":/") && !strings.HasPrefix(spec, "@") &&
			from != "" && strings.TrimSuffix(path.Base(from), ".git") == strings.TrimSuffix(path.Base(wanted), ".git") {
			return name + "@" + found.Version, nil
		}
	}
	name, version := splitSpec(spec)
	if have := present[name].Version; have != "" && version != "" && version != have && version != "latest" {
		present, _, err = p.list(ctx, machine, spec) // npm knows its own ranges
	}
	if present[name].Version == "" {
		return "", err
	}
	return name + "@" + present[name].Version, err
}

type installed struct {
	Name string    `arg:"name,required" doc:"The package, as name or name@version."`
	Pkgs *[]string `arg:"pkgs" doc:"Several packages."`
	project
	Registry       string `arg:"registry" doc:"The registry's URL."`
	ForceReinstall bool   `arg:"force_reinstall" doc:"Install on every run."`
}

func (s *installed) specs() []string { return *cmp.Or(s.Pkgs, &[]string{s.Name}) }

func (s *installed) Validate() error { return kit.Operand("name", s.specs()...) }

func (s *installed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	var absent, present []string
	for _, spec := range s.specs() {
		found, err := s.find(ctx, env.Host, spec)
		if err != nil {
			return states.Plan{}, err
		}
		if found == "" || s.ForceReinstall {
			absent = append(absent, spec)
		} else {
			present = append(present, found)
		}
	}
	if len(absent) == 0 {
		return kit.Settled("Package(s) '%s' satisfied by %s", strings.Join(s.specs(), ", "), strings.Join(present, ", ")), nil
	}
	options := []string{"--no-audit", "--no-fund"}
	if s.Registry != "" {
		options = append(options, "--registry="+s.Registry)
	}
	names := strings.Join(absent, ", ")
	plan := kit.Foretell("NPM package(s) '"+names+"' are set to be installed", "Package(s) '"+names+"' successfully installed",
		value.DictOf(value.Pair("old", value.NewList()), value.Pair("new", value.Strs(absent))),
		s.action("install", slices.Concat(options, []string{"--"}, absent)...))
	if s.ForceReinstall {
		plan.Motive = states.Always
	}
	return plan, nil
}

func (p *project) action(verb string, words ...string) kit.Action {
	return func(ctx context.Context, w *host.Writer) error {
		_, err := w.Do(ctx, p.command(verb, words...))
		return err
	}
}

type removed struct {
	Name string `arg:"name,required" doc:"The package."`
	project
}

func (s *removed) Validate() error { return kit.Word("name", s.Name) }

func (s *removed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	if found, err := s.find(ctx, env.Host, s.Name); found == "" {
		return kit.Settled("Package '%s' is not installed", s.Name), err
	}
	name, _ := splitSpec(s.Name)
	return kit.Act("Package '"+s.Name+"' is set to be removed", "Package '"+s.Name+"' was successfully removed",
		kit.Texts(s.Name, "Removed"), s.action("uninstall", "--no-audit", "--no-fund", "--", name)), nil
}

type bootstrap struct {
	Name string `arg:"name,required" doc:"The project's folder."`
	User string `arg:"user" doc:"The user who runs npm."`
}

func (s *bootstrap) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	p := project{Dir: s.Name, User: s.User}
	if _, complete, err := p.list(ctx, env.Host); complete || err != nil {
		return kit.Settled("Directory is already bootstrapped"), err
	}
	return kit.Act(s.Name+" is set to be bootstrapped", "Directory was successfully bootstrapped",
		kit.Texts(s.Name, "Bootstrapped"), p.action("install", "--no-audit", "--no-fund")), nil
}
