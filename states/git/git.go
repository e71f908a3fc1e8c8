// Package git keeps clones of git repositories, with the node's git program.
package git

import (
	"context"
	"fmt"
	"path"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the git states.
func Module() states.Module {
	unsupported := []string{"password", "output_encoding"}
	return states.Module{States: []states.Definition{
		{
			Name: "git.latest", Doc: "Keeps a clone at the newest commit of a branch, or at a tag or commit.",
			New: func() states.State {
				return &latest{Rev: "HEAD", Remote: "origin", UpdateHead: true, FetchTags: true, ForceReset: value.Bool(false)}
			},
			Unsupported: unsupported, Ignored: []string{"sync_tags", "refspec_branch", "refspec_tag"}, Strict: true, Edits: true, Concurrent: true,
		},
		{
			Name: "git.cloned", Doc: "Clones a repository once, and keeps a branch checked out.",
			New:         func() states.State { return &cloned{} },
			Unsupported: unsupported, Strict: true, Edits: true, Concurrent: true,
		},
		{
			Name: "git.config_set", Doc: "Keeps a key of a clone's or a user's git configuration.",
			New:         func() states.State { return &configSet{} },
			Unsupported: unsupported, Strict: true, Edits: true,
		},
		{
			Name: "git.config_unset", Doc: "Removes keys from a clone's or a user's git configuration.",
			New:         func() states.State { return &configUnset{} },
			Unsupported: unsupported, Strict: true, Edits: true, Removes: true,
		},
	}}
}

type cloned struct{ repository }

func (s *cloned) Plan(ctx context.Context, env *states.Env) (states.Plan, error) {
	if err := ready(env.Host, s.User); err != nil {
		return states.Plan{}, err
	}
	if s.isEmpty(env.Host) {
		var options []string
		suffix := ""
		if s.Branch != "" {
			options, suffix = []string{"--branch", s.Branch}, " with branch '"+s.Branch+"'"
		}
		return kit.Foretell(s.shown()+" would be cloned to "+s.Target+suffix, s.shown()+" cloned to "+s.Target+suffix,
			kit.Texts("new", s.shown()+" => "+s.Target),
			func(ctx context.Context, w *host.Writer) error { return s.clone(ctx, w, options...) }), nil
	}
	if !env.Host.Exists(path.Join(s.Target, ".git")) {
		return states.Plan{}, fmt.Errorf("Target '%s' exists, is non-empty and is not a git repository", s.Target)
	}
	current := s.currentBranch(ctx, env.Host)
	switch s.Branch {
	case "":
		return kit.Settled("Repository already exists at %s", s.Target), nil
	case current:
		return kit.Settled("Repository already exists at %s and is checked out to branch '%s'", s.Target, current), nil
	}
	return kit.Foretell("Branch would be changed to '"+s.Branch+"'", "Branch changed to '"+s.Branch+"'",
		kit.Change("branch", kit.Texts("old", current, "new", s.Branch)),
		func(ctx context.Context, w *host.Writer) error {
			return s.do(ctx, w, "checkout", "--quiet", s.Branch, "--")
		}), nil
}
