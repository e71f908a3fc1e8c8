// Package render turns snapshots and grains into a list of states. It never
// writes, and knows nothing of git.
package render

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/render/value"
)

// Config describes a node to render for.
type Config struct {
	Tree      *Tree
	ID        string
	Grains    *grains.Grains
	Functions []Function
	// FindGrains, if set, works Grains out anew, for reload_grains.
	FindGrains func() (*grains.Grains, error)
	// Pillar is merged over the tree's pillar, as `pillar=` is on the command line.
	Pillar *value.Dict
	// Saltenv and Pillarenv pin an environment, as on Salt's command line.
	Saltenv, Pillarenv string
	// Top, if set, names the top file of states instead of the option state_top.
	Top string
	// Whitelist, if set, holds the only entries of that file that count.
	Whitelist []string
	// Test is what templates read in opts['test'].
	Test bool
	// Log may be nil.
	Log *slog.Logger
	// Decrypter may be nil, which leaves age values as they are and refuses the gpg renderer.
	Decrypter Decrypter
	// Secrets, if set, learns what templates and functions make of the secrets in it.
	Secrets *mask.Set
	// Survey, if set, records the files and targets that are read.
	Survey *Survey

	// forPillar marks the Renderer that pillar files run in.
	forPillar bool
}

// Decrypter opens the secrets in loaded data. It may change the data in place.
type Decrypter interface {
	// Age gets the data of every pillar file, and replaces its armored age values.
	Age(ctx context.Context, from *Source, data value.Value) (value.Value, error)
	// GPG is the gpg step of a #! pipeline.
	GPG(ctx context.Context, from *Source, data value.Value) (value.Value, error)
}

// EntryError is how a Decrypter says which entry of the data is at fault, so that the error has its line.
type EntryError struct {
	Dict  *value.Dict
	Entry int
	Err   error
}

func (e *EntryError) Error() string { return e.Err.Error() }

// Renderer is one node's view of a tree. Templates may change its data, so it renders one at a time.
type Renderer struct {
	config    Config
	tree      *Tree
	functions func() *functionTable
	options   func() *value.Dict
	slsView   view
	wasted    time.Duration // on files that failed
	pillar    struct {
		once sync.Once
		data *value.Dict
		err  error
	}
}

// New returns a Renderer. It is cheap: pillar loads on first use.
func New(c Config) *Renderer {
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	tree := c.Tree
	c.Saltenv = cmp.Or(c.Saltenv, tree.pinned, tree.folders.Saltenv)
	c.Pillarenv = cmp.Or(c.Pillarenv, tree.pinned, tree.folders.Pillarenv)
	if tree.folders.PillarFromSaltenv || tree.repository {
		c.Pillarenv = cmp.Or(c.Pillarenv, c.Saltenv)
	}
	r := &Renderer{config: c, tree: tree}
	r.functions = sync.OnceValue(func() *functionTable { return newFunctionTable(c.Functions) })
	r.options = sync.OnceValue(r.buildOptions)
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
