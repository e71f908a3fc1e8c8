package gitsource

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const (
	modulesFile       = ".gitmodules"
	maxSubmoduleDepth = 8
)

// submodule is another repository's commit, pinned at a path.
type submodule struct {
	path, url string
	commit    plumbing.Hash
}

// submodules lists those of a commit that are to be fetched.
func (s *store) submodules(ctx context.Context, commit plumbing.Hash) ([]submodule, error) {
	var pinned []submodule
	var modules []byte
	err := s.walk(ctx, commit, func(dir string, entry object.TreeEntry) (err error) {
		switch {
		case entry.Mode == filemode.Submodule:
			pinned = append(pinned, submodule{path: path.Join(dir, entry.Name), commit: entry.Hash})
		case dir == "" && entry.Name == modulesFile && entry.Mode.IsFile():
			modules, _, err = s.blob(entry.Hash)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return declared(pinned, modules)
}

// declared gives submodules their URLs from a .gitmodules file. Like git, it
// leaves out those with no URL or with "update = none".
func declared(pinned []submodule, modules []byte) ([]submodule, error) {
	if len(pinned) == 0 {
		return nil, nil
	}
	config := gitconfig.New()
	if err := gitconfig.NewDecoder(bytes.NewReader(withoutBOM(modules))).Decode(config); err != nil {
		return nil, fmt.Errorf("%s: %w", modulesFile, err)
	}
	urls := map[string]string{}
	for _, section := range config.Section("submodule").Subsections {
		if section.Option("update") != "none" {
			urls[path.Clean(section.Option("path"))] = section.Option("url")
		}
	}
	for i := range pinned {
		pinned[i].url = urls[pinned[i].path]
	}
	return slices.DeleteFunc(pinned, func(m submodule) bool { return m.url == "" }), nil
}

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\ufeff")) }

func (s *Source) fetchSubmodules(ctx context.Context, commit plumbing.Hash, parent address, depth int) error {
	submodules, err := s.cache.objects.submodules(ctx, commit)
	if err != nil {
		return err
	}
	for _, m := range submodules {
		if err := s.fetchSubmodule(ctx, m, parent, depth); err != nil {
			return fmt.Errorf("submodule %s: %w", m.path, err)
		}
	}
	return nil
}

func (s *Source) fetchSubmodule(ctx context.Context, m submodule, parent address, depth int) error {
	if depth >= maxSubmoduleDepth {
		return fmt.Errorf("submodules are nested more than %d deep", maxSubmoduleDepth)
	}
	from, err := parent.submodule(m.url)
	if err != nil {
		return err
	}
	for _, checkout := range s.checkouts {
		if !s.cache.objects.holds(m.commit) {
			// Most checkouts are of other submodules, and lack the commit.
			_, _ = localRemote{checkout}.fetch(ctx, s.cache.objects, request{commit: m.commit})
		}
	}
	if !s.cache.objects.holds(m.commit) {
		if err := s.download(ctx, from, m.commit); err != nil {
			return err
		}
	}
	if err := s.cache.seal(); err != nil {
		return err
	}
	if !s.cache.objects.holds(m.commit) {
		return fmt.Errorf("%w: %s does not have the pinned commit %s; push it there", ErrNoCommit, from, short(m.commit))
	}
	return s.fetchSubmodules(ctx, m.commit, from, depth+1)
}

// download asks for a commit by its hash, and otherwise for every branch and tag.
func (s *Source) download(ctx context.Context, from address, commit plumbing.Hash) error {
	key := from.String()
	r := request{commit: commit, search: true, haves: hashes(slices.Values(s.cache.Submodules[key]))}
	got, err := s.network.remote(from).fetch(ctx, s.cache.objects, r)
	if err == nil {
		s.cache.Submodules[key] = slices.Collect(maps.Values(got))
	}
	return err
}
