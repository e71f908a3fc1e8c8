package pip

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	IgnoreInstalled bool          `arg:"ignore_installed" doc:"Install on every run, over what is there."`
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

func (s *installed) Validate() error {
	for _, text := range s.packages() {
		if name, version, found := strings.Cut(text, "="); found && !strings.ContainsAny(name, "<>!~/;") && !strings.HasPrefix(version, "=") {
			return fmt.Errorf("Invalid version specification in package %s. '=' is not supported, use '==' instead.", text)
		}
	}
	return kit.Operand("name", s.packages()...)
}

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

// order is what a state asks pip for.
type order struct {
	wanted []requirement
	// files holds the text of each requirements file.
	files []string
	// unmet is the part of wanted that calls for a run of pip.
	unmet  []requirement
	motive states.Motive
}

func (o *order) content() string { return strings.Join(o.files, "\n") }

func (s *installed) read(ctx context.Context, env *states.Env) (*order, error) {
	o := &order{}
	for _, text := range slices.Concat(s.packages(), s.Editable) {
		o.wanted = append(o.wanted, parseRequirement(text))
	}
	for _, url := range s.Requirements {
		if !strings.Contains(url, "://") && !path.IsAbs(url) {
			url = path.Join("/", s.Cwd, url)
		}
		text, err := source.Read(ctx, env, url)
		if strings.HasPrefix(url, "salt://") && errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("pip requirements file '%s' not found", url)
		} else if err != nil {
			return nil, err
		}
		o.wanted, o.files = append(o.wanted, parseRequirements(text)...), append(o.files, text)
	}
	return o, nil
}

// compare sets the order's unmet requirements, and why they are.
func (s *installed) compare(ctx context.Context, machine *host.Reader, o *order) error {
	if len(o.wanted) == 0 {
		return nil
	}
	present, err := s.list(ctx, machine)
	if err != nil {
		return err
	}
	lacking := func(r requirement) bool { return r.project != "" && !r.metBy(present) }
	var outdated releases
	if s.Upgrade && !slices.ContainsFunc(o.wanted, lacking) {
		if outdated, err = s.list(ctx, machine, append([]string{"--outdated"}, s.options()...)...); err != nil {
			return err
		}
	}
	o.motive = states.Always
	for _, r := range o.wanted {
		_, behind := outdated[r.project]
		switch {
		case lacking(r):
			o.motive = states.Differs
		case behind && !strings.ContainsAny(r.text, "<~") && !strings.Contains(r.text, "=="):
			o.motive = states.Upstream
		case r.project != "" && !s.reinstalls(): // of any other, only pip can tell, by trying
			continue
		}
		o.unmet = append(o.unmet, r)
	}
	return nil
}

func (s *installed) reinstalls() bool { return s.ForceReinstall || s.IgnoreInstalled }

func (s *installed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	o, err := s.read(ctx, env)
	if err == nil {
		err = s.compare(ctx, env.Host, o)
	}
	if err != nil {
		return states.Plan{}, err
	}
	plan := states.Plan{Comment: s.settled(o), Content: o.content()}
	if len(o.unmet) == 0 {
		return plan, nil
	}
	plan.Preview, plan.Motive = s.preview(o), o.motive
	plan.Do = func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		done, err := s.install(ctx, w, o)
		if len(s.Requirements)+len(s.Editable) > 0 {
			return s.reportFiles(done, err)
		}
		return s.reportPackages(o, done, err)
	}
	return plan, nil
}

func (s *installed) install(ctx context.Context, w *host.Writer, o *order) (effect, error) {
	words := append([]string{"install"}, s.installOptions()...)
	for i, url := range s.Requirements {
		if strings.Contains(url, "://") { // a local file stays in place, as it may name its neighbours
			var err error
			if url, err = kit.Hand(w, s.User, "requirements.txt", strings.NewReader(o.files[i])); err != nil {
				return effect{}, err
			}
		}
		words = append(words, "--requirement="+url)
	}
	return s.run(ctx, w, slices.Concat(words, []string{"--"}, s.packages())...)
}
