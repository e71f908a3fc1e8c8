package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/states"
)

// pauseRefresh is how soon a run in progress notices a new pause.
const pauseRefresh = 100 * time.Millisecond

// pauses tells a run which states to hold back. One that ends during the run holds until the next.
type pauses struct {
	folder journal.Folder
	all    []report.Pause
	read   time.Time
}

func (n *Node) watchPauses(standing []report.Pause) *pauses {
	return &pauses{folder: n.Folder, all: standing, read: time.Now()}
}

func (p *pauses) wholeNode() bool {
	return slices.ContainsFunc(p.all, func(pause report.Pause) bool { return pause.States == "" })
}

func (p *pauses) holds(node *states.Node) bool {
	if time.Since(p.read) > pauseRefresh {
		controls, _ := p.folder.Controls()
		for _, pause := range controls.Pauses {
			if !slices.ContainsFunc(p.all, func(known report.Pause) bool { return known.States == pause.States }) {
				p.all = append(p.all, pause)
			}
		}
		p.read = time.Now()
	}
	return slices.ContainsFunc(p.all, func(pause report.Pause) bool {
		return covers(pause.States, node.Chunk.ID, node.Chunk.Name, node.Chunk.SLS)
	})
}

// covers reports whether a pause's glob selects the state with that ID, name and SLS.
func covers(glob, id, name, sls string) bool {
	matches := func(text string) bool { return text == glob || regex.Glob(glob, text) }
	return glob == "" || matches(id) || matches(name) || matches(sls)
}

// Held returns the test of whether a state is paused, for states.Engine.
func (n *Node) Held() (func(*states.Node) bool, error) {
	controls, err := n.Folder.Controls()
	return n.watchPauses(controls.Pauses).holds, err
}

func (n *Node) editControls(edit func(*journal.Controls)) error {
	if err := n.Folder.Create(); err != nil {
		return err
	}
	return n.Folder.EditControls(edit)
}

// Pause holds back the states that match a glob, or with "" the node, in place
// of any pause of the same glob. It counts the known states that it covers.
func (n *Node) Pause(glob, reason string, length time.Duration) (pause report.Pause, covered int, err error) {
	now := time.Now().UTC()
	pause = report.Pause{States: glob, By: journal.Operator(), Reason: reason, Since: now, Until: now.Add(length)}
	if ledger, err := n.Folder.Ledger(); err == nil {
		for _, entry := range ledger.States {
			if covers(glob, entry.ID, entry.Name, entry.SLS) {
				covered++
			}
		}
	}
	return pause, covered, n.editControls(func(c *journal.Controls) {
		c.Pauses = append(slices.DeleteFunc(c.Pauses, func(old report.Pause) bool { return old.States == glob }), pause)
	})
}

// Resume ends the pause of a glob, or with "" every pause, and returns those that it ended.
func (n *Node) Resume(glob string) (ended []report.Pause, err error) {
	err = n.editControls(func(c *journal.Controls) {
		c.Pauses = slices.DeleteFunc(c.Pauses, func(pause report.Pause) bool {
			ends := glob == "" || pause.States == glob
			if ends {
				ended = append(ended, pause)
			}
			return ends
		})
	})
	return ended, err
}

// Pin keeps the node on a commit, which may be abbreviated, and returns it in full.
func (n *Node) Pin(ctx context.Context, commit string) (string, error) {
	saved, err := n.Folder.Position()
	if err != nil {
		return "", err
	}
	if n.Config.Repo == "" {
		n.Config.Repo, n.Config.Environment = saved.Repo, saved.Environment
	}
	if err := n.Prepare(); err != nil {
		return "", err
	}
	defer n.source.Close()
	controls, err := n.Folder.Controls()
	if err != nil {
		return "", err
	}
	git := n.newRemote(ctx, &saved, controls.Pin)
	full, err := n.source.Resolve(ctx, commit)
	if errors.Is(err, gitsource.ErrNoCommit) {
		_, _ = git.tip(ctx, n.home()) // it may be newer than the last fetch
		full, err = n.source.Resolve(ctx, commit)
	}
	if err == nil {
		_, err = git.pinned(ctx, full, saved.InForce)
	}
	if err != nil {
		return "", fmt.Errorf("cannot pin %s: %w", commit, err)
	}
	return full, n.editControls(func(c *journal.Controls) { c.Pin = full })
}

// Unpin lets the node follow its branch again, and returns the commit that it was pinned to, if any.
func (n *Node) Unpin() (commit string, err error) {
	err = n.editControls(func(c *journal.Controls) { commit, c.Pin = c.Pin, "" })
	return commit, err
}
