package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// buildVersion returns the module's version, which names the commit of an untagged build, and the commit if it is known.
func buildVersion() (version, commit string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(devel)", ""
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			commit = setting.Value
		}
	}
	return info.Main.Version, commit
}

// build describes this binary.
type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func versionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		Short:   "Print brine's version and the commit that it was built from",
		Example: "  brine version",
		Args:    cobra.NoArgs,
	}
	asJSON := addJSONFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		version, commit := buildVersion()
		b := build{version, commit, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		if commit != "" {
			version += " commit " + commit
		}
		return asJSON.print(command.OutOrStdout(), b, func(p *printer) { p.line("brine %s %s %s", version, b.Go, b.Platform) })
	}
	return command
}
