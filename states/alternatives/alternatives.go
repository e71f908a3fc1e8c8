// Package alternatives manages the links in /etc/alternatives. It compares from
// the database's files, and changes through update-alternatives.
package alternatives

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// program is also the name of a link to Red Hat's alternatives.
const program = "update-alternatives"

// Module returns the alternatives states and functions.
func Module() states.Module {
	define := func(name, doc string, state func() states.State) states.Definition {
		return states.Definition{Name: name, Doc: doc, New: state, Strict: true, Edits: true}
	}
	removal := define("alternatives.remove", "Withdraws a choice.", func() states.State { return &remove{} })
	removal.Removes = true
	return states.Module{
		States: []states.Definition{
			define("alternatives.install", "Registers a choice for a link.", func() states.State { return &install{} }),
			define("alternatives.set", "Points a link at one of its choices.", func() states.State { return &set{} }),
			define("alternatives.auto", "Lets a link follow its choice of highest priority.", func() states.State { return &auto{} }),
			removal,
		},
		Functions: functions(),
	}
}

type named struct {
	Name string `arg:"name,required" doc:"The link's name in /etc/alternatives."`
}

func (n *named) Validate() error {
	return cmp.Or(kit.Word("name", n.Name), kit.Without("/", "name", n.Name))
}

func (n *named) Manages() []states.Resource { return kit.Path(linkFolder + n.Name) }

func (n *named) missing(format string, a ...any) error {
	return kit.Missing(states.KindPath, linkFolder+n.Name, format, a...)
}

type choice struct {
	named
	Path string `arg:"path,required" doc:"The file that is one of its choices."`
}

func (c *choice) Validate() error { return cmp.Or(c.named.Validate(), kit.Operand("path", c.Path)) }

type install struct {
	named
	Link     string `arg:"link,required" doc:"The path that people use, such as /usr/bin/editor."`
	Path     string `arg:"path,required" doc:"The file that is one of its choices."`
	Priority int    `arg:"priority,required" doc:"The priority of a new choice: the highest wins in automatic mode."`
}

func (i *install) Validate() error {
	return cmp.Or(i.named.Validate(), kit.Operand("link", i.Link), kit.Operand("path", i.Path))
}

func (i *install) argv() []string {
	return []string{program, "--install", i.Link, i.Name, i.Path, strconv.Itoa(i.Priority)}
}

func (i *install) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	link, err := i.read(env.Host)
	if err != nil || link.offers(i.Path) {
		return kit.Settled("Alternative %s for %s is already registered", i.Path, i.Name), err
	}
	preview := fmt.Sprintf("Alternative will be set for %s to %s with priority %d", i.Name, i.Path, i.Priority)
	return states.Plan{Preview: preview, Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if err := kit.Run(i.argv()...).Or("Alternative for %s not installed", i.Name)(ctx, w); err != nil {
			return states.Outcome{}, err
		}
		format := "Alternative %[2]s for %[1]s registered with priority %[3]d and not set to default"
		if i.current(w.Reader) == i.Path {
			format = "Alternative for %s set to path %s with priority %d"
		}
		changes := kit.Texts("name", i.Name, "link", i.Link, "path", i.Path)
		changes.Set("priority", value.Int(i.Priority))
		return states.Outcome{Comment: fmt.Sprintf(format, i.Name, i.Path, i.Priority), Changes: changes}, nil
	}}, nil
}

type remove struct{ choice }

func (r *remove) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	link, err := r.read(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	if !link.offers(r.Path) {
		if current := r.current(env.Host); current != "" {
			return kit.Settled("Alternative for %s is set to it's default path %s", r.Name, current), nil
		}
		return states.Plan{}, r.missing("Alternative for %s doesn't exist", r.Name)
	}
	subject := "Alternative for " + r.Name
	return states.Plan{Preview: subject + " will be removed", Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		if err := kit.Run(program, "--remove", r.Name, r.Path)(ctx, w); err != nil {
			return states.Outcome{}, err
		}
		if current := r.current(w.Reader); current != "" {
			return states.Outcome{Comment: subject + " removed. Falling back to path " + current, Changes: kit.Texts("path", current)}, nil
		}
		return states.Outcome{Comment: subject + " removed"}, nil
	}}, nil
}

type set struct{ choice }

func (s *set) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	if s.current(env.Host) == s.Path {
		return kit.Settled("Alternative for %s already set to %s", s.Name, s.Path), nil
	}
	if link, err := s.read(env.Host); !link.offers(s.Path) {
		return states.Plan{}, cmp.Or(err, s.missing("Alternative %s for %s doesn't exist", s.Path, s.Name))
	}
	subject := "Alternative for " + s.Name
	return kit.Act(subject+" will be set to path "+s.Path, subject+" set to path "+s.Path, kit.Texts("path", s.Path),
		kit.Run(program, "--set", s.Name, s.Path).Or("%s not updated", subject)), nil
}

type auto struct{ named }

func (a *auto) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	if link, err := a.read(env.Host); err != nil || link.automatic {
		return kit.Settled("%s already in auto mode", a.Name), err
	}
	return states.Plan{Preview: a.Name + " will be put in auto mode", Do: func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		said, err := w.Do(ctx, host.Argv(program, "--auto", a.Name))
		if err != nil {
			return states.Outcome{}, err
		}
		return states.Outcome{Changes: kit.Texts("result", strings.TrimSpace(said))}, nil
	}}, nil
}
