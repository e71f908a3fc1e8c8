package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// configFile is the arguments that say which configuration is meant.
type configFile struct {
	Repo   string `arg:"repo" doc:"The folder of the clone."`
	Global bool   `arg:"global" doc:"Use the user's own configuration instead of a clone's."`
	User   string `arg:"user" doc:"The user who runs git."`
}

func (c *configFile) validate(key string) error {
	if !c.Global && c.Repo == "" {
		return errors.New("Non-global config options require the 'repo' argument to be set")
	}
	return kit.Operand("name", key)
}

func (c *configFile) command(machine *host.Reader, option string, operands ...string) host.Command {
	scope, folder, user := "--local", c.Repo, c.User
	if c.Global {
		// Naming the user gives git a HOME, which a daemon lacks.
		scope, folder, user = "--global", "/", cmp.Or(c.User, strconv.Itoa(machine.UID()))
	}
	return host.Command{Args: append([]string{"git", "config", scope, "--null", option, "--"}, operands...), Dir: folder, User: user}
}

// read returns the entries that a query prints.
func (c *configFile) read(ctx context.Context, machine *host.Reader, option string, operands ...string) ([]string, error) {
	if err := ready(machine, c.User); err != nil {
		return nil, err
	}
	if !c.Global && !machine.Exists(c.Repo) {
		return nil, kit.Missing(states.KindPath, c.Repo, "The repository %s does not exist", c.Repo)
	}
	out, err := machine.Query(ctx, c.command(machine, option, operands...))
	if err == nil && out.Code != 0 && out.Stderr != "" { // an absent key fails in silence
		err = errors.New(strings.TrimSpace(out.Stderr))
	}
	entries := strings.Split(out.Stdout, "\x00")
	return entries[:len(entries)-1], err
}

type configSet struct {
	Name     string      `arg:"name,required" doc:"The key, such as user.email."`
	Value    *string     `arg:"value" doc:"Its one value."`
	Multivar value.Value `arg:"multivar" doc:"Its several values: a list, or text with commas."`
	configFile

	wanted []string
}

func (s *configSet) Validate() error {
	items, isList := value.AsItems(s.Multivar)
	switch {
	case s.Value != nil && !value.IsNone(s.Multivar):
		return errors.New("Only one of 'value' and 'multivar' is permitted")
	case s.Value != nil:
		s.wanted = []string{*s.Value}
	case !isList && !value.IsNone(s.Multivar):
		s.wanted = strings.Split(value.String(s.Multivar), ",")
	case len(items) == 0:
		return errors.New("git.config_set needs 'value' or 'multivar'")
	}
	for _, item := range items {
		text, err := args.Text(item)
		if err != nil {
			return fmt.Errorf("argument 'multivar': %w", err)
		}
		s.wanted = append(s.wanted, text)
	}
	return s.validate(s.Name)
}

func (s *configSet) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	have, err := s.read(ctx, env.Host, "--get-all", s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	title, shown := "'"+s.Name+"'", value.Repr(value.Strs(s.wanted))
	if s.Global {
		title = "Global key " + title
	}
	if s.Value != nil {
		shown = "'" + *s.Value + "'"
	}
	if slices.Equal(have, s.wanted) {
		return kit.Settled("%s is already set to %s", title, shown), nil
	}
	old, verb := value.None, " added as "
	if len(have) > 0 {
		old, verb = value.Strs(have), " set to "
	}
	steps := []kit.Action{kit.Do(s.command(env.Host, "--replace-all", s.Name, s.wanted[0]))}
	for _, text := range s.wanted[1:] {
		steps = append(steps, kit.Do(s.command(env.Host, "--add", s.Name, text)))
	}
	change := value.DictOf(value.Pair("old", old), value.Pair("new", value.Strs(s.wanted)))
	plan := kit.Act(title+" would be"+verb+shown, title+" was"+verb+shown, kit.Change(s.Name, change), kit.Steps(steps...))
	plan.Changes = change
	return plan, nil
}

type configUnset struct {
	Name       string `arg:"name,required" doc:"The key, or a pattern for whole keys."`
	ValueRegex string `arg:"value_regex" doc:"Remove only the values that match this pattern."`
	All        bool   `arg:"all" doc:"Allow removing several values of one key."`
	configFile
}

func (s *configUnset) Validate() error { return s.validate(s.Name) }

func (s *configUnset) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	keys, values := "^"+strings.Trim(s.Name, "^$")+"$", cmp.Or(s.ValueRegex, "^")
	entries, err := s.read(ctx, env.Host, "--get-regexp", keys, values)
	if len(entries) == 0 {
		return kit.Settled("No matching keys are set"), err
	}
	doomed := value.NewDict(len(entries))
	var steps []kit.Action
	for _, entry := range entries {
		key, text, _ := strings.Cut(entry, "\n")
		earlier, repeated := value.AsItems(doomed.Get(key))
		if repeated && !s.All {
			return states.Plan{}, fmt.Errorf("Several values of %s match. Set 'all' to True to remove them", key)
		}
		if doomed.Set(key, value.NewList(append(earlier, value.Str(text))...)); !repeated {
			steps = append(steps, kit.Do(s.command(env.Host, "--unset-all", key, values)))
		}
	}
	return kit.Foretell(fmt.Sprintf("%d key(s) would have value(s) unset", doomed.Len()), "Value(s) successfully unset", doomed, kit.Steps(steps...)), nil
}
