// Package config is a node's settings: the defaults, under /etc/brine/brine.yaml, under the flags.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine/brine/reconcile/schedule"
	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/value"
)

// DefaultFile is read when no file is named. It need not exist.
const DefaultFile = "/etc/brine/brine.yaml"

// rootStateDir is the default state folder of root.
const rootStateDir = "/var/lib/brine"

// Config is a node's settings. Its paths are absolute.
type Config struct {
	// File is where the settings were read, or "" if there was no file.
	File string

	Repo string
	// ID is empty when the node goes by its host's name.
	ID           string
	Environment  string
	Environments map[string]string
	Schedule     string
	Splay        string
	FetchTimeout string
	Audit        bool
	StateDir     string
	Listen       string
	WebConfig    string
	Textfile     string
	LogFormat    string
	LogLevel     string
	Grains       *value.Dict
	Auth         Auth
	Verify       Verify
	Secrets      Secrets
}

// Auth is how the node proves itself to the git server, and the server to it.
type Auth struct {
	SSHKey, KnownHosts, Username, TokenFile, CAFile string
}

// Verify names the keys that must have signed a commit.
type Verify struct {
	AllowedSigners, GPGKeys string
	AllowRewrites           bool
}

// Secrets names the keys that decrypt pillar values.
type Secrets struct {
	AgeIdentity, GPGKey string
}

// Default returns the settings of a node with no file and no flags.
func Default() Config {
	return Config{
		Schedule:     "*/5 * * * *",
		FetchTimeout: "30s",
		StateDir:     defaultStateDir(),
		Listen:       "127.0.0.1:9747",
		Secrets:      Secrets{AgeIdentity: "/etc/ssh/ssh_host_ed25519_key"},
	}
}

func defaultStateDir() string {
	if os.Geteuid() == 0 {
		return rootStateDir
	}
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "brine")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "state", "brine")
}

// RequireRepo refuses settings that name no repository.
func (c *Config) RequireRepo() error {
	if c.Repo != "" {
		return nil
	}
	return fmt.Errorf("no repository is set: run `brine enroll --repo URL`, pass --repo URL, or set repo in %s", cmp.Or(c.File, DefaultFile))
}

// RequireOwnRecords refuses a user who has no records, on a machine where root has.
// A pause that forgot sudo would otherwise succeed, and stop nothing.
func (c *Config) RequireOwnRecords() error {
	exists := func(folder string) bool {
		_, err := os.Stat(folder)
		return err == nil
	}
	if c.StateDir != defaultStateDir() || exists(c.StateDir) || !exists(rootStateDir) {
		return nil
	}
	return fmt.Errorf("this node's records are in %s, which only root can use: run the command with sudo", rootStateDir)
}

// Timetable returns the times at which the node of that id runs.
func (c *Config) Timetable(id string) (schedule.Schedule, error) {
	times, err := schedule.Parse(c.Schedule)
	if err != nil {
		return times, fmt.Errorf("schedule %q: %w", c.Schedule, err)
	}
	limit := times.DefaultSplay()
	if c.Splay != "" {
		if limit, err = time.ParseDuration(c.Splay); err != nil || limit < 0 {
			return times, fmt.Errorf("splay %q is not a duration, such as 30s, or 0 for none", c.Splay)
		}
	}
	return times.Splayed(id, limit), nil
}

// StaticGrains reads the grains that override the detected ones. The last wins.
func (c *Config) StaticGrains() ([]*value.Dict, error) {
	salt, saltErr := grains.ReadFile("/etc/salt/grains")
	own, ownErr := grains.ReadFile("/etc/brine/grains")
	layers := []*value.Dict{salt, own}
	if c.Grains != nil {
		// Templates can change what they are given, and the config outlives a run.
		layers = append(layers, data.Clone(c.Grains))
	}
	return layers, cmp.Or(saltErr, ownErr)
}

// Patience is how long the git server may stay silent.
func (c *Config) Patience() time.Duration {
	patience, _ := time.ParseDuration(c.FetchTimeout)
	return patience
}

// Logger writes to w in the configured format, from the configured level or else from fallback.
func (c *Config) Logger(w io.Writer, fallback slog.Level) *slog.Logger {
	level, set := logLevels()[c.LogLevel]
	if !set {
		level = fallback
	}
	options := &slog.HandlerOptions{Level: level}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

func logLevels() map[string]slog.Level {
	return map[string]slog.Level{
		"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError,
	}
}

func (c *Config) validate() error {
	if _, err := c.Timetable(""); err != nil {
		return err
	}
	if c.Patience() <= 0 {
		return fmt.Errorf("fetch_timeout %q is not a duration, such as 30s", c.FetchTimeout)
	}
	if c.StateDir == "" {
		return errors.New("state_dir is empty: name the folder where brine keeps its records")
	}
	if strings.ContainsFunc(c.ID, func(r rune) bool { return r <= ' ' || r == '/' }) {
		return fmt.Errorf("id %q holds a space, a slash or a control character", c.ID)
	}
	if err := checkListen(c.Listen); err != nil {
		return err
	}
	if c.LogFormat != "" && c.LogFormat != "text" && c.LogFormat != "json" {
		return fmt.Errorf("log_format %q is neither text nor json", c.LogFormat)
	}
	if _, known := logLevels()[c.LogLevel]; !known && c.LogLevel != "" {
		return fmt.Errorf("log_level %q is not one of debug, info, warn and error", c.LogLevel)
	}
	return nil
}

func checkListen(address string) error {
	if address == "" {
		return nil
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		return fmt.Errorf(`listen %q is not an address, such as 127.0.0.1:9747, or "" for none`, address)
	}
	return nil
}
