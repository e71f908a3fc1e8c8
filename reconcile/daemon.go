package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
)

// longestSleep bounds how late a suspend, or a step of the clock, can make a run.
const longestSleep = time.Minute

// Daemon runs cycles on a node's schedule, and serves its metrics.
type Daemon struct {
	// Load reads the config and returns the node, at the start and on each reload.
	Load func() (*Node, error)
	// Reload asks for one. It takes effect between cycles.
	Reload <-chan os.Signal
	// Serve starts answering on the node's listen address.
	Serve func(node *Node, standing func() *report.Node) (io.Closer, error)

	node   atomic.Pointer[Node]
	server io.Closer
}

// Run returns when ctx ends, having finished the current state and recorded
// its run. An error means that the daemon could not start.
func (d *Daemon) Run(ctx context.Context) error {
	node, err := d.load()
	if err != nil {
		return err
	}
	unlock, err := node.Folder.LockDaemon(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	d.node.Store(node)
	d.announce(time.Now())
	if err := d.listen(node); err != nil {
		return err
	}
	defer d.stopListening()
	defer feedWatchdog()()
	node.Log.Info("daemon started", "id", node.ID, "environment", node.home(), "schedule", node.Config.Schedule, "version", node.Version)
	// Ready before the first cycle, which may take long, or itself be waiting for systemd.
	notify(systemd.SdNotifyReady)
	defer context.AfterFunc(ctx, func() { notify(systemd.SdNotifyStopping) })()
	for ctx.Err() == nil {
		d.cycle(ctx)
		debug.FreeOSMemory()
		d.sleep(ctx)
	}
	d.node.Load().Log.Info("daemon stopped")
	return nil
}

func (d *Daemon) load() (*Node, error) {
	node, err := d.Load()
	if err != nil {
		return nil, err
	}
	if old := d.node.Load(); old != nil && old.Folder != node.Folder {
		return nil, errors.New("a new state_dir needs a restart")
	}
	return node, node.Prepare()
}

func (d *Daemon) cycle(ctx context.Context) {
	node := d.node.Load()
	defer func() {
		if fault := recover(); fault != nil {
			node.Log.Error("panic in a cycle", "error", node.redact(fmt.Sprint(fault)), "stack", string(debug.Stack()))
		}
	}()
	run, err := node.Run(ctx, Options{Command: "brine daemon"})
	if err == nil {
		node.LogRun(ctx, run)
		notify(fmt.Sprintf("STATUS=run %d %s, commit %s", run.Number, run.Outcome, cmp.Or(run.Commit(), "none")))
	} else if ctx.Err() == nil {
		node.Log.Error("cannot run", "error", err)
	}
}

// sleep returns when the next cycle is due. Those that a long cycle missed are not made up.
func (d *Daemon) sleep(ctx context.Context) {
	due := d.nextRun()
	for ctx.Err() == nil && time.Now().Before(due) {
		d.announce(due)
		select {
		case <-ctx.Done():
		case <-d.Reload:
			d.reload()
			due = d.nextRun()
		case <-time.After(min(time.Until(due), longestSleep)):
			if next := d.nextRun(); next.Before(due) { // the clock went back
				due = next
			}
		}
	}
}

// nextRun has no monotonic reading, so it compares by the wall clock.
func (d *Daemon) nextRun() time.Time {
	node := d.node.Load()
	times, _ := node.Config.Timetable(node.ID) // checked when the config was loaded
	return times.Next(time.Now())
}

func (d *Daemon) announce(next time.Time) {
	node := d.node.Load()
	if err := node.Folder.SaveDaemon(journal.Daemon{PID: os.Getpid(), Audit: node.Config.Audit, NextRun: next.UTC()}); err != nil {
		node.Log.Warn("cannot record the time of the next run", "error", err)
	}
}

// reload keeps the old config unless all of the new one works.
func (d *Daemon) reload() {
	old := d.node.Load()
	node, err := d.load()
	if err == nil && (node.Config.Listen != old.Config.Listen || node.Config.WebConfig != old.Config.WebConfig) {
		d.stopListening()
		if err = d.listen(node); err != nil {
			err = errors.Join(err, d.listen(old))
		}
	}
	if err != nil {
		old.Log.Error("the config was not reloaded", "error", err)
		return
	}
	node.unsaved.Store(old.unsaved.Load())
	d.node.Store(node)
	node.Log.Info("config reloaded")
}

func (d *Daemon) listen(node *Node) error {
	if node.Config.Listen == "" {
		return nil
	}
	server, err := d.Serve(node, d.report)
	if err == nil {
		d.server = server
	}
	return err
}

func (d *Daemon) stopListening() {
	if d.server != nil {
		_ = d.server.Close()
		d.server = nil
	}
}

// report reads the state folder each time, so that it shows a pause or a run by hand at once.
func (d *Daemon) report() *report.Node {
	node := d.node.Load()
	standing, err := node.Report()
	if err != nil {
		node.Log.Warn("cannot read a record", "error", err)
	}
	standing.ID, standing.Environment = node.ID, node.home()
	return &standing
}

// notify does nothing unless systemd started the process.
func notify(state string) { _, _ = systemd.SdNotify(false, state) }

// feedWatchdog goes on during a cycle, since a state may rightly take longer than any watchdog allows.
func feedWatchdog() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	if timeout, _ := systemd.SdWatchdogEnabled(false); timeout > 0 {
		go func() {
			for ctx.Err() == nil {
				notify(systemd.SdNotifyWatchdog)
				select {
				case <-ctx.Done():
				case <-time.After(timeout / 3):
				}
			}
		}()
	}
	return stop
}
