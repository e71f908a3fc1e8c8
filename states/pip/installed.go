package pip

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// index is the arguments that say where packages come from.
type index struct {
	IndexURL      string   `arg:"index_url" doc:"The package index to use."`
	ExtraIndexURL []string `arg:"extra_index_url" doc:"Further indexes."`
	FindLinks     []string `arg:"find_links" doc:"Folders or pages that hold packages."`
	NoIndex       bool     `arg:"no_index" doc:"Use no index."`
	PreReleases   bool     `arg:"pre_releases" doc:"Accept pre-releases."`
	Proxy         string   `arg:"proxy" doc:"A proxy's URL."`
	TrustedHost   []string `arg:"trusted_host" doc:"Hosts to use without valid TLS."`
	Cert          string   `arg:"cert" doc:"The path of a CA bundle."`
}

func flag(name string, on bool) []string {
	if on {
		return []string{name}
	}
	return nil
}

func option(name string, texts ...string) []string {
	var words []string
	for _, text := range texts {
		words = append(words, flag(name+"="+text, text != "")...)
	}
	return words
}

func (i *index) options() []string {
	return slices.Concat(option("--index-url", i.IndexURL), option("--extra-index-url", i.ExtraIndexURL...),
		option("--find-links", i.FindLinks...), flag("--no-index", i.NoIndex), flag("--pre", i.PreReleases),
		option("--proxy", i.Proxy), option("--trusted-host", i.TrustedHost...), option("--cert", i.Cert))
}

type installed struct {
	Name         string    `arg:"name,required" doc:"The package, with any version constraint, unless pkgs, requirements or editable is given."`
	Pkgs         *[]string `arg:"pkgs" doc:"Several packages."`
	Requirements []string  `arg:"requirements" doc:"Requirements files: salt:// URLs or local paths."`
	Editable     []string  `arg:"editable" doc:"Projects to install in editable mode."`
	tool
	index
	Upgrade         bool          `arg:"upgrade" doc:"Keep the packages at their newest versions."`
	ForceReinstall  bool          `arg:"force_reinstall" doc:"Install on every run."`
	IgnoreInstalled bool          `arg:"ignore_installed" doc:"Install over what is there, without removing it first."`
	NoDeps          bool          `arg:"no_deps" doc:"Install no dependencies."`
	NoBinary        []string      `arg:"no_binary" doc:"Packages to build from source, or :all:."`
	ExistsAction    string        `arg:"exists_action" doc:"pip's answer when a path exists."`
	Timeout         string        `arg:"timeout" doc:"pip's socket timeout, in seconds."`
	CacheDir        string        `arg:"cache_dir" doc:"pip's cache folder."`
	NoCacheDir      bool          `arg:"no_cache_dir" doc:"Use no cache."`
	ExtraArgs       []value.Value `arg:"extra_args" doc:"Further options for pip: words, or mappings of an option to its value."`
}

func (s *installed) packages() []string {
	if s.Pkgs != nil {
		return *s.Pkgs
	}
	return flag(s.Name, len(s.Requirements)+len(s.Editable) == 0)
}

func (s *installed) Validate() error { return kit.Operand("name", s.packages()...) }

func (s *installed) installOptions() []string {
	words := slices.Concat(s.options(), flag("--upgrade", s.Upgrade), flag("--force-reinstall", s.ForceReinstall),
		flag("--ignore-installed", s.IgnoreInstalled), flag("--no-deps", s.NoDeps), option("--no-binary", s.NoBinary...),
		option("--exists-action", s.ExistsAction), option("--timeout", s.Timeout), option("--cache-dir", s.CacheDir),
		flag("--no-cache-dir", s.NoCacheDir), option("--editable", s.Editable...))
	for _, extra := range s.ExtraArgs {
		pairs, isMapping := extra.(*value.Dict)
		for name, text := range pairs.All() {
			words = append(words, value.String(name), value.String(text))
		}
		words = append(words, flag(value.String(extra), !isMapping)...)
	}
	return words
}

// wanted lists the requirements, and the text of each requirements file.
func (s *installed) wanted(ctx context.Context, env *states.Env) (all []requirement, files []string, err error) {
	for _, text := range slices.Concat(s.packages(), s.Editable) {
		all = append(all, parseRequirement(text))
	}
	for _, url := range s.Requirements {
		if !strings.Contains(url, "://") && !path.IsAbs(url) {
			url = path.Join("/", s.Cwd, url)
		}
		text, err := source.Read(ctx, env, url)
		if err != nil {
			return nil, nil, err
		}
		all, files = append(all, parseRequirements(text)...), append(files, text)
	}
	return all, files, nil
}

func (s *installed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	wanted, files, err := s.wanted(ctx, env)
	if err != nil || len(wanted) == 0 {
		return kit.Settled("No packages to install provided"), err
	}
	present, err := s.list(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	plan := states.Plan{Comment: s.settled(wanted), Content: strings.Join(files, "\n")}
	unmet := pick(wanted, func(r requirement) bool { return r.project != "" && !r.metBy(present) })
	if len(unmet) == 0 && s.Upgrade {
		outdated, err := s.list(ctx, env.Host, append([]string{"--outdated"}, s.options()...)...)
		if err != nil {
			return plan, err
		}
		plan.Motive = states.Upstream
		unmet = pick(wanted, func(r requirement) bool {
			return outdated[r.project] != "" && !strings.ContainsAny(r.text, "<~") && !strings.Contains(r.text, "==")
		})
	}
	if len(unmet) == 0 {
		plan.Motive = states.Always // only pip can tell, by trying
		unmet = pick(wanted, func(r requirement) bool { return r.project == "" || s.ForceReinstall })
	}
	if len(unmet) == 0 {
		return plan, nil
	}
	plan.Preview = "Python package " + strings.Join(unmet, ", ") + " is set to be installed"
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) { return s.install(ctx, w, files) }
	return plan, nil
}

func (s *installed) settled(wanted []requirement) string {
	if len(s.Requirements) > 0 {
		return "Requirements were already installed."
	}
	var text strings.Builder
	for _, r := range wanted {
		text.WriteString("Python package " + source.Redact(r.text) + " was already installed\n")
	}
	if text.WriteString("All specified packages are already installed"); s.Upgrade {
		text.WriteString(" and up-to-date")
	}
	return text.String()
}

func pick(all []requirement, chosen func(requirement) bool) []string {
	var texts []string
	for _, r := range all {
		if chosen(r) {
			texts = append(texts, source.Redact(r.text))
		}
	}
	return texts
}

func (s *installed) install(ctx context.Context, w *host.Writer, files []string) (states.Outcome, error) {
	words := append([]string{"install"}, s.installOptions()...)
	for i, url := range s.Requirements {
		if strings.Contains(url, "://") { // a local file stays in place, as it may name its neighbours
			var err error
			if url, err = kit.Hand(w, s.User, "requirements.txt", strings.NewReader(files[i])); err != nil {
				return states.Outcome{}, err
			}
		}
		words = append(words, "--requirement="+url)
	}
	changes, err := s.run(ctx, w, slices.Concat(words, []string{"--"}, s.packages())...)
	if err != nil {
		return states.Outcome{Changes: changes}, fmt.Errorf("Failed to install packages: %w", err)
	}
	return states.Outcome{Comment: "All packages were successfully installed", Changes: changes}, nil
}
