// Package pip installs Python packages, and makes the virtual environments that hold them.
package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the pip and virtualenv states.
func Module() states.Module {
	gone := []string{"env", "build", "download", "download_cache", "source", "mirrors", "install_options", "global_options", "no_install", "no_download", "target", "log"}
	environment := states.Definition{
		Name: "virtualenv.managed", Doc: "Makes a Python virtual environment, and installs packages in it.",
		New: func() states.State { return &virtualenv{} }, Edits: true,
		Unsupported: []string{"distribute", "extra_search_dir", "never_download", "pip_download", "pip_download_cache"},
		Ignored:     []string{"use_vt", "use_wheel", "no_use_wheel", "process_dependency_links"},
	}
	alias := environment
	alias.Name, alias.Doc = "virtualenv.manage", "Another name for virtualenv.managed."
	return states.Module{States: []states.Definition{
		{
			Name: "pip.installed", Doc: "Installs Python packages.", New: func() states.State { return &installed{} }, Unsupported: gone,
			Ignored: []string{"use_vt", "use_wheel", "no_use_wheel", "allow_all_external", "allow_external", "allow_unverified", "process_dependency_links"},
		},
		{
			Name: "pip.removed", Doc: "Removes a Python package.", New: func() states.State { return &removed{} }, Removes: true, Strict: true,
			Unsupported: []string{"requirements", "log"}, Ignored: []string{"use_vt", "proxy", "timeout"},
		},
		environment, alias,
	}}
}

// tool is the arguments that say which pip runs, and how.
type tool struct {
	BinEnv  string      `arg:"bin_env|pip_bin" doc:"A virtual environment, or the path of a pip or python program. It defaults to python3."`
	User    string      `arg:"user" doc:"The user who runs pip."`
	Cwd     string      `arg:"cwd" doc:"The folder to run pip in."`
	EnvVars *value.Dict `arg:"env_vars" doc:"Environment variables for pip."`
}

func (t *tool) command(machine *host.Reader, words ...string) (host.Command, error) {
	program := cmp.Or(t.BinEnv, "python3")
	if info, _ := machine.Stat(t.BinEnv); info.IsDir() {
		program = path.Join(t.BinEnv, "bin/python")
	}
	c := host.Command{
		Args: []string{program}, User: t.User, Dir: cmp.Or(t.Cwd, "/"), OwnLocale: true,
		Env: []string{"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"},
	}
	if !strings.HasPrefix(path.Base(program), "pip") {
		c.Args = append(c.Args, "-m", "pip")
	}
	c.Args = append(c.Args, words...)
	c.Env = append(c.Env, kit.Environment(t.EnvVars)...)
	if _, found := machine.LookPath(program); !found {
		return c, kit.Missing(states.KindPath, program, "Could not find pip: %s does not exist", program)
	}
	return c, nil
}

// release is an installed project, under the name that it gives itself.
type release struct{ Name, Version string }

func (r release) String() string { return r.Name + "==" + r.Version }

// releases has a release for each canonical name.
type releases map[string]release

// without lists the releases that others lacks.
func (r releases) without(others releases) []string {
	var texts []string
	for _, project := range slices.Sorted(maps.Keys(r)) {
		if r[project] != others[project] {
			texts = append(texts, r[project].String())
		}
	}
	return texts
}

// list returns the installed projects that options select.
func (t *tool) list(ctx context.Context, machine *host.Reader, options ...string) (releases, error) {
	c, err := t.command(machine, append([]string{"list", "--format=json"}, options...)...)
	if err != nil {
		return nil, err
	}
	c.Env = append(c.Env, "PYTHONDONTWRITEBYTECODE=1", "PIP_NO_CACHE_DIR=1")
	return host.Memo(machine, fmt.Sprint(c.Args, c.User, c.Env), func() (releases, error) {
		out, err := machine.Ask(ctx, c)
		if err != nil {
			return nil, kit.Missing(states.KindProgram, "pip", "Could not list Python packages: %v", err)
		}
		var listed []release
		if err := json.NewDecoder(strings.NewReader(out)).Decode(&listed); err != nil {
			return nil, fmt.Errorf("reading pip's list: %w", err)
		}
		found := make(releases, len(listed))
		for _, each := range listed {
			found[canonical(each.Name)] = each
		}
		return found, nil
	})
}

// effect is what was installed before and after a run of pip.
type effect struct{ before, after releases }

func (e effect) changed() bool { return !maps.Equal(e.before, e.after) }

// run runs pip. Its error is what pip said.
func (t *tool) run(ctx context.Context, w *host.Writer, words ...string) (effect, error) {
	before, err := t.list(ctx, w.Reader)
	if err != nil {
		return effect{}, err
	}
	c, _ := t.command(w.Reader, words...)
	out, runErr := w.Run(ctx, c)
	if runErr == nil && out.Code != 0 {
		runErr = fmt.Errorf("Error: %s %s", strings.TrimSpace(out.Stdout), strings.TrimSpace(out.Stderr))
	}
	after, err := t.list(ctx, w.Reader)
	if err != nil {
		return effect{}, cmp.Or(runErr, err)
	}
	return effect{before, after}, runErr
}

type removed struct {
	Name string `arg:"name,required" doc:"The package."`
	tool
}

func (s *removed) Validate() error { return kit.Word("name", s.Name) }

func (s *removed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	present, err := s.list(ctx, env.Host)
	if _, there := present[parseRequirement(s.Name).project]; !there {
		return kit.Settled("Package is not installed."), err
	}
	return kit.Act("Package "+s.Name+" is set to be removed", "Package was successfully removed.", kit.Texts(s.Name, "Removed"),
		func(ctx context.Context, w *host.Writer) error {
			_, err := s.run(ctx, w, "uninstall", "--yes", "--", s.Name)
			return err
		}), nil
}
