package render

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// Env returns the environment that is meant when a caller names none.
func (r *Renderer) Env() string { return cmp.Or(r.config.Saltenv, BaseEnv) }

func (r *Renderer) envOr(env string) string { return cmp.Or(env, r.Env()) }

// Find returns the file at a salt:// URL, or at a bare path below the roots.
// The URL's ?saltenv= wins over env, which may be "". The error is
// fs.ErrNotExist if there is no such file.
func (r *Renderer) Find(url, env string) (*Source, error) {
	in, name, err := r.locate(url, env)
	if err != nil {
		return nil, err
	}
	return in.find(name)
}

// List returns everything below a salt:// folder, across the roots and sorted
// by name. It descends into links to folders, but not in a circle. The error is fs.ErrNotExist if
// no root has the folder.
func (r *Renderer) List(url, env string) ([]Entry, error) {
	in, name, err := r.locate(url, env)
	if err != nil {
		return nil, err
	}
	return in.list(name)
}

// SLSNames returns the sorted names of an environment's SLS files. Callers must not change it.
func (r *Renderer) SLSNames(env string) ([]string, error) {
	in, err := r.stateRoots(env)
	if err != nil {
		return nil, err
	}
	return in.slsNames()
}

func (r *Renderer) locate(address, env string) (*roots, string, error) {
	name := strings.TrimPrefix(address, "salt://")
	// The last question mark, since a file's own name may hold one.
	if mark := strings.LastIndexByte(name, '?'); mark >= 0 && strings.Contains(name[mark:], "env=") {
		parameters, err := url.ParseQuery(name[mark+1:])
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", address, err)
		}
		name, env = name[:mark], cmp.Or(parameters.Get("saltenv"), env)
	}
	in, err := r.stateRoots(env)
	return in, name, err
}

func (r *Renderer) stateRoots(env string) (*roots, error) {
	found, err := r.tree.environment(r.envOr(env))
	if err != nil {
		return nil, err
	}
	return found.states, nil
}

// templateRoots returns where top files and imports are looked up.
func (r *Renderer) templateRoots(env string) (*roots, error) {
	found, err := r.tree.environment(r.envOr(env))
	switch {
	case err != nil:
		return nil, err
	case r.config.forPillar:
		return found.pillar, nil
	}
	return found.states, nil
}
