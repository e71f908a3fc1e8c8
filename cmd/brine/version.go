package main

import (
	"fmt"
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

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print brine's version and the commit that it was built from",
		Example: "  brine version",
		Args:    cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			version, commit := buildVersion()
			if commit != "" {
				version += " commit " + commit
			}
			fmt.Fprintf(command.OutOrStdout(), "brine %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
