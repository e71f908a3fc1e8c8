// Package review checks a repository for a whole fleet before it is merged: it
// is lint, diff and graph. It renders each node with no machine and no key, and
// runs nothing, so the repository may be untrusted.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/regex"
)

// WorkTree is the name of the revision that is on disk.
const WorkTree = "."

// Repository is a clone, or a plain folder that is laid out like one.
type Repository struct {
	// One of these is set.
	clone  *gitsource.Clone
	folder *gitsource.Folder
	// reading guards clone, which workers ask for the branches of other environments.
	reading sync.Mutex
}

// Open opens the tree whose top is dir. An empty dir means the clone that the
// current folder is in, or else that folder.
func Open(dir string) (*Repository, error) {
	start := cmp.Or(dir, ".")
	if clone, err := gitsource.OpenClone(start, gitsource.Auth{}); err == nil {
		if dir == "" || clone.Root == "" || sameFolder(dir, clone.Root) {
			return &Repository{clone: clone}, nil
		}
		if err := clone.Close(); err != nil {
			return nil, err
		}
	}
	folder, err := gitsource.OpenFolder(start)
	return &Repository{folder: folder}, err
}

func sameFolder(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Close releases the repository.
func (r *Repository) Close() error {
	if r.clone != nil {
		return r.clone.Close()
	}
	return r.folder.Close()
}

// branch returns the files of a revision.
func (r *Repository) branch(ctx context.Context, name string) (render.Branch, error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	switch {
	case r.clone == nil && name == WorkTree:
		return render.Branch{FS: r.folder.Snapshot}, nil
	case r.clone == nil:
		return render.Branch{}, fmt.Errorf("%w: %q needs the top folder of a git clone", gitsource.ErrNoCommit, name)
	case name == WorkTree:
		files, err := r.clone.WorkTree(ctx)
		return render.Branch{FS: files}, err
	}
	files, err := r.clone.Snapshot(ctx, name)
	if err != nil {
		return render.Branch{}, err
	}
	return render.Branch{FS: files, Commit: files.Commit()}, nil
}

// head returns the commit that the working tree started from, or "".
func (r *Repository) head() string {
	if r.clone == nil {
		return ""
	}
	commit, _ := r.clone.Resolve("HEAD") // a new repository has none
	return commit
}

// branchOf returns the clone's branch of an environment.
func (r *Repository) branchOf(ctx context.Context, env string) (branch render.Branch, err error) {
	names := []string{env}
	if env == render.BaseEnv {
		names = []string{"origin/HEAD", "main", "master"}
	}
	for _, name := range names {
		if branch, err = r.branch(ctx, name); !errors.Is(err, gitsource.ErrNoCommit) {
			break
		}
	}
	return branch, err
}

// Scope says which nodes are meant.
type Scope struct {
	// Env is the environment whose branch is under review. If it is empty, the
	// revision stands for the branch of each node's own environment.
	Env string
	// Node is a glob for the nodes' IDs. Empty means all.
	Node string
}

// choose returns the scope's nodes, or this machine if the repository lists
// none. A node with no environment may read any branch, so every Env has it.
func (s Scope) choose(listed []inventory.Node) ([]inventory.Node, error) {
	if len(listed) == 0 {
		host, err := os.Hostname()
		id := cmp.Or(s.Node, host)
		return []inventory.Node{{ID: id, Environment: s.Env, Grains: grains.Detect(id).Stable()}}, err
	}
	chosen := slices.DeleteFunc(slices.Clone(listed), func(node inventory.Node) bool {
		return s.Env != "" && node.Environment != "" && node.Environment != s.Env || !regex.Glob(cmp.Or(s.Node, "*"), node.ID)
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("none of the %d nodes in %s/ has %s", len(listed), inventory.Folder, s)
	}
	return chosen, nil
}

func (s Scope) String() string {
	var parts []string
	if s.Env != "" {
		parts = append(parts, fmt.Sprintf("the environment '%s'", s.Env))
	}
	if s.Node != "" {
		parts = append(parts, fmt.Sprintf("the ID '%s'", s.Node))
	}
	return strings.Join(parts, " and ")
}

// eachNode runs work for the nodes on every core, and hands the results to
// gather in the nodes' order. Only a few results exist at a time.
func eachNode[T any](ctx context.Context, nodes []inventory.Node, work func(inventory.Node) T, gather func(inventory.Node, T)) error {
	pending := make(chan chan T, runtime.GOMAXPROCS(0))
	go func() {
		defer close(pending)
		for _, node := range nodes {
			if ctx.Err() != nil {
				return
			}
			result := make(chan T, 1)
			pending <- result
			go func() { result <- work(node) }()
		}
	}()
	next := 0
	for result := range pending {
		gather(nodes[next], <-result)
		next++
	}
	return context.Cause(ctx)
}
