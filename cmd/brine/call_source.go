package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/brine/brine/reconcile/config"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/grains"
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
	close   func()
}

func (s *callSource) open(ctx context.Context) (*callSession, error) {
	node, err := s.node.Load()
	if err != nil {
		return nil, err
	}
	session := &callSession{machine: host.New(nil), close: func() {}}
	if s.saltFolder == "" && s.fileRoots == nil && s.pillarRoots == nil {
		err = errors.ErrUnsupported
	} else {
		session.config, err = s.openFolders(&node)
	}
	if err != nil {
		return nil, err
	}
	session.config.Functions = slices.Concat(catalog.Registry().Bind(session.machine))
	session.config.Log, err = s.logger()
	return session, err
}

func (s *callSource) openFolders(node *config.Config) (render.Config, error) {
	minion := &config.Minion{Options: value.NewDict(0)}
	var err error
	if s.saltFolder != "" {
		if minion, err = config.ReadMinion(s.saltFolder); err != nil {
			return render.Config{}, err
		}
	}
	fileRoots, fileErr := chooseRoots(minion, "file_roots", "/srv/salt", s.fileRoots)
	pillarRoots, pillarErr := chooseRoots(minion, "pillar_roots", "/srv/pillar", s.pillarRoots)
	if err := cmp.Or(fileErr, pillarErr); err != nil {
		return render.Config{}, err
	}
	tree, err := render.OpenFolders(fileRoots, pillarRoots, minion.Options)
	if err != nil {
		return render.Config{}, err
	}
	id := cmp.Or(minion.ID, node.ID)
	if id == "" {
		id, err = os.Hostname()
	}
	return render.Config{
		Tree: tree, ID: id, Grains: grains.Detect(id, append(minion.Grains, node.Grains)...), Test: value.Truthy(minion.Options.Get("test")),
	}, err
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
