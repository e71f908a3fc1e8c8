package main

import (
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brine/brine/metrics"
	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/report"
)

func daemonCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "daemon",
		Short: "Converge this machine on a schedule, and serve its metrics",
		Long: `Converge this machine at the start and then on a schedule, and serve its metrics.

SIGHUP reloads the config. SIGTERM finishes the current state, records the run and stops.`,
		Example: `  brine daemon
  brine daemon --repo /srv/infra --env dev --schedule "@every 30s" --log-format json`,
		Args: cobra.NoArgs,
	}
	settings := addNodeSettings(command)
	settings.level = slog.LevelInfo
	command.RunE = func(*cobra.Command, []string) error {
		reload := make(chan os.Signal, 1)
		signal.Notify(reload, syscall.SIGHUP)
		defer signal.Stop(reload)
		daemon := reconcile.Daemon{Load: settings.open, Reload: reload, Serve: serveMetrics}
		return daemon.Run(command.Context())
	}
	return command
}

func serveMetrics(node *reconcile.Node, standing func() *report.Node) (io.Closer, error) {
	return metrics.Listen(metrics.Config{Address: node.Config.Listen, WebConfig: node.Config.WebConfig, Log: node.Log}, standing)
}
