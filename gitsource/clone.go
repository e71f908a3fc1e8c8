package gitsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Clone is somebody's own repository. It is only read: revisions and submodules
// go to a temporary cache.
type Clone struct {
	// Root is the top of the working tree, or "" in a bare repository.
	Root       string
	repository *git.Repository
	objects    *store
	source     *Source
	folders    []*Folder
}

// OpenClone opens the repository that dir is in. Auth is for its submodules.
func OpenClone(dir string, auth Auth) (*Clone, error) {
	r, err := findRepository(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	c := &Clone{Root: r.workTree, repository: r.git, objects: r.objects}
	gitDir := r.objects.foreign.Root()
	cache, err := os.MkdirTemp("", "brine-git-")
	if err != nil {
		return nil, err
	}
	if c.source, err = Open(Config{URL: cmp.Or(c.Root, gitDir), Dir: cache, Auth: auth}); err != nil {
		return nil, errors.Join(err, os.Remove(cache))
	}
	if origin, ok := originOf(r.git); ok {
		c.source.base, c.source.network.home = origin, origin
	}
	c.source.checkouts = checkoutsBelow(filepath.Join(gitDir, "modules"))
	return c, nil
}

// originOf returns where a clone came from, less any credentials in that URL.
func originOf(repository *git.Repository) (address, bool) {
	origin, err := repository.Remote(git.DefaultRemoteName)
	if err != nil || len(origin.Config().URLs) == 0 {
		return address{}, false
	}
	raw := origin.Config().URLs[0]
	if u, err := url.Parse(raw); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		u.User = nil
		raw = u.String()
	}
	a, err := parseAddress(raw)
	return a, err == nil
}

// checkoutsBelow finds the repositories that "git submodule update" has made.
func checkoutsBelow(dir string) []string {
	if _, err := os.Stat(filepath.Join(dir, "HEAD")); err == nil {
		return append(checkoutsBelow(filepath.Join(dir, "modules")), dir)
	}
	var found []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, checkoutsBelow(filepath.Join(dir, entry.Name()))...)
		}
	}
	return found
}

// Close removes the temporary cache. The clone's snapshots end with it.
func (c *Clone) Close() error {
	errs := []error{c.objects.close(), c.source.Close(), os.RemoveAll(c.source.cache.dir)}
	for _, folder := range c.folders {
		errs = append(errs, folder.Close())
	}
	return errors.Join(errs...)
}

// Resolve returns the commit of a branch, tag, hash or expression such as HEAD~2.
// A branch that only origin has is found by its plain name too.
func (c *Clone) Resolve(revision string) (string, error) {
	name, steps := revision, ""
	if i := strings.IndexAny(revision, "~^"); i >= 0 {
		name, steps = revision[:i], revision[i:]
	}
	start, err := c.lookUp(name)
	if err == nil {
		if hash, err := c.repository.ResolveRevision(plumbing.Revision(start.String() + steps)); err == nil {
			return hash.String(), nil
		}
	}
	return "", fmt.Errorf("%w: this clone has no revision %q; check the name, or fetch it (a CI checkout needs its full history)", ErrNoCommit, revision)
}

// lookUp finds a name in git's order. go-git would prefer a hash to a branch,
// take any of an ambiguous hash's commits, and ignore syntax that it lacks.
func (c *Clone) lookUp(name string) (plumbing.Hash, error) {
	if name == "@" {
		name = plumbing.HEAD.String()
	}
	for _, rule := range append(slices.Clone(plumbing.RefRevParseRules), "refs/remotes/origin/%s") {
		if ref, err := c.repository.Reference(plumbing.ReferenceName(fmt.Sprintf(rule, name)), true); err == nil && !ref.Hash().IsZero() {
			return ref.Hash(), nil
		}
	}
	return c.objects.expand(name)
}

// Snapshot returns the files of a revision, with its submodules.
func (c *Clone) Snapshot(ctx context.Context, revision string) (*Snapshot, error) {
	commit, err := c.Resolve(revision)
	if err != nil {
		return nil, err
	}
	return c.source.Snapshot(ctx, commit)
}

// WorkTree returns the files as they are on disk. A submodule that is not checked
// out is fetched at the commit that the index pins.
func (c *Clone) WorkTree(ctx context.Context) (*Snapshot, error) {
	if c.Root == "" {
		return nil, errors.New("a bare repository has no working tree: name a revision")
	}
	folder, err := OpenFolder(c.Root)
	if err != nil {
		return nil, err
	}
	c.folders = append(c.folders, folder)
	absent, err := c.absentSubmodules(folder)
	if err != nil {
		return nil, err
	}
	for _, m := range absent {
		if err := c.source.addSubmodule(ctx, m); err != nil {
			return nil, fmt.Errorf("submodule %s: %w", m.path, err)
		}
		mount := commitNode(c.source.cache.objects, m.commit)
		mount.entry.Name = path.Base(m.path)
		folder.tree.mounts[m.path] = mount
	}
	return folder.Snapshot, nil
}

func (c *Clone) absentSubmodules(folder *Folder) ([]submodule, error) {
	modules, err := folder.tree.root.ReadFile(modulesFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	index, err := c.repository.Storer.Index()
	if err != nil {
		return nil, fmt.Errorf("reading git's index: %w", err)
	}
	var absent []submodule
	for _, entry := range index.Entries {
		if entry.Mode != filemode.Submodule {
			continue
		}
		if files, err := fs.ReadDir(folder.tree.root.FS(), entry.Name); err == nil && len(files) == 0 {
			absent = append(absent, submodule{path: entry.Name, commit: entry.Hash})
		}
	}
	return declared(absent, modules)
}

// addSubmodule fetches a submodule that no commit pins yet.
func (s *Source) addSubmodule(ctx context.Context, m submodule) error {
	return s.locked(ctx, func() error {
		if !s.cache.intact() {
			if err := s.rebuild(ctx); err != nil {
				return err
			}
		}
		return s.fetchSubmodule(ctx, m, s.base, 0)
	})
}

// Folder is a folder on disk, in a clone or not, read under a Snapshot's rules.
// Nothing outside it, and nothing in .git, can be reached.
type Folder struct {
	*Snapshot
	tree *diskTree
}

// OpenFolder opens dir.
func OpenFolder(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	info, err := root.Stat(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	tree := &diskTree{root: root, mounts: map[string]node{}}
	return &Folder{&Snapshot{root: &diskNode{tree: tree, path: ".", info: info}}, tree}, nil
}

// Close releases the folder.
func (f *Folder) Close() error { return f.tree.root.Close() }
