package iptables

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type saving struct {
	Save value.Value `arg:"save" doc:"Write all the rules to a file for the next boot: True for the system's own, or a path."`
}

// path is empty if nothing is to be saved.
func (s *saving) path(r *render.Renderer, family string) string {
	if path, ok := value.AsString(s.Save); ok || !value.Truthy(s.Save) {
		return path
	}
	return systemFile(r, family)
}

func systemFile(r *render.Renderer, family string) string {
	paths := [2]string{"/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"}
	switch kit.Family(r) {
	case "Debian":
		paths = [2]string{"/etc/iptables/rules.v4", "/etc/iptables/rules.v6"}
	case "RedHat", "Suse":
		paths = [2]string{"/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"}
	}
	if family == "ipv6" {
		return paths[1]
	}
	return paths[0]
}

// dump returns the rules in force, and the file that should hold them.
func (p *place) dump(ctx context.Context, r *host.Reader, path string) ([]string, *kit.File, error) {
	lines, err := host.Memo(r, p.program()+"-save", func() ([]string, error) { return ask(ctx, r, p.program()+"-save") })
	if err != nil {
		return nil, nil, err
	}
	file, err := kit.Read(r, path)
	return lines, file, err
}

func (p *place) save(path string) kit.Action {
	return func(ctx context.Context, w *host.Writer) error {
		lines, file, err := p.dump(ctx, w.Reader, path)
		if err != nil {
			return err
		}
		return file.Create(lines)(ctx, w)
	}
}

// saved compares only rules, since the dates and counters around them always differ.
func (p *place) saved(ctx context.Context, r *host.Reader, path string) (bool, error) {
	lines, file, err := p.dump(ctx, r, path)
	if err != nil {
		return false, err
	}
	isOther := func(line string) bool { return !strings.HasPrefix(line, "-A ") }
	return slices.Equal(slices.DeleteFunc(slices.Clone(lines), isOther), file.Without(isOther)), nil
}

type saveArguments struct {
	Path   string `arg:"filename" doc:"The file. The default is the system's own."`
	Family string `arg:"family" doc:"ipv4 or ipv6."`
}

func functions() []states.Function {
	return []states.Function{
		states.Func("iptables.save", "Writes all the rules to a file for the next boot.", saveArguments{Family: "ipv4"},
			func(ctx context.Context, c states.Caller, a *saveArguments) (value.Value, error) {
				path := cmp.Or(a.Path, systemFile(c.Render, a.Family))
				return value.Str(wrote(path)), (&place{Family: a.Family}).save(path)(ctx, c.Host)
			}),
	}
}
