// Package sysctl manages kernel parameters, in /proc/sys and in a file that sets them at boot.
package sysctl

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const (
	systemdConfig = "/etc/sysctl.d/99-salt.conf"
	plainConfig   = "/etc/sysctl.conf"
)

// Module returns the sysctl state and functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{{
			Name: "sysctl.present", Doc: "Sets a kernel parameter now and at boot.",
			New: func() states.State { return &present{} }, Strict: true, Edits: true,
		}},
		Functions: []states.Function{
			states.Func("sysctl.get", "Returns a kernel parameter, or nothing if there is none.", parameter{}, get),
			states.Func("sysctl.assign", "Sets a kernel parameter until the next boot.", setting{}, assign),
			states.Func("sysctl.persist", "Sets a kernel parameter now and at boot.", present{}, persist),
			states.Func("sysctl.default_config", "Returns the file that sysctl.present writes by default.", struct{}{},
				func(_ context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
					return value.Str(defaultConfig(c.Host.Reader)), nil
				}),
		},
	}
}

type parameter struct {
	Name string `arg:"name,required" doc:"The parameter, such as vm.swappiness."`
}

// relativePath follows sysctl(8): in a dotted name a slash stands for a dot, as in an interface's name.
func (p *parameter) relativePath() string {
	if first := strings.IndexAny(p.Name, "./"); first >= 0 && p.Name[first] == '/' {
		return p.Name
	}
	return strings.NewReplacer(".", "/", "/", ".").Replace(p.Name)
}

func (p *parameter) path() string { return "/proc/sys/" + p.relativePath() }

func (p *parameter) Validate() error {
	if !filepath.IsLocal(p.relativePath()) {
		return fmt.Errorf("'%s' does not name a kernel parameter", p.Name)
	}
	return cmp.Or(kit.Word("name", p.Name), kit.Without("=", "name", p.Name))
}

// running is empty for a parameter that is absent or can only be written.
func (p *parameter) running(r *host.Reader) string {
	text, _ := r.ReadFile(p.path())
	return strings.TrimSpace(string(text))
}

type setting struct {
	parameter
	Value value.Value `arg:"value,required" doc:"Its value."`
}

func (s *setting) text() string { return strings.TrimSpace(value.String(s.Value)) }

func (s *setting) Validate() error {
	if _, err := args.Text(s.Value); err != nil {
		return fmt.Errorf("argument 'value': %w", err)
	}
	return cmp.Or(s.parameter.Validate(), kit.Line("value", s.text()))
}

func (s *setting) equals(text string) bool {
	return slices.Equal(strings.Fields(text), strings.Fields(s.text()))
}

func (s *setting) assign(_ context.Context, w *host.Writer) error {
	if !w.Exists(s.path()) {
		return fmt.Errorf("sysctl %s does not exist", s.Name)
	}
	return w.WriteKernelFile(s.path(), s.text()+"\n")
}

type present struct {
	setting
	Config string `arg:"config" doc:"The file that records it: by default /etc/sysctl.d/99-salt.conf under systemd, else /etc/sysctl.conf."`
}

func (p *present) Manages() []states.Resource {
	if p.Config != "" {
		return append(kit.Path(p.path()), kit.Path(p.Config)...)
	}
	return kit.Path(p.path())
}

func defaultConfig(r *host.Reader) string {
	if r.Systemd() {
		return systemdConfig
	}
	return plainConfig
}

func (p *present) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	config, err := kit.Read(env.Host, cmp.Or(p.Config, defaultConfig(env.Host)))
	if err != nil {
		return states.Plan{}, err
	}
	lines, mentioned := p.record(config)
	recorded := slices.Equal(lines, config.Lines)
	live := p.equals(p.running(env.Host)) && env.Host.Exists(p.path())
	if recorded && live {
		return kit.Settled("Sysctl value %s = %s is already set", p.Name, p.text()), nil
	}
	// The file comes first: a parameter of a module that is not loaded yet still takes effect at boot.
	var steps []kit.Action
	if !recorded {
		steps = append(steps, config.Create(lines))
	}
	if !live {
		steps = append(steps, p.assign)
	}
	return kit.Act(fmt.Sprintf(previewFormat(mentioned, live), p.Name, p.text()),
		"Updated sysctl value "+p.Name+" = "+p.text(), kit.Change(p.Name, p.Value),
		kit.Steps(steps...).Or("Failed to set %s to %s", p.Name, p.text())), nil
}

// record returns the lines that config should have, and whether it names the parameter already.
func (p *present) record(config *kit.File) (lines []string, mentioned bool) {
	lines = slices.Clone(config.Lines)
	if !config.Info.Exists() {
		lines = []string{"#", "# Kernel sysctl configuration", "#"}
	}
	wanted := p.Name + " = " + p.text()
	for i, line := range lines {
		if name, text, ok := strings.Cut(line, "="); ok && strings.TrimSpace(name) == p.Name {
			if mentioned = true; !p.equals(text) {
				lines[i] = wanted
			}
		}
	}
	if !mentioned {
		lines = append(lines, wanted)
	}
	return lines, mentioned
}

func previewFormat(mentioned, live bool) string {
	switch {
	case mentioned:
		return "Sysctl option %s would be changed to %s"
	case live:
		return "Sysctl option %s is already %s, and is set to be recorded for the next boot"
	}
	return "Sysctl option %s set to be changed to %s"
}

func get(_ context.Context, c states.Caller, a *parameter) (value.Value, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	return value.Str(a.running(c.Host.Reader)), nil
}

func assign(ctx context.Context, c states.Caller, a *setting) (value.Value, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	return kit.Texts(a.Name, a.text()), a.assign(ctx, c.Host)
}

func persist(ctx context.Context, c states.Caller, a *present) (value.Value, error) {
	_, acted, err := kit.Apply(ctx, c, a)
	if acted {
		return value.Str("Updated"), err
	}
	return value.Str("Already set"), err
}
