package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine/brine/render/target"
	"github.com/brine/brine/render/value"
)

// ErrNoMatch means that the top file assigns nothing to the node, or that there is none.
var ErrNoMatch = errors.New("no top file matches found")

// ErrTopFile means that the top file of states did not render.
var ErrTopFile = errors.New("unable to render top file")

// topFileError is faults that count as ErrTopFile.
type topFileError []error

func (e topFileError) Error() string        { return errors.Join(e...).Error() }
func (e topFileError) Unwrap() []error      { return e }
func (e topFileError) Is(target error) bool { return target == ErrTopFile }

// request asks for the SLS files of a name or a glob.
type request struct {
	env, pattern  string
	target        string   // the top file's expression, if one asks
	at            position // where it is written, if in a file
	ignoreMissing bool
}

// Match reports whether a target selects this node. An empty matcher means compound.
func (r *Renderer) Match(ctx context.Context, expr, matcher string) (bool, error) {
	compiled, err := r.compileTarget(expr, matcher)
	if err != nil {
		return false, err
	}
	return compiled.Match(r.node(ctx))
}

func (r *Renderer) compileTarget(expr, matcher string) (*target.Target, error) {
	return target.Compile(expr, matcher, target.Groups(r.tree.rendering.Nodegroups))
}

func (r *Renderer) node(ctx context.Context) *target.Node {
	return &target.Node{ID: r.ID(), Grains: r.Grains(), Pillar: func() (*value.Dict, error) { return r.Pillar(ctx) }}
}

// Top returns the SLS names that the top file assigns, by environment.
func (r *Renderer) Top(ctx context.Context) (*value.Dict, error) {
	matched, err := r.matchStates(ctx)
	if err != nil {
		return nil, err
	}
	top := value.NewDict(len(matched.envs))
	for _, env := range matched.envs {
		names := value.NewList()
		for _, want := range matched.requests[env] {
			names.Items = append(names.Items, value.Str(want.pattern))
		}
		top.Set(env, names)
	}
	return top, nil
}

// assigned returns what the highstate is made of.
func (r *Renderer) assigned(ctx context.Context) ([]request, error) {
	matched, err := r.matchStates(ctx)
	if err != nil {
		return nil, err
	}
	if len(matched.envs) == 0 {
		return nil, r.noMatch()
	}
	var all []request
	for _, env := range matched.envs {
		all = append(all, matched.requests[env]...)
	}
	if only := r.config.Whitelist; len(only) > 0 {
		if all = slices.DeleteFunc(all, func(want request) bool { return !slices.Contains(only, want.pattern) }); len(all) == 0 {
			return nil, fmt.Errorf("%w: the node is assigned nothing on the whitelist", ErrNoMatch)
		}
	}
	return all, nil
}

func (r *Renderer) topName() string { return cmp.Or(r.config.Top, r.tree.rendering.StateTop) }

func (r *Renderer) noMatch() error {
	name := r.topName()
	source, err := r.Find(name, "")
	if err != nil {
		return fmt.Errorf("%w: environment '%s' has no %s in its state roots", ErrNoMatch, r.Env(), name)
	}
	return position{source: source}.wrap(fmt.Errorf("%w: no target selects the node '%s'", ErrNoMatch, r.ID()))
}

func (r *Renderer) matchStates(ctx context.Context) (*matches, error) {
	if _, err := r.Pillar(ctx); err != nil {
		return nil, err
	}
	reader := topReader{r: r}
	matched := reader.match(ctx, reader.stateTop(ctx))
	if reader.unrendered {
		return nil, topFileError(reader.faults)
	}
	return matched, joinFaults(reader.faults)
}

// matches is what a top file assigns to the node.
type matches struct {
	envs     []string // in the order of their first match
	requests map[string][]request
}

func (m *matches) add(env string, requests ...request) {
	if _, known := m.requests[env]; !known {
		m.envs = append(m.envs, env)
	}
	m.requests[env] = append(m.requests[env], requests...)
}

func (t *topReader) match(ctx context.Context, top topFile) *matches {
	matched, node := &matches{requests: map[string][]request{}}, t.r.node(ctx)
	for _, section := range top {
		for _, entry := range section.entries {
			t.matchEntry(node, section.env, entry, matched)
		}
	}
	return matched
}

func (t *topReader) matchEntry(node *target.Node, env string, entry *topEntry, matched *matches) {
	compiled, err := t.r.compileTarget(entry.expr, entry.matcher)
	selected := false
	if err == nil {
		selected, err = compiled.Match(node)
	}
	if err != nil {
		t.report(entry.at, err)
		return
	}
	t.r.config.Survey.target(env, entry, t.r.config.forPillar, selected, compiled.Doubts)
	if !selected {
		return
	}
	matched.add(env)
	for _, item := range entry.items {
		// Salt skips {env: name} in pillar, and for an environment that it does not know.
		if item.env == "" || !t.r.config.forPillar && (t.r.tree.repository || slices.Contains(t.r.tree.stateEnvs, item.env)) {
			from := cmp.Or(item.env, env)
			matched.add(from, request{env: from, pattern: item.name, target: entry.expr, at: entry.at, ignoreMissing: entry.ignoreMissing})
		}
	}
}
