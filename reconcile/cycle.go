package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/reconcile/supervise"
	"github.com/brine/brine/render/yaml"
	"github.com/brine/brine/states"
)

// Options adjust one cycle.
type Options struct {
	// Command is what others are told holds the run lock.
	Command string
	// Now skips a rollout delay, and tries a commit that was rolled back again.
	Now bool
	// Progress hears of each state that ends or starts a change. It may be nil.
	Progress func(done, total int, id string)
}

// cycle is one run of a node.
type cycle struct {
	*Node
	options Options
	run     report.Run

	position journal.Position
	// stale says that the saved position is of another repository or branch. It
	// stands until this one takes force, so that a mistyped flag loses nothing.
	stale bool
	pin   string
	// preview says that nothing may change: the node audits, or all of it is paused.
	preview    bool
	pauses     *pauses
	git        *remote
	supervisor *supervise.Supervisor
}

// Run is one cycle of a prepared node. Whatever goes wrong in it is in the
// report. An error means that ctx ended, or the records could not be read,
// before anything was applied.
func (n *Node) Run(ctx context.Context, options Options) (report.Run, error) {
	unlock, err := n.Lock(ctx, options.Command)
	if err != nil {
		return report.Run{}, err
	}
	defer unlock()
	defer n.source.Close()
	defer yaml.Forget()
	status, err := n.status()
	if err = cmp.Or(err, n.RecallSecrets()); err != nil {
		return report.Run{}, err
	}
	c := &cycle{Node: n, options: options, run: report.Run{
		Number: n.lastRunNumber(status) + 1, Started: time.Now().UTC(), Audit: n.Config.Audit,
		Seconds: map[report.Stage]float64{}, Errors: map[report.Stage]string{}, Counts: map[report.Status]int{},
	}}
	c.guard(func() error { return c.reconcile(ctx) })
	c.guard(c.close)
	if ctx.Err() != nil && len(c.run.Counts) == 0 {
		return report.Run{}, fmt.Errorf("stopped before anything was applied: %w", context.Cause(ctx))
	}
	c.record(status)
	// A state that restarts or stops brine itself has left that until now.
	if c.supervisor != nil {
		if err := c.supervisor.Machine.RunDeferred(ctx); err != nil {
			c.Log.Error("cannot restart or stop brine's own unit", "error", c.redact(err.Error()))
		}
	}
	return c.run, nil
}

func (c *cycle) reconcile(ctx context.Context) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	chosen := c.choose(ctx)
	if chosen == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	results, err := c.converge(ctx, chosen)
	if err != nil || ctx.Err() != nil || !c.failsTrial(results) { // a signal fails a health check that waits
		return err
	}
	return c.rollBack(ctx)
}

// guard makes a step's failure, even a panic, that of the run and not of the process.
func (c *cycle) guard(step func() error) {
	defer func() {
		if fault := recover(); fault != nil {
			c.fail(report.Apply, fmt.Errorf("brine failed, which is a bug: %v", fault))
			c.Log.Error("panic in a cycle", "stack", string(debug.Stack()))
		}
	}()
	c.fail(report.Apply, step())
}

func (c *cycle) fail(stage report.Stage, err error) {
	if err == nil {
		return
	}
	if c.run.Errors[stage] != "" {
		c.run.Errors[stage] += "\n"
	}
	c.run.Errors[stage] += c.redact(err.Error())
}

func (c *cycle) notice(format string, values ...any) {
	c.run.Notices = append(c.run.Notices, fmt.Sprintf(format, values...))
}

// open reads the node's records.
func (c *cycle) open(ctx context.Context) (err error) {
	if c.position, c.stale, err = c.Node.position(); err != nil {
		return err
	}
	controls, err := c.Folder.Controls()
	if err != nil {
		return err
	}
	c.pin, c.pauses = controls.Pin, c.watchPauses(controls.Pauses)
	c.preview = c.Config.Audit || c.pauses.wholeNode()
	for _, pause := range controls.Pauses {
		c.notice("%s", pause)
	}
	if c.Config.ID == "" {
		if err := c.Folder.RememberID(c.ID); err != nil {
			return err
		}
	}
	c.supervisor, err = supervise.Open(supervise.Run{
		Folder: c.Folder, Number: c.run.Number, Log: c.Log, Secrets: c.Secrets, Progress: c.options.Progress,
	})
	if err == nil {
		c.git = c.newRemote(ctx, &c.position, c.pin)
	}
	return err
}

// choose returns what to converge to: the newest commits if they may be used,
// or else those in force. It is nil if neither compiles.
func (c *cycle) choose(ctx context.Context) *checkout {
	newest, err := c.newest(ctx)
	if err != nil {
		return c.fallBack(ctx, newest)
	}
	switch {
	case c.pin != "" || c.position.InForce == nil:
		c.position.Waiting = nil
	case within(newest.used, c.position.InForce):
		c.position.Waiting, c.position.RolledBack = nil, nil
	case c.options.Now:
	case within(newest.used, c.position.RolledBack):
		c.notice("%s was rolled back; `brine run --now` tries it again", report.Short(newCommit(newest.used, c.position.InForce)))
		return c.compiled(ctx, c.position.InForce)
	case c.mustWait(ctx, newest):
		return c.compiled(ctx, c.position.InForce)
	}
	return newest
}

// newest compiles the pin, or else the tips.
func (c *cycle) newest(ctx context.Context) (*checkout, error) {
	if c.pin != "" {
		c.notice("pinned to %s; `brine unpin` follows the branch again", report.Short(c.pin))
		// The tip is for the report, which has any failure too. It also shows that a new repo or environment is no typo.
		if _, err := c.git.tip(ctx, c.home()); err != nil && c.stale {
			return &checkout{}, err
		}
		fixed, err := c.git.pinned(ctx, c.pin, c.position.InForce)
		if err != nil {
			return &checkout{}, err
		}
		return c.compile(ctx, fixed)
	}
	tips, err := c.compile(ctx, nil)
	if err == nil {
		tips.foresee(ctx, c.position.InForce)
	}
	return tips, err
}

// fallBack compiles the last commits that worked, in place of newer ones that do not.
func (c *cycle) fallBack(ctx context.Context, failed *checkout) *checkout {
	last := c.position.InForce
	if c.preview && c.position.Audited != nil {
		last = c.position.Audited
	}
	if last == nil || failed.broken == nil && within(failed.used, last) {
		return nil
	}
	c.notice("staying on %s, the last commit that worked", report.Short(last[0].Commit))
	return c.compiled(ctx, last)
}

// compile renders some commits, and the tips of any other environments. A failure is also in the report.
func (c *cycle) compile(ctx context.Context, fixed []report.Revision) (*checkout, error) {
	inGit := func() float64 { return c.git.seconds[report.Fetch] + c.git.seconds[report.Verify] }
	started, before := time.Now(), inGit()
	checkout, err := c.git.checkout(ctx, fixed, c.supervisor.Machine, c.preview)
	if err == nil {
		err = checkout.compile(ctx)
	}
	if checkout.used != nil {
		c.run.Seconds[report.Render] += time.Since(started).Seconds() - (inGit() - before)
	}
	if checkout.broken == nil {
		c.fail(report.Render, err)
	}
	return checkout, err
}

// compiled is compile for a caller with nothing else to try.
func (c *cycle) compiled(ctx context.Context, fixed []report.Revision) *checkout {
	if checkout, err := c.compile(ctx, fixed); err == nil {
		return checkout
	}
	return nil
}

// converge puts a checkout in force, and only then runs its states.
func (c *cycle) converge(ctx context.Context, chosen *checkout) (supervise.Results, error) {
	if err := c.adopt(chosen); err != nil {
		return supervise.Results{}, fmt.Errorf("nothing was applied, since the new commit cannot be recorded: %w", err)
	}
	_ = c.rememberSecrets() // in case this run dies; close tries again, and reports
	started := time.Now()
	engine := states.Engine{
		Host: c.supervisor.Machine, Render: chosen.renderer, Preview: c.preview, Supervisor: c.supervisor, Held: c.pauses.holds,
	}
	c.supervisor.Begin(chosen.graph, chosen.used[0].Commit, c.preview)
	engine.Run(ctx, chosen.graph)
	results := c.supervisor.End()
	c.run.Seconds[report.Apply] += time.Since(started).Seconds()
	c.run.Stopped = ctx.Err() != nil && results.Unreached > 0
	// After a rollback, the failures that caused it still count.
	if earlier := c.run.Counts[report.StateFailed]; earlier > 0 {
		results.Counts[report.StateFailed] += earlier
	}
	c.run.Counts, c.run.States = results.Counts, append(c.run.States, results.States...)
	if c.preview {
		c.run.Audited, c.position.Audited = chosen.used, chosen.used
	} else {
		c.position.InForce = joined(c.position.InForce, chosen.used)
	}
	return results, nil
}

// adopt records a new commit as the one in force.
func (c *cycle) adopt(chosen *checkout) error {
	if c.preview {
		return nil
	}
	c.position.Audited = nil
	if within(chosen.used, c.position.InForce) {
		return nil
	}
	next := c.position
	next.InForce, next.Trial = slices.Clone(chosen.used), c.trialOf(chosen)
	if c.pin == "" {
		next.Waiting, next.RolledBack = nil, nil
	}
	if err := c.Folder.SavePosition(next); err != nil {
		return err
	}
	c.position, c.stale = next, false
	return nil
}

// joined adds to revisions the environments that only more has.
func joined(revisions, more []report.Revision) []report.Revision {
	for _, revision := range more {
		if _, known := revisionOf(revisions, revision.Environment); !known {
			revisions = append(revisions, revision)
		}
	}
	return revisions
}

// close saves what the run has learnt.
func (c *cycle) close() error {
	if c.git == nil {
		return nil
	}
	err := cmp.Or(c.supervisor.Close(), c.rememberSecrets())
	if !c.stale {
		err = cmp.Or(err, c.Folder.SavePosition(c.position))
	}
	return err
}
