package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/config"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/functions"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/secret"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/catalog"
	"github.com/brine/brine/states/host"
)

// callSource is the flags that say where `call` finds its tree.
type callSource struct {
	node                   *config.Flags
	saltFolder, logLevel   string
	fileRoots, pillarRoots []string
}

// callSession is a tree and the machine, ready for one call.
type callSession struct {
	config  render.Config
	machine *host.Writer
	held    func(*states.Node) bool
	unlock  func()
}

func (s *callSource) open(ctx context.Context) (*callSession, error) {
	settings, settingsErr := s.node.Load()
	log, logErr := s.logger()
	if err := cmp.Or(settingsErr, logErr); err != nil {
		return nil, err
	}
	version, _ := buildVersion()
	node, err := reconcile.Open(settings, version, log)
	if err != nil {
		return nil, err
	}
	session := &callSession{machine: host.New(nil), unlock: func() {}}
	fromFolders := s.saltFolder != "" || s.fileRoots != nil || s.pillarRoots != nil
	if !fromFolders || settings.Repo != "" {
		if err := session.join(ctx, node); err != nil {
			return nil, err
		}
	}
	if fromFolders {
		session.config, err = s.openFolders(node, session.machine)
	} else if renderer, renderErr := node.Renderer(ctx, session.machine, false); renderErr != nil {
		err = exitError{exitBadCommit, renderErr}
	} else {
		session.config = renderer.Config()
	}
	if err != nil {
		session.unlock()
		return nil, err
	}
	// A node that only shadows Salt must not be changed by a slip of the hand. test=False still can.
	session.config.Test = session.config.Test || settings.Audit
	return session, nil
}

// join makes the call one of the node's runs: it takes the lock, and honours pauses.
func (s *callSession) join(ctx context.Context, node *reconcile.Node) (err error) {
	if err := node.Prepare(); err != nil {
		return err
	}
	s.machine.CacheIn(node.Folder.HostCache())
	if s.unlock, err = node.Lock(ctx, "brine call"); err != nil {
		return err
	}
	s.held, err = node.Held()
	if err = cmp.Or(err, node.RecallSecrets()); err != nil {
		s.unlock()
	}
	return err
}

// close makes the changes durable, and only then lets a restart of brine itself happen.
func (s *callSession) close(ctx context.Context) error {
	err := s.machine.Close()
	s.unlock()
	if err = errors.Join(err, s.machine.RunDeferred(context.WithoutCancel(ctx))); err != nil {
		return exitError{exitFault, err}
	}
	return nil
}

func (s *callSource) openFolders(node *reconcile.Node, machine *host.Writer) (render.Config, error) {
	c := render.Config{ID: node.ID, Log: node.Log, Functions: slices.Concat(functions.All(), catalog.Registry().Bind(machine))}
	minion := &config.Minion{Options: value.NewDict(0)}
	var err error
	if s.saltFolder == "" {
		c.FindGrains = node.Grains
		c.Grains, err = node.Grains()
	} else if minion, err = config.ReadMinion(s.saltFolder); err == nil {
		c.ID, c.Test = cmp.Or(node.Config.ID, minion.ID, node.ID), value.Truthy(minion.Options.Get("test"))
		c.Grains = grains.Detect(c.ID, minion.Grains...)
		c.FindGrains = func() (*grains.Grains, error) {
			again, err := config.ReadMinion(s.saltFolder)
			if err != nil {
				return nil, err
			}
			return grains.Detect(c.ID, again.Grains...), nil
		}
	}
	if err != nil {
		return c, err
	}
	keys := node.Config.Secrets
	c.Secrets, c.Decrypter = node.Secrets, secret.NewKeyring(keys.AgeIdentity, cmp.Or(keys.GPGKey, minion.GPGHome()), node.Secrets)
	fileRoots, fileErr := chooseRoots(minion, "file_roots", "/srv/salt", s.fileRoots)
	pillarRoots, pillarErr := chooseRoots(minion, "pillar_roots", "/srv/pillar", s.pillarRoots)
	if err := cmp.Or(fileErr, pillarErr); err != nil {
		return c, err
	}
	c.Tree, err = render.OpenFolders(fileRoots, pillarRoots, minion.Options)
	return c, err
}

// chooseRoots prefers the folders of a flag to those of the Salt config.
func chooseRoots(minion *config.Minion, setting, fallback string, flagged []string) ([]render.EnvRoots, error) {
	if flagged == nil {
		return minion.Roots(setting, fallback)
	}
	for _, folder := range flagged {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%s is not a folder", folder)
		}
	}
	return []render.EnvRoots{{Env: render.BaseEnv, Folders: flagged}}, nil
}

func (s *callSource) logger() (*slog.Logger, error) {
	level, known := map[string]slog.Level{
		"all": slog.LevelDebug, "garbage": slog.LevelDebug, "trace": slog.LevelDebug, "debug": slog.LevelDebug,
		"profile": slog.LevelInfo, "info": slog.LevelInfo, "warn": slog.LevelWarn, "warning": slog.LevelWarn,
		"error": slog.LevelError, "critical": slog.LevelError + 1, "quiet": slog.LevelError + 1,
	}[s.logLevel]
	if !known {
		return nil, errors.New("--log-level must be debug, info, warning, error or quiet")
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})), nil
}
