package main

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/brine/brine/metrics"
	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/config"
)

// nodeSettings are the flags by which a command finds its node.
type nodeSettings struct {
	*config.Flags
	command *cobra.Command
	// level is the lowest to log, unless the config says otherwise.
	level slog.Level
	// onRecords marks a command that works on the records of earlier runs.
	onRecords bool
}

func addNodeSettings(command *cobra.Command) *nodeSettings {
	return &nodeSettings{Flags: config.AddFlags(command.Flags()), command: command, level: slog.LevelWarn}
}

// addRecordSettings is for a command that needs only the state folder. Its help shows no other key.
func addRecordSettings(command *cobra.Command) *nodeSettings {
	settings := addNodeSettings(command)
	settings.Hide("state-dir")
	settings.onRecords = true
	return settings
}

func (s *nodeSettings) open() (*reconcile.Node, error) {
	loaded, err := s.Load()
	if err == nil && s.onRecords {
		err = loaded.RequireOwnRecords()
	}
	if err != nil {
		return nil, err
	}
	return s.nodeOf(loaded)
}

func (s *nodeSettings) nodeOf(c config.Config) (*reconcile.Node, error) {
	version, _ := buildVersion()
	node, err := reconcile.Open(c, version, c.Logger(s.command.ErrOrStderr(), s.level))
	if err == nil {
		node.Export = metrics.WriteTextfile
	}
	return node, err
}

// runs gives the command its work, which starts from the opened node.
func (s *nodeSettings) runs(work func(node *reconcile.Node, arguments []string) error) *cobra.Command {
	s.command.RunE = func(_ *cobra.Command, arguments []string) error {
		node, err := s.open()
		if err != nil {
			return err
		}
		return work(node, arguments)
	}
	return s.command
}

// jsonFlag is --out, for a command that prints text or JSON.
type jsonFlag bool

func addJSONFlag(command *cobra.Command) *jsonFlag {
	flag := new(jsonFlag)
	command.Flags().Var(flag, "out", "print `text` or json")
	return flag
}

func (f *jsonFlag) Type() string { return "format" }

func (f *jsonFlag) String() string {
	if *f {
		return "json"
	}
	return "text"
}

func (f *jsonFlag) Set(format string) error {
	if format != "text" && format != "json" {
		return errors.New("it must be text or json")
	}
	*f = format == "json"
	return nil
}

// print writes result as JSON, or else has asText write it for people.
func (f *jsonFlag) print(out io.Writer, result any, asText func(*printer)) error {
	if !*f {
		return printText(out, asText)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}
