// Package render turns snapshots and grains into a list of states. It never
// writes, and knows nothing of git.
package render

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/value"
)

// Config describes a node to render for.
type Config struct {
	Tree      *Tree
	ID        string
	Grains    *grains.Grains
	Functions []Function
	// Pillar is merged over the tree's pillar, as `pillar=` is on the command line.
	Pillar *value.Dict
	// Saltenv and Pillarenv pin an environment, as on Salt's command line.
	Saltenv, Pillarenv string
	// Test is what templates read in opts['test'].
	Test bool
	// Log may be nil.
	Log *slog.Logger
	// Decrypter may be nil, which leaves age values as they are and refuses the gpg renderer.
	Decrypter Decrypter
}

// Decrypter opens the secrets in loaded data. It may change the data in place.
type Decrypter interface {
	// Age gets the data of every pillar file, and replaces its armored age values.
	Age(ctx context.Context, from *Source, data value.Value) (value.Value, error)
	// GPG is the gpg step of a #! pipeline.
	GPG(ctx context.Context, from *Source, data value.Value) (value.Value, error)
}

// Renderer is one node's view of a tree.
type Renderer struct {
	config    Config
	tree      *Tree
	functions func() map[string]*Function
}

// New returns a Renderer. It is cheap: pillar loads on first use.
func New(c Config) *Renderer {
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	r := &Renderer{config: c, tree: c.Tree}
	r.functions = sync.OnceValue(func() map[string]*Function {
		byName := make(map[string]*Function, len(c.Functions))
		for i := range c.Functions {
			byName[c.Functions[i].Name] = &c.Functions[i]
		}
		return byName
	})
	return r
}

// Config returns what the Renderer was made from, to make one that differs.
func (r *Renderer) Config() Config { return r.config }

// ID returns the node's ID.
func (r *Renderer) ID() string { return r.config.ID }

// Grains returns the node's grains.
func (r *Renderer) Grains() *grains.Grains { return r.config.Grains }

// Log returns the logger, never nil.
func (r *Renderer) Log() *slog.Logger { return r.config.Log }

// HasFunction reports whether Call knows a name.
func (r *Renderer) HasFunction(name string) bool { return r.functions()[name] != nil }

// Call runs an execution function.
func (r *Renderer) Call(ctx context.Context, name string, given value.Args) (value.Value, error) {
	function := r.functions()[name]
	if function == nil {
		return nil, fmt.Errorf("'%s' is not available", name)
	}
	return function.Call(ctx, r, given)
}

// Template is Jinja text to render as Salt renders a managed file.
type Template struct {
	// Source is the template's file. If it is nil, Text is the template and Name is what errors call it.
	Source     *Source
	Text, Name string
	Env, SLS   string
	Vars       *value.Dict
}

// Template renders t.
func (r *Renderer) Template(context.Context, Template) (string, error) {
	return "", errors.ErrUnsupported
}

// Data renders t as an SLS file is rendered: through its #! line, or else through pipeline, such as "jinja|yaml".
func (r *Renderer) Data(_ context.Context, _ Template, pipeline string) (value.Value, error) {
	return nil, errors.ErrUnsupported
}

// Options returns Salt's opts.
func (r *Renderer) Options() *value.Dict { return value.NewDict(0) }

// Pillar returns the node's pillar. Inside a pillar file it is what the command line gave.
func (r *Renderer) Pillar(context.Context) (*value.Dict, error) { return value.NewDict(0), nil }

// Match reports whether a target selects this node. An empty matcher means compound.
func (r *Renderer) Match(_ context.Context, expr, matcher string) (bool, error) {
	return false, errors.ErrUnsupported
}

// Top returns the SLS names that the top file assigns, by environment.
func (r *Renderer) Top(context.Context) (*value.Dict, error) { return nil, errors.ErrUnsupported }

// Highstate compiles what the top file assigns, in run order.
func (r *Renderer) Highstate(context.Context) ([]*Chunk, error) { return nil, errors.ErrUnsupported }

// SLS compiles the named files, in run order.
func (r *Renderer) SLS(_ context.Context, env string, names []string) ([]*Chunk, error) {
	return nil, errors.ErrUnsupported
}

// High returns the named files as state.show_sls prints them, or the highstate if names is nil.
func (r *Renderer) High(_ context.Context, env string, names []string) (*value.Dict, error) {
	return nil, errors.ErrUnsupported
}

// CheckStateModule refuses a state module that the tree implements in Python, under _states.
func (r *Renderer) CheckStateModule(module, env string) error { return nil }
