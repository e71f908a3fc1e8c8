package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/config"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
)

// enrolment takes a machine from a repository's URL to a running service.
type enrolment struct {
	dialogue
	settings            *nodeSettings
	node                *reconcile.Node
	hostKey             string
	grains              []string
	wait                time.Duration
	yes, timer, noStart bool
}

func enrollCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "enroll --repo URL [--env NAME]",
		Short: "Set this machine up as a node, and start the service",
		Long: `Set this machine up as a node: check git access, ask where to serve metrics, show what
a first run would change and, once you agree, write the config and start the service.

For an ssh URL it makes a deploy key, unless --auth-ssh-key names one, and shows the
server's host key for you to confirm. Run it again to change a setting: the rest of
the config stays as it is.

It exits with 3, and enrols nothing, if it cannot read the branch. If the newest commit
does not verify or render, it exits with 3 too, but can enrol the node to wait for a fix.`,
		Example: `  brine enroll --repo git@git.example.com:ops/infra.git --env prod --grain role=web
  brine enroll --yes --repo git@git.example.com:ops/infra.git --env prod --host-key SHA256:... --listen 0.0.0.0:9747`,
		Args: cobra.NoArgs,
	}
	e := &enrolment{settings: addNodeSettings(command)}
	flags := command.Flags()
	flags.BoolVarP(&e.yes, "yes", "y", false, "ask nothing; a new ssh server then needs --host-key")
	flags.StringVar(&e.hostKey, "host-key", "", "the `fingerprint` that the ssh server's key must have, as SHA256:...")
	flags.StringArrayVar(&e.grains, "grain", nil, "set a grain, as `NAME=VALUE`; may be repeated")
	flags.DurationVar(&e.wait, "wait", 0, "with --yes, keep trying git for this long, while the network comes up or a deploy key is added")
	flags.BoolVar(&e.timer, "timer", false, "run from a systemd timer, with no daemon")
	flags.BoolVar(&e.noStart, "no-start", false, "write the config, and start nothing")
	command.MarkFlagsMutuallyExclusive("timer", "no-start")
	command.RunE = func(*cobra.Command, []string) error {
		e.dialogue = newDialogue(command.InOrStdin(), command.OutOrStdout())
		for _, step := range []func(context.Context) error{e.open, e.gainAccess, e.chooseAddress, e.finish} {
			if err := step(command.Context()); err != nil {
				return err
			}
		}
		return nil
	}
	return command
}

// open refuses all that it can before anything is written or asked.
func (e *enrolment) open(ctx context.Context) error {
	c, err := e.settings.Draft()
	if err != nil {
		return err
	}
	if c.Repo == "" {
		return errors.New("enroll needs a repository, as in: brine enroll --repo git@git.example.com:ops/infra.git --env prod")
	}
	if err := gitsource.CheckURL(c.Repo); err != nil {
		return fmt.Errorf("repo: %w", err)
	}
	if e.hostKey != "" && !gitsource.IsSSH(c.Repo) {
		return errors.New("--host-key is for an ssh URL; for https, see --auth-ca-file")
	}
	if c.File, err = filepath.Abs(c.File); err != nil {
		return err
	}
	if err := cmp.Or(addGrains(&c, e.grains), e.checkUnits(ctx, c.File)); err != nil {
		return err
	}
	folder := filepath.Dir(c.File)
	if err := cmp.Or(os.MkdirAll(folder, 0o755), unix.Access(folder, unix.W_OK)); err != nil {
		return fmt.Errorf("cannot write to %s (%w): run enroll as root, or name another file with --config", folder, err)
	}
	e.node, err = e.settings.nodeOf(c)
	return err
}

func addGrains(c *config.Config, words []string) error {
	for _, word := range words {
		given, err := args.FromWords([]string{word})
		if err != nil || len(given.Positional) > 0 {
			return fmt.Errorf("--grain %s is not NAME=VALUE, such as role=web", word)
		}
		c.Grains = cmp.Or(c.Grains, value.NewDict(0))
		c.Grains.Update(given.Keywords)
	}
	return nil
}

func (e *enrolment) checkUnits(ctx context.Context, file string) error {
	switch {
	case e.noStart:
		return nil
	case file != config.DefaultFile:
		return fmt.Errorf("the service reads only %s: with another --config, pass --no-start", config.DefaultFile)
	case systemctl(ctx, "show-environment") != nil:
		return errors.New("systemd is not running: pass --no-start, and run `brine daemon` under your init system or `brine run` from cron")
	case systemctl(ctx, "cat", daemonUnit, timerUnit) != nil:
		return errors.New("brine's systemd units are not installed: install the .deb or the .rpm, or pass --no-start")
	}
	return nil
}

// chooseAddress asks until it has one that the daemon can bind.
func (e *enrolment) chooseAddress(ctx context.Context) error {
	if e.timer {
		return nil
	}
	listen := &e.node.Config.Listen
	asks, preset := !e.yes && !e.settings.command.Flags().Changed("listen"), cmp.Or(*listen, "none")
	for {
		if asks {
			question := fmt.Sprintf("\nPrometheus on another machine needs an address such as 0.0.0.0:9747; \"none\" serves no metrics.\nAddress to serve them on [%s]:", preset)
			answer, err := e.ask(ctx, question, preset)
			if err != nil {
				return err
			}
			if *listen = answer; strings.EqualFold(answer, "none") {
				*listen = ""
			}
		}
		port := e.node.ExaminePort()
		if port.Verdict != reconcile.Fault {
			return nil
		}
		if !asks {
			return fmt.Errorf("%s; %s", port.Detail, port.Remedy)
		}
		say(e.out, "That will not do: %s.", port.Detail)
	}
}

// finish writes the config only once it is agreed, so that a refused one cannot take effect at the next restart.
func (e *enrolment) finish(ctx context.Context) error {
	usable, err := e.preview(ctx)
	if err != nil {
		return exitError{exitFault, err}
	}
	c := &e.node.Config
	if !e.yes {
		question := "\nWrite " + c.File + " and start brine, which makes these changes now?"
		if e.noStart {
			question = "\nWrite " + c.File + "?"
		} else if c.Audit || !usable {
			question = "\nWrite " + c.File + " and start brine?"
		}
		if agreed, err := e.confirm(ctx, question); err != nil {
			return err
		} else if !agreed {
			return exitError{exitFault, errors.New("the config was not written and nothing was started; with --audit, the node would only report")}
		}
	}
	if err := c.Save(); err != nil {
		return exitError{exitFault, err}
	}
	if err := e.start(ctx); err != nil {
		return exitError{exitFault, fmt.Errorf("the config is written, but brine did not start: %w; `brine doctor` may show why", err)}
	}
	if !usable {
		return exitError{exitBadCommit, errors.New("the node is enrolled, but can apply nothing until the fault above is mended")}
	}
	return nil
}

// preview prints an audit, and reports whether the newest commit could be used.
func (e *enrolment) preview(ctx context.Context) (usable bool, err error) {
	auditing := e.node.Config
	auditing.Audit = true
	node, err := e.settings.nodeOf(auditing)
	if err == nil {
		err = node.Prepare()
	}
	if err != nil {
		return false, err
	}
	say(e.out, "\nWhat a first run would change on %s:", node.ID)
	run, err := runOnce(ctx, node, reconcile.Options{Command: "brine enroll"}, e.out)
	if err != nil {
		return false, err
	}
	usable = run.Errors[report.Fetch]+run.Errors[report.Verify]+run.Errors[report.Render] == ""
	return usable, cmp.Or(printText(e.out, func(p *printer) { p.run(run) }), context.Cause(ctx))
}

func (e *enrolment) start(ctx context.Context) error {
	c := &e.node.Config
	if e.noStart {
		say(e.out, "Wrote %s. `brine run` converges this machine once, and `brine daemon` on a schedule.", c.File)
		return nil
	}
	if err := startUnits(ctx, e.timer); err != nil {
		return err
	}
	say(e.out, "%s is enrolled, and its first run has begun. `brine status` shows where it stands.", e.node.ID)
	if e.timer && c.Textfile == "" {
		say(e.out, "With no daemon, set textfile in %s to give node_exporter the metrics.", c.File)
	} else if !e.timer && c.Listen != "" {
		say(e.out, "It serves /metrics and a status page on %s.", c.Listen)
	}
	return nil
}
