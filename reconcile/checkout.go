package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/functions"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/catalog"
	"github.com/brine/brine/states/host"
)

// remote is one cycle's dealings with git. Each environment is fetched and
// verified when the renderer first asks for it, and so before any of it renders.
type remote struct {
	node *Node
	list func() (*gitsource.Listing, error)

	mu sync.Mutex
	// accepted gains each tip that verifies.
	accepted map[string]string
	fetched  []report.Revision
	seconds  map[report.Stage]float64
	// faults holds the first failure of each stage.
	faults map[report.Stage]error
}

func (n *Node) newRemote(ctx context.Context, position *journal.Position, pin string) *remote {
	keep := []string{}
	if pin != "" {
		keep = append(keep, pin)
	}
	for _, revision := range slices.Concat(position.InForce, position.Audited, previous(position)) {
		keep = append(keep, revision.Commit)
	}
	n.source.Keep(keep...)
	if position.Accepted == nil {
		position.Accepted = map[string]string{}
	}
	return &remote{
		node: n, accepted: position.Accepted, seconds: map[report.Stage]float64{}, faults: map[report.Stage]error{},
		list: sync.OnceValues(func() (*gitsource.Listing, error) { return n.source.List(ctx) }),
	}
}

// stage runs a step, and notes its time and its failure.
func (r *remote) stage(stage report.Stage, step func() error) error {
	started := time.Now()
	err := step()
	r.seconds[stage] += time.Since(started).Seconds()
	if err != nil && r.faults[stage] == nil {
		r.faults[stage] = err
	}
	return err
}

// branchOf returns an environment's branch, or "" for the remote's default one.
func (n *Node) branchOf(env string) string {
	if branch, mapped := n.Config.Environments[env]; mapped || env == render.BaseEnv {
		return branch
	}
	return env
}

func (n *Node) mayRead(env string) bool {
	_, listed := n.Config.Environments[env]
	return listed || n.Config.Environment == "" || env == n.Config.Environment
}

// tip fetches and verifies the newest commit of an environment.
func (r *remote) tip(ctx context.Context, env string) (report.Revision, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	tip, known := revisionOf(r.fetched, env)
	if !known {
		err := r.stage(report.Fetch, func() error {
			listing, err := r.list()
			if err != nil {
				return err
			}
			tip = report.Revision{Environment: env, Branch: cmp.Or(r.node.branchOf(env), listing.Default)}
			tip.Commit, err = r.node.source.Fetch(ctx, listing, tip.Branch)
			return err
		})
		if err != nil {
			return tip, err
		}
		r.fetched = append(r.fetched, tip)
	}
	if err := r.verify(ctx, tip.Commit, r.accepted[env]); err != nil {
		return tip, err
	}
	if r.node.policy().Enabled() {
		r.accepted[env] = tip.Commit
	}
	return tip, nil
}

func (r *remote) verify(ctx context.Context, commit, accepted string) error {
	return r.stage(report.Verify, func() error { return r.node.source.Verify(ctx, r.node.policy(), commit, accepted) })
}

// pinned returns the revisions of a pinned node: the pin at home, and those in force elsewhere.
func (r *remote) pinned(ctx context.Context, pin string, inForce []report.Revision) ([]report.Revision, error) {
	home, _ := revisionOf(inForce, r.node.home())
	if home.Commit == pin {
		return inForce, nil
	}
	home = report.Revision{Environment: r.node.home(), Branch: cmp.Or(home.Branch, r.node.branchOf(r.node.home())), Commit: pin}
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]report.Revision{home}, inForce[min(1, len(inForce)):]...), r.verify(ctx, pin, "")
}

func (r *remote) snapshot(ctx context.Context, commit string) (snapshot *gitsource.Snapshot, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err = r.stage(report.Fetch, func() error {
		snapshot, err = r.node.source.Snapshot(ctx, commit)
		return err
	})
	return snapshot, err
}

// checkout is one commit of each environment in use, and what they render to.
type checkout struct {
	remote *remote
	// fixed holds the commits to use. Any other environment is at its tip.
	fixed []report.Revision
	// spare holds the commits that a state gets if its environment's tip cannot be used.
	spare    []report.Revision
	renderer *render.Renderer
	graph    *states.Graph

	mu   sync.Mutex
	used []report.Revision
	// broken is the first failure to fetch or verify, which a template may have swallowed.
	broken error
}

// checkout reads the repository's settings, and renders nothing yet.
func (r *remote) checkout(ctx context.Context, fixed []report.Revision, machine *host.Writer, preview bool) (*checkout, error) {
	n, c := r.node, &checkout{remote: r, fixed: fixed}
	tree, err := render.OpenRepository(n.Config.Environment, func(env string) (render.Branch, error) { return c.open(ctx, env) })
	if err != nil {
		return c, err
	}
	facts, err := n.Grains()
	if err != nil {
		return c, err
	}
	c.renderer = render.New(render.Config{
		Tree: tree, ID: n.ID, Grains: facts, FindGrains: n.Grains, Test: preview, Log: n.Log, Decrypter: n.keyring(), Secrets: n.Secrets,
		Functions: slices.Concat(functions.All(), catalog.Registry().Bind(machine)),
	})
	return c, nil
}

func (c *checkout) open(ctx context.Context, env string) (render.Branch, error) {
	if node := c.remote.node; !node.mayRead(env) {
		return render.Branch{}, fmt.Errorf("a node of environment '%s' reads '%s' only if its config lists that under environments", node.home(), env)
	}
	var snapshot *gitsource.Snapshot
	var err error
	revision, isFixed := revisionOf(c.fixed, env)
	if !isFixed {
		revision, err = c.remote.tip(ctx, env)
	}
	if spare, known := revisionOf(c.spare, env); err != nil && known {
		revision, err = spare, nil // the failure is in the report
	}
	if err == nil {
		snapshot, err = c.remote.snapshot(ctx, revision.Commit)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.broken = cmp.Or(c.broken, err)
		return render.Branch{}, err
	}
	if _, known := revisionOf(c.used, env); !known {
		c.used = append(c.used, revision)
	}
	return render.Branch{FS: snapshot, Commit: revision.Commit}, nil
}

// foresee prepares a compiled checkout for the environments in force that only a state's
// turn reads. A new commit there counts as one, but a failure only once a state meets it.
func (c *checkout) foresee(ctx context.Context, inForce []report.Revision) {
	c.spare = inForce
	for _, revision := range inForce {
		if _, read := revisionOf(c.used, revision.Environment); read || !within(c.used, inForce) {
			continue
		}
		faults := maps.Clone(c.remote.faults)
		_, _ = c.open(ctx, revision.Environment)
		c.remote.faults, c.broken = faults, nil
	}
}

// compile renders the whole highstate, once.
func (c *checkout) compile(ctx context.Context) error {
	if c.graph != nil {
		return nil
	}
	chunks, err := c.renderer.Highstate(ctx)
	if err = cmp.Or(c.broken, err); err == nil {
		c.graph = catalog.Registry().Graph(chunks)
	}
	return err
}

func (c *checkout) settings() render.Settings { return c.renderer.Config().Tree.Settings() }

func revisionOf(revisions []report.Revision, env string) (report.Revision, bool) {
	i := slices.IndexFunc(revisions, func(r report.Revision) bool { return r.Environment == env })
	if i < 0 {
		return report.Revision{}, false
	}
	return revisions[i], true
}

// newCommit returns the first commit of revisions that others lacks, or "".
func newCommit(revisions, others []report.Revision) string {
	for _, revision := range revisions {
		if other, _ := revisionOf(others, revision.Environment); other.Commit != revision.Commit {
			return revision.Commit
		}
	}
	return ""
}

// within reports whether others has every one of the revisions.
func within(revisions, others []report.Revision) bool {
	return len(revisions) > 0 && newCommit(revisions, others) == ""
}

// position reads where the node stands. stale is true, and the position empty,
// if the record is of another repository, environment or branch.
func (n *Node) position() (position journal.Position, stale bool, err error) {
	saved, err := n.Folder.Position()
	remapped := slices.ContainsFunc(slices.Concat(saved.InForce, saved.Audited), func(r report.Revision) bool {
		return r.Branch != cmp.Or(n.branchOf(r.Environment), r.Branch)
	})
	if saved.Repo == n.Config.Repo && saved.Environment == n.Config.Environment && !remapped {
		return saved, false, err
	}
	return journal.Position{Repo: n.Config.Repo, Environment: n.Config.Environment}, saved.InForce != nil, err
}

// Renderer returns the node's view of its repository for a single call, which
// records nothing: the pin, else the newest commits, else with a warning those
// in force. The node must be prepared.
func (n *Node) Renderer(ctx context.Context, machine *host.Writer, preview bool) (*render.Renderer, error) {
	position, _, positionErr := n.position()
	controls, err := n.Folder.Controls()
	if err = cmp.Or(positionErr, err); err != nil {
		return nil, err
	}
	git := n.newRemote(ctx, &position, controls.Pin)
	var fixed []report.Revision
	if controls.Pin != "" {
		fixed, err = git.pinned(ctx, controls.Pin, position.InForce)
	} else if _, err = git.tip(ctx, n.home()); err != nil && position.InForce != nil {
		n.Log.Warn("using the commit in force", "commit", report.Short(position.InForce[0].Commit), "error", n.redact(err.Error()))
		fixed, err = position.InForce, nil
	}
	if err != nil {
		return nil, err
	}
	c, err := git.checkout(ctx, fixed, machine, preview)
	return c.renderer, err
}
