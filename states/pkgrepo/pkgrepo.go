// Package pkgrepo configures the repositories that apt and dnf install from.
package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/pkg"
)

// Module returns the pkgrepo states.
func Module() states.Module {
	unsupported := []string{"copr", "consolidate", "ppa_auth", "keyid_ppa", "basedir"}
	return states.Module{Functions: functions(), States: []states.Definition{
		{
			Name: "pkgrepo.managed", Doc: "Configures a package repository. With dnf, any further argument is an option in its section.",
			New: func() states.State { return &managed{} }, Unsupported: unsupported, Ignored: []string{"strict_config"}, Edits: true,
		},
		{
			Name: "pkgrepo.absent", Doc: "Takes a package repository out of the configuration.",
			New: func() states.State { return &absent{} }, Unsupported: unsupported, Removes: true,
		},
	}}
}

// repository is the arguments of both states.
type repository struct {
	Name    string      `arg:"name,required" doc:"With apt, the whole line as in sources.list. With dnf, the repository's ID."`
	PPA     string      `arg:"ppa" doc:"On Ubuntu, OWNER/NAME of a Launchpad archive, in place of name. Needs add-apt-repository."`
	KeyIDs  []keyID     `arg:"keyid" doc:"With apt, the fingerprints or IDs of its signing keys."`
	Refresh *kit.Switch `arg:"refresh|refresh_db" doc:"With apt, false leaves the package index alone after a change."`
}

type managed struct {
	repository
	Enabled  *kit.Switch `arg:"enabled" doc:"False keeps it configured but unused."`
	Disabled *kit.Switch `arg:"disabled" doc:"The opposite of enabled."`
	Comments []string    `arg:"comments" doc:"Comments to write beside it."`
	Title    string      `arg:"humanname" doc:"With dnf, the name that people see."`

	File          string `arg:"file" doc:"With apt, the .list file to write to. The default is where it is already, or sources.list."`
	CleanFile     bool   `arg:"clean_file" doc:"With apt, drop all else from file when writing it."`
	Suite         string `arg:"dist" doc:"With apt, the suite, in place of the line's."`
	Components    string `arg:"comps" doc:"With apt, components with commas between, in place of the line's."`
	Architectures string `arg:"architectures" doc:"With apt, architectures with commas between, in place of the line's."`
	SignedBy      string `arg:"signedby" doc:"With apt, the key file, if the line names none."`
	keySource

	Options *value.Dict `arg:"**"`
}

func (m *managed) Validate() error {
	switch {
	case m.Options.Has("repo"):
		return errors.New("there is no argument 'repo': give the repository as name")
	case m.Enabled != nil && m.Disabled != nil:
		return errors.New("Only one of enabled/disabled is allowed")
	case m.CleanFile && m.File == "":
		return errors.New("clean_file needs file")
	}
	return cmp.Or(m.validateKey(),
		kit.Line("name", strings.TrimSpace(m.Name)), kit.Line("ppa", m.PPA), kit.Line("dist", m.Suite), kit.Line("comps", m.Components),
		kit.Line("architectures", m.Architectures), kit.Line("signedby", m.SignedBy), kit.Line("comments", m.Comments...))
}

func (m *managed) Manages() []states.Resource {
	if m.File == "" {
		return nil
	}
	return kit.Path(m.File)
}

func (m *managed) enabled() bool { return m.Enabled.Or(!m.Disabled.Or(false)) }

func (m *managed) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	switch family := grain(env, "os_family"); {
	case family == "RedHat":
		return m.planDNF(env)
	case family != "Debian":
		return states.Plan{}, errPlatform
	case m.archive(env) != "":
		return m.planPPA(env, true)
	}
	return m.planApt(ctx, env)
}

type absent struct{ repository }

func (a *absent) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	switch family := grain(env, "os_family"); {
	case family == "RedHat":
		return a.planDNF(env)
	case family != "Debian":
		return states.Plan{}, errPlatform
	case a.archive(env) != "":
		return a.planPPA(env, false)
	}
	return a.planApt(env)
}

var errPlatform = errors.New("Repo management not implemented on this platform")

func grain(env *states.Env, name string) string { return value.String(env.Render.Grains().Get(name)) }

const previewCaveat = "The previews of pkg states still go by the repositories as they are now."

func (r *repository) alreadyConfigured() states.Plan {
	return kit.Settled("Package repo '%s' already configured", r.Name)
}

func (r *repository) alreadyAbsent() states.Plan {
	return kit.Settled("Package repo %s is absent", r.Name)
}

// configuring is the plan of writing the repository, and then of doing what follows.
func (r *repository) configuring(changes *value.Dict, write, then kit.Action) states.Plan {
	plan := r.changing(fmt.Sprintf("Configured package repo '%s'", r.Name), changes, write, then)
	plan.Preview, plan.Changes = fmt.Sprintf("Package repo '%s' would be configured. %s", r.Name, previewCaveat), changes
	return plan
}

func (r *repository) removing(changes *value.Dict, write, then kit.Action) states.Plan {
	plan := r.changing("Removed repo "+r.Name, changes, write, then)
	plan.Preview = fmt.Sprintf("Package repo '%s' will be removed. %s", r.Name, previewCaveat)
	return plan
}

func (r *repository) changing(done string, changes *value.Dict, write, then kit.Action) states.Plan {
	const failure = "Failed to configure repo '%s'"
	return states.Plan{Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if err := write.Or(failure, r.Name)(ctx, w); err != nil {
			return states.Outcome{}, err
		}
		return states.Outcome{Comment: done, Changes: changes}, then.Or(failure, r.Name)(ctx, w)
	}}
}

// refreshing shows at once whether apt can use what was written, and readies it for any command that follows.
func (r *repository) refreshing(env *states.Env) kit.Action {
	return func(ctx context.Context, _ *host.Writer) error {
		if !r.Refresh.Or(true) {
			return nil
		}
		return pkg.Refresh(ctx, env)
	}
}

// readAll reads the files that match the patterns.
func readAll(h *host.Reader, patterns ...string) ([]*kit.File, error) {
	var files []*kit.File
	for _, pattern := range patterns {
		paths, _ := h.Glob(pattern) // the patterns are constants
		for _, path := range paths {
			file, err := kit.Read(h, path)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// saveOrDelete writes a file's lines, or deletes it when nothing worth keeping is left.
func saveOrDelete(file *kit.File, lines []string, keep bool) kit.Action {
	if keep {
		return file.Save(lines)
	}
	return func(_ context.Context, w *host.Writer) error { return w.Remove(file.Path) }
}

func noteChange(changes *value.Dict, key string, from, to value.Value) {
	if !value.Equal(from, to) {
		changes.Set(key, value.DictOf(value.Pair("old", from), value.Pair("new", to)))
	}
}
