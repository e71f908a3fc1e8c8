package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

const lockPoll = 250 * time.Millisecond

// awaitLock waits for other package managers to finish. The run has one
// allowance, so that fifty states do not each wait for the same stuck program.
func (s system) awaitLock(ctx context.Context, how invocation) error {
	waited := host.Once(s.env.Host, "time spent on the package lock", func() *atomic.Int64 { return new(atomic.Int64) })
	for first := true; ; first = false {
		holder := s.lockHolder()
		if holder == "" {
			return nil
		}
		if time.Duration(waited.Add(int64(lockPoll))) > time.Duration(how.LockTimeout)*time.Second {
			return fmt.Errorf("%s, and the run has waited %d seconds for it: try again when that has ended", holder, how.LockTimeout)
		}
		if first {
			s.env.Render.Log().Warn("waiting, because " + holder)
		}
		select {
		case <-time.After(lockPoll):
			s.env.Host.Forget()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// lockHolder describes a lock that is taken, or is empty.
func (s system) lockHolder() string {
	h := s.env.Host
	describe := func(path string, pid int) string {
		program, err := h.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
		if err != nil {
			return ""
		}
		return fmt.Sprintf("process %d (%s) holds the lock %s", pid, strings.TrimSpace(string(program)), path)
	}
	for _, path := range s.facts().locks {
		if pid, locked := h.LockHolder(path); locked {
			return cmp.Or(describe(path, pid), "another process holds the lock "+path)
		}
	}
	for _, path := range s.facts().pidFiles {
		text, _ := h.ReadFile(path) // absent when nothing is at work
		pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		if holder := describe(path, pid); holder != "" {
			return holder
		}
	}
	return ""
}

// run runs the manager's commands in turn. activity completes "Problem encountered".
func (s system) run(ctx context.Context, w *host.Writer, how invocation, activity string, commands ...[]string) error {
	for _, args := range commands {
		if err := s.awaitLock(ctx, how); err != nil {
			return err
		}
		// In a scope of its own, it survives a stop of brine's unit.
		if w.OwnUnit() != "" && w.UID() == 0 {
			args = append([]string{"systemd-run", "--scope", "--quiet", "--collect", "--"}, args...)
		}
		out, err := w.Run(context.WithoutCancel(ctx), host.Command{Args: args, Env: append(kit.Environment(how.Env...), s.facts().environment...)})
		if err != nil {
			return err
		}
		if out.Code != 0 {
			return problem(activity, cmp.Or(out.Stderr, out.Stdout))
		}
	}
	return nil
}

const installing = "installing package(s)"

func problem(activity, complaint string) error {
	complaint = strings.ReplaceAll(strings.TrimSpace(complaint), "\n", "\n      ")
	return fmt.Errorf("Problem encountered %s. Additional info follows:\n\nerrors:\n    - %s", activity, complaint)
}

// watching runs act, and returns the database afterwards and how it changed, even if act failed.
func (s system) watching(ctx context.Context, act func() error) (*database, *value.Dict, error) {
	before, err := s.database(ctx)
	if err != nil {
		return nil, nil, err
	}
	actErr := act()
	after, err := s.database(ctx)
	if err != nil {
		return nil, nil, errors.Join(actErr, err)
	}
	return after, after.installed.changesSince(before.installed), actErr
}

// target is a package to install.
type target struct {
	name string
	// version is the one to install, or "" for the manager's choice.
	version string
	// again reinstalls the version that is there.
	again bool
	// file is the package itself, and path is where it is put for the manager.
	file *source.File
	path string
}

// heldAmong returns the targets that are held.
func (s system) heldAmong(ctx context.Context, targets []target) ([]string, error) {
	holds, err := s.holds(ctx)
	var names []string
	for _, t := range targets {
		if holds[t.name] {
			names = append(names, t.name)
		}
	}
	return names, err
}

// respectHolds refuses to change the version of an installed package that is held.
func (s system) respectHolds(ctx context.Context, db *database, targets []target) error {
	moving := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return db.installed[t.name] == nil || t.again })
	names, err := s.heldAmong(ctx, moving)
	if len(names) > 0 {
		return fmt.Errorf("The following packages are held, so their version was not changed: %s. "+
			"Set update_holds: True to change it anyway.", strings.Join(names, ", "))
	}
	return err
}

// installTargets installs packages, lifting the holds among them for as long as that takes.
func (s system) installTargets(ctx context.Context, w *host.Writer, targets []target, o *options) (*database, *value.Dict, error) {
	return s.watching(ctx, func() (err error) {
		targets = slices.Clone(targets)
		if err := s.fetchFiles(ctx, w, targets); err != nil {
			return err
		}
		held, err := s.heldAmong(ctx, targets)
		if err != nil {
			return err
		}
		if len(held) > 0 {
			if err := s.run(ctx, w, o.invocation, installing, s.hold(held, false)); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, s.run(ctx, w, o.invocation, installing, s.hold(held, true))) }()
		}
		return s.run(ctx, w, o.invocation, installing, s.install(targets, o)...)
	})
}

func (s system) fetchFiles(ctx context.Context, w *host.Writer, targets []target) error {
	for i, t := range targets {
		if t.file == nil {
			continue
		}
		folder, err := w.TempDir()
		if err != nil {
			return err
		}
		targets[i].path = filepath.Join(folder, "package"+s.facts().extension)
		if err := t.file.WriteTo(ctx, w, targets[i].path, host.Attrs{}); err != nil {
			return err
		}
		t.file.Close()
	}
	return nil
}
