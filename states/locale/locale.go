// Package locale generates locales, and chooses the machine's own.
package locale

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

const (
	supportedList = "/usr/share/i18n/SUPPORTED"
	generatedList = "/etc/locale.gen"
	debianConfig  = "/etc/default/locale"
	systemdConfig = "/etc/locale.conf"
)

// Module returns the locale states and functions.
func Module() states.Module {
	return states.Module{
		States: []states.Definition{
			{Name: "locale.present", Doc: "Generates a locale.", New: func() states.State { return &present{} }, Strict: true, Edits: true},
			{Name: "locale.system", Doc: "Sets the machine's LANG.", New: func() states.State { return &system{} }, Strict: true, Edits: true},
		},
		Functions: []states.Function{
			states.Func("locale.list_avail", "Lists the generated locales.", struct{}{},
				func(ctx context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
					names, err := generated(ctx, c.Host.Reader)
					return value.Strs(names), err
				}),
			states.Func("locale.avail", "Reports whether a locale is generated.", present{},
				func(ctx context.Context, c states.Caller, a *present) (value.Value, error) {
					names, err := generated(ctx, c.Host.Reader)
					return value.Bool(slices.ContainsFunc(names, a.is)), err
				}),
			states.Func("locale.get_locale", "Returns the machine's LANG.", struct{}{},
				func(_ context.Context, c states.Caller, _ *struct{}) (value.Value, error) {
					config, err := kit.Read(c.Host.Reader, configPath(c.Render))
					if err != nil {
						return nil, err
					}
					return value.Str(config.Variable("LANG")), nil
				}),
			kit.Ensuring("locale.gen_locale", "Generates a locale.", present{}),
			kit.Ensuring("locale.set_locale", "Sets the machine's LANG.", system{}),
		},
	}
}

type named struct {
	Name string `arg:"name|locale,required" doc:"The locale, such as en_US.UTF-8."`
}

// Validate refuses a shell's special characters, since scripts source the files that hold the name.
func (n *named) Validate() error {
	if err := kit.Without("\"'`$\\;&|<>()/", "name", n.Name); err != nil {
		return err
	}
	return kit.Operand("name", n.Name)
}

// locale is language_TERRITORY.codeset@modifier, and after a space its character map.
type locale struct{ base, codeset, modifier, charmap string }

func parse(name string) (l locale) {
	name, l.charmap, _ = strings.Cut(strings.TrimSpace(name), " ")
	if at := strings.Index(name, "@"); at >= 0 {
		name, l.modifier = name[:at], name[at:]
	}
	l.base, l.codeset, _ = strings.Cut(name, ".")
	return l
}

// key is the same for each spelling of a locale, such as en_US.UTF-8 and en_US.utf8.
func (l locale) key() string {
	return strings.ToLower(l.base + "." + strings.ReplaceAll(l.codeset, "-", "") + l.modifier)
}

func generated(ctx context.Context, r *host.Reader) ([]string, error) {
	return host.Memo(r, "locales", func() ([]string, error) {
		out, err := r.Ask(ctx, host.Argv("locale", "-a"))
		return kit.Split(out), err
	})
}

type present struct{ named }

func (*present) Manages() []states.Resource { return kit.Path(generatedList) }

func (p *present) is(name string) bool { return parse(name).key() == parse(p.Name).key() }

func (p *present) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	names, err := generated(ctx, env.Host)
	if err != nil || slices.ContainsFunc(names, p.is) {
		return kit.Settled("Locale %s is already present", p.Name), err
	}
	return kit.Act("Locale "+p.Name+" needs to be generated", "Generated locale "+p.Name, kit.Texts("locale", p.Name),
		kit.Action(p.generate).Or("Failed to generate locale %s", p.Name)), nil
}

func (p *present) generate(ctx context.Context, w *host.Writer) error {
	supported, supportedErr := kit.Read(w.Reader, supportedList)
	list, listErr := kit.Read(w.Reader, generatedList)
	if err := errors.Join(supportedErr, listErr); err != nil {
		return err
	}
	if !list.Info.Exists() {
		l := parse(p.Name)
		name, _, _ := strings.Cut(p.Name, " ")
		argv := []string{"localedef", "-i", l.base + l.modifier}
		if charmap := strings.Replace(strings.ToUpper(l.codeset), "UTF8", "UTF-8", 1); charmap != "" {
			argv = append(argv, "-f", charmap)
		}
		return kit.Run(append(argv, name)...)(ctx, w)
	}
	at := slices.IndexFunc(supported.Lines, p.is)
	if at < 0 {
		return errors.New("it is not listed in " + supportedList)
	}
	// A locale that this list lacks would be lost at the next upgrade of the C library.
	line := supported.Lines[at]
	lines := list.With(line, func(other string) bool { return strings.Trim(other, "# \t\r") == line })
	return kit.Steps(list.Save(lines), kit.Run("locale-gen", "--keep-existing"))(ctx, w)
}

type system struct{ named }

func (*system) Manages() []states.Resource {
	return append(kit.Path(debianConfig), kit.Path(systemdConfig)...)
}

func configPath(r *render.Renderer) string {
	if kit.Family(r) == "Debian" {
		return debianConfig
	}
	return systemdConfig
}

func (s *system) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	config, err := kit.Read(env.Host, configPath(env.Render))
	if err != nil || config.Variable("LANG") == s.Name {
		return kit.Settled("System locale %s already set", s.Name), err
	}
	return kit.Act("System locale "+s.Name+" needs to be set", "Set system locale "+s.Name, kit.Texts("locale", s.Name),
		config.Create(config.WithVariable("LANG", `"`+s.Name+`"`))), nil
}
