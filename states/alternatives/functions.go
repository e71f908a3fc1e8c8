package alternatives

import (
	"cmp"
	"context"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

func functions() []states.Function {
	return []states.Function{
		states.Func("alternatives.show_current", "Returns what a link points at, or False.", named{},
			func(_ context.Context, c states.Caller, a *named) (value.Value, error) {
				return textOrFalse(a.current(c.Host.Reader)), nil
			}),
		states.Func("alternatives.show_link", "Returns the path that people use for a link, or False.", named{},
			func(_ context.Context, c states.Caller, a *named) (value.Value, error) {
				link, err := a.read(c.Host.Reader)
				return textOrFalse(link.path), err
			}),
		states.Func("alternatives.check_exists", "Reports whether a file is one of a link's choices.", choice{},
			func(_ context.Context, c states.Caller, a *choice) (value.Value, error) {
				link, err := a.read(c.Host.Reader)
				return value.Bool(link.offers(a.Path)), err
			}),
		states.Func("alternatives.check_installed", "Reports whether a link points at a file.", choice{},
			func(_ context.Context, c states.Caller, a *choice) (value.Value, error) {
				return value.Bool(a.current(c.Host.Reader) == a.Path), nil
			}),
		command("alternatives.display", "Returns what update-alternatives says of a link.",
			func(a *named) []string { return []string{program, "--display", a.Name} }),
		command("alternatives.auto", "Lets a link follow its choice of highest priority.",
			func(a *named) []string { return []string{program, "--auto", a.Name} }),
		command("alternatives.set", "Points a link at one of its choices.",
			func(a *choice) []string { return []string{program, "--set", a.Name, a.Path} }),
		command("alternatives.remove", "Withdraws a choice.",
			func(a *choice) []string { return []string{program, "--remove", a.Name, a.Path} }),
		command("alternatives.install", "Registers a choice for a link.", (*install).argv),
	}
}

// command returns a function whose answer is what update-alternatives prints.
func command[A any, V interface {
	*A
	states.Validator
}](name, doc string, argv func(V) []string) states.Function {
	return states.Func(name, doc, *new(A), func(ctx context.Context, c states.Caller, a *A) (value.Value, error) {
		if err := V(a).Validate(); err != nil {
			return nil, err
		}
		out, err := c.Host.Run(ctx, host.Argv(argv(a)...))
		return value.Str(strings.TrimSpace(cmp.Or(out.Stdout, out.Stderr))), err
	})
}

func textOrFalse(text string) value.Value {
	if text == "" {
		return value.Bool(false)
	}
	return value.Str(text)
}
