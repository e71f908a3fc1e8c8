// Package grains holds the facts about a node under Salt's names. Each group of facts is
// worked out when it is first read, so a run pays only for those that its templates use.
package grains

import (
	"slices"
	"sync"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
)

// SaltVersion is the release of Salt that brine follows, and reports to templates.
const SaltVersion = "3007.1"

// Grains are a node's facts. They are safe for concurrent use; the values in them are shared.
type Grains struct {
	groups []group

	mu sync.RWMutex
	// given wins over what is detected.
	given   *value.Dict
	deleted map[string]bool
}

// group is some grains that are found together.
type group struct {
	// names lists every grain that detect may give.
	names     []string
	stability stability
	detect    func() *value.Dict
}

// Detect returns this machine's grains, under the overrides, of which the last wins.
func Detect(id string, overrides ...*value.Dict) *Grains { return thisMachine(id).detect(overrides...) }

func (m *machine) detect(overrides ...*value.Dict) *Grains {
	g := Fixed(value.DictOf(value.Pair("id", value.Str(m.id))))
	g.groups = m.groups()
	for _, override := range overrides {
		g.given.Update(data.Clone(override))
	}
	return g
}

// Fixed returns only the grains in d.
func Fixed(d *value.Dict) *Grains { return &Grains{given: data.Clone(d)} }

// Get returns one top-level grain, or nil.
func (g *Grains) Get(name string) value.Value {
	g.mu.RLock()
	given, deleted := g.given.Get(name), g.deleted[name]
	g.mu.RUnlock()
	if given != nil || deleted {
		return given
	}
	for _, group := range g.groups {
		if slices.Contains(group.names, name) {
			return group.detect().Get(name)
		}
	}
	return nil
}

// All returns every grain in a new dict. It waits for the name lookups that some need.
func (g *Grains) All() *value.Dict { return g.collect(g.groups) }

// Only is All for one grain, and detects no other.
func (g *Grains) Only(name string) *value.Dict {
	if grain := g.Get(name); grain != nil {
		return value.DictOf(value.Pair(name, grain))
	}
	return value.NewDict(0)
}

// Stable is All without the grains that change from run to run, or should not be committed.
func (g *Grains) Stable() *value.Dict {
	return g.collect(slices.DeleteFunc(slices.Clone(g.groups), func(group group) bool { return group.stability == volatile }))
}

func (g *Grains) collect(groups []group) *value.Dict {
	var detecting sync.WaitGroup
	for _, group := range groups {
		detecting.Go(func() { group.detect() })
	}
	detecting.Wait()
	all := &value.Dict{}
	for _, group := range groups {
		all.Update(group.detect())
	}
	g.mu.RLock()
	defer g.mu.RUnlock()
	for name := range g.deleted {
		all.Delete(name)
	}
	all.Update(g.given)
	return all
}

// Set gives a grain a value for as long as g lives.
func (g *Grains) Set(name string, v value.Value) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.given.Set(name, v)
}

// Delete removes a grain for as long as g lives.
func (g *Grains) Delete(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.given.Delete(name)
	if g.deleted == nil {
		g.deleted = map[string]bool{}
	}
	g.deleted[name] = true
}
