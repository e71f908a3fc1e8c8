package pip

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// virtualenv is the state of a whole environment.
type virtualenv struct {
	Name               string `arg:"name,required" doc:"The environment's folder."`
	VenvBin            string `arg:"venv_bin" doc:"The program that makes it. It defaults to virtualenv, or else Python's venv."`
	Python             string `arg:"python" doc:"The Python to base it on."`
	SystemSitePackages bool   `arg:"system_site_packages" doc:"Let it see the system's packages."`
	Clear              bool   `arg:"clear" doc:"Make it afresh on every run."`
	Prompt             string `arg:"prompt" doc:"Its shell prompt."`

	Requirements    []string    `arg:"requirements" doc:"Requirements files: salt:// URLs or local paths."`
	Pkgs            []string    `arg:"pip_pkgs" doc:"Packages to install."`
	User            string      `arg:"user" doc:"The user who makes and owns it."`
	Cwd             string      `arg:"cwd" doc:"The folder to run pip in."`
	EnvVars         *value.Dict `arg:"env_vars" doc:"Environment variables for pip."`
	Upgrade         bool        `arg:"pip_upgrade" doc:"Keep the packages at their newest versions."`
	NoDeps          bool        `arg:"no_deps" doc:"Install no dependencies."`
	NoBinary        []string    `arg:"no_binary" doc:"Packages to build from source, or :all:."`
	IgnoreInstalled bool        `arg:"pip_ignore_installed" doc:"Install on every run, over what is there."`
	ExistsAction    string      `arg:"pip_exists_action" doc:"pip's answer when a path exists."`
	CacheDir        string      `arg:"pip_cache_dir" doc:"pip's cache folder."`
	NoCacheDir      bool        `arg:"pip_no_cache_dir" doc:"Use no cache."`
	index
}

func (s *virtualenv) Validate() error {
	if !path.IsAbs(s.Name) {
		return fmt.Errorf("%s is not an absolute path", s.Name)
	}
	return kit.Operand("pip_pkgs", s.Pkgs...)
}

func (s *virtualenv) Manages() []states.Resource { return kit.Path(s.Name) }

func (s *virtualenv) contents() *installed {
	return &installed{
		Pkgs: &s.Pkgs, Requirements: s.Requirements, index: s.index, Upgrade: s.Upgrade, NoDeps: s.NoDeps, NoBinary: s.NoBinary,
		IgnoreInstalled: s.IgnoreInstalled, ExistsAction: s.ExistsAction, CacheDir: s.CacheDir, NoCacheDir: s.NoCacheDir,
		tool: tool{BinEnv: s.Name, User: s.User, Cwd: s.Cwd, EnvVars: s.EnvVars},
	}
}

func (s *virtualenv) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	contents := s.contents()
	o, err := contents.read(ctx, env)
	switch exists := env.Host.Exists(path.Join(s.Name, "bin/python")); {
	case err != nil:
		return states.Plan{}, err
	case !exists || s.Clear:
		return s.planNew(ctx, env.Host, o, exists), nil
	}
	plan := states.Plan{Comment: "virtualenv exists", Preview: "Virtualenv " + s.Name + " is already created", Content: o.content()}
	if err := contents.compare(ctx, env.Host, o); err != nil || len(o.unmet) == 0 {
		return plan, err
	}
	plan.Preview, plan.Motive = contents.preview(o), o.motive
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		return s.fill(ctx, w, o, states.Outcome{Comment: plan.Comment, Changes: value.NewDict(1)})
	}
	return plan, nil
}

// planNew plans to make the environment afresh. Salt's old and new are empty for every Python 3.
func (s *virtualenv) planNew(ctx context.Context, machine *host.Reader, o *order, exists bool) states.Plan {
	plan := states.Plan{Preview: "Virtualenv " + s.Name + " is set to be created", Content: o.content()}
	outcome := states.Outcome{Comment: "Created new virtualenv", Changes: kit.Texts("new", "")}
	if s.Clear {
		plan.Motive, outcome.Comment = states.Always, "Cleared existing virtualenv"
	}
	if exists {
		present, _ := s.contents().list(ctx, machine) // a broken environment can still be cleared
		plan.Preview = "Virtualenv " + s.Name + " is set to be cleared"
		plan.Changes = value.DictOf(value.Pair("cleared_packages", value.Strs(present.without(nil))), value.Pair("old", value.Str("")))
		outcome.Changes.Update(plan.Changes)
	}
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if _, err := w.Do(ctx, s.creation(w.Reader)); err != nil {
			return states.Outcome{}, fmt.Errorf("Failed to create virtualenv: %w", err)
		}
		if len(o.wanted) == 0 {
			return outcome, nil
		}
		return s.fill(ctx, w, o, outcome)
	}
	return plan
}

// fill installs the packages, and adds those that came and went to outcome.
func (s *virtualenv) fill(ctx context.Context, w *host.Writer, o *order, outcome states.Outcome) (states.Outcome, error) {
	listed := func(texts []string) value.Value {
		if texts == nil {
			return value.Str("")
		}
		return value.Strs(texts)
	}
	done, err := s.contents().install(ctx, w, o)
	if done.changed() {
		outcome.Changes.Set("packages", value.DictOf(
			value.Pair("new", listed(done.after.without(done.before))), value.Pair("old", listed(done.before.without(done.after)))))
	}
	if err != nil {
		err = fmt.Errorf("%s\n%w", outcome.Comment, err)
	}
	return outcome, err
}

func (s *virtualenv) creation(machine *host.Reader) host.Command {
	argv := append([]string{cmp.Or(s.VenvBin, "virtualenv")}, option("--python", s.Python)...)
	if _, found := machine.LookPath(argv[0]); s.VenvBin == "venv" || s.VenvBin == "" && !found {
		argv = []string{cmp.Or(s.Python, "python3"), "-m", "venv"}
	}
	return host.Command{User: s.User, Dir: "/", OwnLocale: true, Args: slices.Concat(argv,
		flag("--system-site-packages", s.SystemSitePackages), flag("--clear", s.Clear), option("--prompt", s.Prompt), []string{s.Name})}
}
