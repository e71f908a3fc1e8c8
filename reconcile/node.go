// Package reconcile is a node's cycle (fetch, verify, render, converge, record),
// the daemon that repeats it, and the controls that an operator has over both.
package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/reconcile/config"
	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/mask"
)

// Node is this machine, as its config describes it.
type Node struct {
	Config  config.Config
	ID      string
	Version string
	Folder  journal.Folder
	// Secrets is what the current run must not show. Log masks them.
	Secrets *mask.Set
	Log     *slog.Logger
	// Export writes the configured textfile, after each run. It may be nil.
	Export func(path string, standing *report.Node) error

	// source is set by Prepare.
	source *gitsource.Source
	// unsaved is the status while the disk has no room for it.
	unsaved atomic.Pointer[journal.Status]
}

// Open returns a node whose records can be read. It writes nothing.
func Open(c config.Config, version string, log *slog.Logger) (*Node, error) {
	n := &Node{Config: c, ID: c.ID, Version: version, Folder: journal.Folder(c.StateDir), Secrets: new(mask.Set)}
	n.Log = n.Secrets.Logger(log)
	var err error
	if n.ID == "" {
		n.ID, err = n.Folder.ID()
	}
	return n, err
}

// Prepare checks all that a run needs of the config, and only then makes the state folder.
func (n *Node) Prepare() error {
	if err := cmp.Or(n.openSource(), n.policy().Check(), n.checkTextfile()); err != nil {
		return err
	}
	return n.Folder.Create()
}

func (n *Node) checkTextfile() error {
	folder := filepath.Dir(n.Config.Textfile)
	if info, err := os.Stat(folder); n.Config.Textfile != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("textfile: the folder %s does not exist", folder)
	}
	return nil
}

func (n *Node) openSource() (err error) {
	c := &n.Config
	if err := c.RequireRepo(); err != nil {
		return err
	}
	if info, err := os.Stat(c.Textfile); err == nil && info.IsDir() {
		return fmt.Errorf("textfile: %s is a folder; name a file in it, such as brine.prom", c.Textfile)
	}
	n.source, err = gitsource.Open(gitsource.Config{URL: c.Repo, Dir: n.Folder.Cache(), Timeout: c.Patience(), Auth: gitsource.Auth{
		SSHKey: c.Auth.SSHKey, KnownHosts: c.Auth.KnownHosts, Username: c.Auth.Username, TokenFile: c.Auth.TokenFile, CAFile: c.Auth.CAFile,
	}})
	if err != nil {
		return fmt.Errorf("repo: %w", err)
	}
	return nil
}

func (n *Node) policy() gitsource.Policy {
	v := n.Config.Verify
	return gitsource.Policy{AllowedSigners: v.AllowedSigners, GPGKeys: v.GPGKeys, AllowRewrites: v.AllowRewrites}
}

// Lock takes the run lock for a command, such as "brine call", and logs who holds it if it must wait.
func (n *Node) Lock(ctx context.Context, command string) (unlock func(), err error) {
	if err := n.Folder.Create(); err != nil {
		return nil, err
	}
	return n.Folder.Lock(ctx, command, func(holder string) {
		n.Log.Warn("waiting for the run lock", "holder", holder)
	})
}

// home is the environment that holds the node's top files.
func (n *Node) home() string { return cmp.Or(n.Config.Environment, render.BaseEnv) }

// redact makes an error or a name fit to show and keep.
func (n *Node) redact(text string) string { return strings.ToValidUTF8(n.Secrets.Text(text), "\uFFFD") }

// Grains returns the detected grains, under the static files and the config.
func (n *Node) Grains() (*grains.Grains, error) {
	static, err := n.Config.StaticGrains()
	return grains.Detect(n.ID, static...), err
}

func (n *Node) status() (journal.Status, error) {
	if unsaved := n.unsaved.Load(); unsaved != nil {
		return *unsaved, nil
	}
	return n.Folder.Status()
}

// Report says where the node stands. It never waits for a run.
func (n *Node) Report() (report.Node, error) {
	status, statusErr := n.status()
	position, positionErr := n.Folder.Position()
	controls, controlsErr := n.Folder.Controls()
	daemon, daemonErr := n.Folder.Daemon()
	r := report.Node{
		ID: cmp.Or(status.ID, n.ID), Version: n.Version, Environment: cmp.Or(status.Environment, n.home()), Audit: n.Config.Audit,
		Last: status.Last, Recent: status.Recent, Totals: status.Totals, Orphans: status.Orphans,
		Pauses: controls.Pauses, Pin: controls.Pin,
	}
	if daemon != nil {
		r.DaemonPID, r.Audit, r.NextRun = daemon.PID, daemon.Audit, daemon.NextRun
	} else if r.Last != nil {
		r.Audit = r.Last.Audit
	}
	// A wait that a run has seen end stays on record only if that run could not apply.
	if wait := position.Waiting; wait != nil && r.Last != nil && wait.Until.After(r.Last.Started) {
		r.Waiting = &wait.Wait
	}
	if position.RolledBack != nil {
		r.RolledBack = newCommit(position.RolledBack, position.InForce)
	}
	return r, cmp.Or(statusErr, positionErr, controlsErr, daemonErr)
}
