package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
)

// Minion is a Salt configuration folder, as salt-call -c reads it.
type Minion struct {
	// ID is empty if the folder names none.
	ID string
	// Options holds every setting, under Salt's names.
	Options *value.Dict
	// Grains holds those of the grains file, and then those of the settings.
	Grains []*value.Dict
}

// ReadMinion reads minion, minion.d/*.conf, minion_id and grains, any of which may be absent.
func ReadMinion(folder string) (*Minion, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(folder); err != nil {
		return nil, fmt.Errorf("reading the Salt config folder: %w", err)
	}
	options, err := readMapping(filepath.Join(folder, "minion"))
	if err != nil {
		return nil, err
	}
	dropIns, _ := fs.Glob(os.DirFS(folder), "minion.d/*.conf")
	overrides := value.NewDict(0)
	for _, name := range dropIns {
		dropIn, err := readMapping(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		data.Update(overrides, dropIn, true)
	}
	options.Update(overrides)
	options.Set("config_dir", value.Str(folder))
	saved, err := readMapping(filepath.Join(folder, "grains"))
	if err != nil {
		return nil, err
	}
	configured, _ := options.Get("grains").(*value.Dict)
	minion := &Minion{Options: options, Grains: []*value.Dict{saved, configured}}
	if id := options.Get("id"); value.Truthy(id) {
		minion.ID = value.String(id)
	} else if remembered, err := os.ReadFile(filepath.Join(folder, "minion_id")); err == nil {
		minion.ID = strings.TrimSpace(string(remembered))
	}
	return minion, nil
}

// GPGHome returns the folder of Salt's GPG keys, or "" if no config folder was read.
func (m *Minion) GPGHome() string {
	if set := m.Options.Get("gpg_keydir"); value.Truthy(set) {
		return value.String(set)
	}
	if folder := m.Options.Get("config_dir"); folder != nil {
		return filepath.Join(value.String(folder), "gpgkeys")
	}
	return ""
}

func readMapping(path string) (*value.Dict, error) {
	raw, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	loaded, err := yaml.Load(string(raw))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if value.IsNone(loaded) {
		return value.NewDict(0), nil
	}
	mapping, ok := loaded.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("%s must hold a mapping, not this %s", path, loaded.Type())
	}
	return mapping, nil
}

// Roots reads file_roots or pillar_roots. fallback serves base if the setting is absent.
func (m *Minion) Roots(setting, fallback string) ([]render.EnvRoots, error) {
	declared := m.Options.Get(setting)
	if value.IsNone(declared) {
		return []render.EnvRoots{{Env: render.BaseEnv, Folders: []string{fallback}}}, nil
	}
	byEnv, ok := declared.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("%s must map each environment to a list of folders", setting)
	}
	var roots []render.EnvRoots
	for env, listed := range byEnv.All() {
		patterns, isList := value.AsItems(listed)
		if !isList {
			patterns = []value.Value{listed}
		}
		entry := render.EnvRoots{Env: value.String(env)}
		for _, pattern := range patterns {
			folders, _ := filepath.Glob(value.String(pattern))
			if folders == nil {
				folders = []string{value.String(pattern)}
			}
			entry.Folders = append(entry.Folders, folders...)
		}
		roots = append(roots, entry)
	}
	return roots, nil
}
