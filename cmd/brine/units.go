package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// The systemd units of deploy/systemd.
const (
	daemonUnit = "brine.service"
	timerUnit  = "brine-run.timer"
	runUnit    = "brine-run.service"
)

func systemctl(ctx context.Context, arguments ...string) error {
	if output, err := exec.CommandContext(ctx, "systemctl", arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("systemctl %s: %w: %s", strings.Join(arguments, " "), err, strings.Join(strings.Fields(string(output)), " "))
	}
	return nil
}

// startUnits has either the daemon or the timer run the node, now and after each boot.
func startUnits(ctx context.Context, timer bool) error {
	orders := [][]string{{"disable", "--now", timerUnit}, {"enable", daemonUnit}, {"restart", daemonUnit}}
	if timer {
		orders = [][]string{{"disable", "--now", daemonUnit}, {"enable", "--now", timerUnit}, {"start", "--no-block", runUnit}}
	}
	for _, order := range orders {
		if err := systemctl(ctx, order...); err != nil {
			return err
		}
	}
	return nil
}
