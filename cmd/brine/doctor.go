package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/metrics"
	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/config"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check this node's set-up, and say how to mend each fault",
		Long: `Check this node's config, state folder, keys, port, git access, branch, signatures,
top file and service, and say how to mend each fault.

It fetches and renders the newest commit, and applies and records nothing.
It exits with 1 for a fault, with 2 for a bad config, and with 0 for warnings alone.`,
		Example: `  brine doctor
  brine doctor --repo https://git.example.com/ops/infra.git --env prod --out json`,
		Args: cobra.NoArgs,
	}
	asJSON := addJSONFlag(command)
	settings := addNodeSettings(command)
	command.RunE = func(*cobra.Command, []string) error {
		checks, err := examine(command.Context(), settings)
		code := exitFault
		if err != nil {
			code, checks = exitUsage, []reconcile.Check{{
				Name: "config", Verdict: reconcile.Fault, Detail: err.Error(),
				Remedy: "correct the flags or the config, which is " + config.DefaultFile + " unless --config names another",
			}}
		}
		if err := asJSON.print(command.OutOrStdout(), checks, func(p *printer) { p.checks(checks) }); err != nil {
			return exitError{exitFault, err}
		}
		if slices.ContainsFunc(checks, func(c reconcile.Check) bool { return c.Verdict == reconcile.Fault }) {
			return exitError{code: code}
		}
		return nil
	}
	return command
}

func examine(ctx context.Context, settings *nodeSettings) ([]reconcile.Check, error) {
	node, err := settings.open()
	if err == nil {
		err = metrics.CheckWebConfig(node.Config.WebConfig)
	}
	if err != nil {
		return nil, err
	}
	checks, err := node.Examine(ctx)
	if err != nil {
		return nil, err
	}
	return append(checks, examineService(ctx, node)), nil
}

func examineService(ctx context.Context, node *reconcile.Node) reconcile.Check {
	check := reconcile.Check{Name: "service", Verdict: reconcile.Sound}
	if daemon, _ := node.Folder.Daemon(); daemon != nil { // the state folder has a check of its own
		check.Detail = fmt.Sprintf("the daemon is running, as pid %d", daemon.PID)
	} else if node.Config.File == config.DefaultFile && systemctl(ctx, "is-active", timerUnit) == nil {
		check.Detail = timerUnit + " is active"
	} else {
		check.Verdict, check.Detail = reconcile.Warning, "neither the daemon nor the timer is running"
		check.Remedy = "unless cron runs brine: systemctl enable --now brine; `journalctl -u brine` shows why it stopped"
	}
	return check
}

func (p *printer) checks(checks []reconcile.Check) {
	colours := map[reconcile.Verdict]colour{reconcile.Sound: green, reconcile.Warning: yellow, reconcile.Fault: red}
	const verdictWidth, nameWidth = 9, 18
	indent := strings.Repeat(" ", verdictWidth+nameWidth)
	for _, check := range checks {
		fmt.Fprint(p.out, p.paint(cmp.Or(colours[check.Verdict], faint), fmt.Sprintf("%-*s", verdictWidth, check.Verdict)))
		p.line("%-*s%s", nameWidth, check.Name, strings.ReplaceAll(strings.TrimSpace(check.Detail), "\n", "\n"+indent))
		if check.Remedy != "" {
			p.line("%sto mend: %s", indent, check.Remedy)
		}
	}
}
