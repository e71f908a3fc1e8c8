package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine/brine/deploy"
	"github.com/brine/brine/gitsource/gitwrite"
	"github.com/brine/brine/metrics"
	"github.com/brine/brine/reconcile"
	"github.com/brine/brine/reconcile/config"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render/value"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch two nodes converge, heal and take a promotion, in a temporary folder",
		Long: `Watch two nodes converge, heal and take a promotion, in a temporary folder.

It needs no root and no network, and changes nothing outside that folder.`,
		Example: `  brine demo
  brine demo --keep`,
		Args: cobra.NoArgs,
	}
	keep := command.Flags().Bool("keep", false, "leave the folder in place, to look around in")
	command.RunE = func(*cobra.Command, []string) error {
		folder, err := os.MkdirTemp("", "brine-demo-")
		if err != nil {
			return exitError{exitFault, err}
		}
		if !*keep {
			defer os.RemoveAll(folder)
		}
		d := demo{out: command.OutOrStdout(), folder: folder}
		if err := d.play(command.Context()); err != nil {
			return exitError{exitFault, err}
		}
		if *keep {
			say(d.out, "\nTry: brine history --state-dir %s", filepath.Join(folder, "prod", "state"))
		}
		return nil
	}
	return command
}

// demo is a repository, and a node for each of its environments, all in one folder.
type demo struct {
	out        io.Writer
	folder     string
	repository *gitwrite.Repository
}

func (d *demo) play(ctx context.Context) error {
	scenes := []struct {
		title string
		// event is what happens before the nodes run.
		event func() error
		nodes []string
	}{
		{"Converge: a repository has the branches main (base), dev and prod, and a node follows each of the last two.", d.createRepository, []string{"dev", "prod"}},
		{"Tamper and heal: someone turns debugging on by hand on prod. Its next run repairs that, as drift.", d.tamper, []string{"prod"}},
		{"Change: a commit on dev doubles the workers. Only the dev node changes, as an update.", d.commitToDev, []string{"dev", "prod"}},
		{"Promote: dev is merged into prod. That is an update too, so no drift alert fires.", d.promote, []string{"prod"}},
	}
	for i, scene := range scenes {
		fmt.Fprintf(d.out, "%s\n\n", painterFor(d.out).paint(yellow, fmt.Sprintf("%d. %s", i+1, scene.title)))
		if err := scene.event(); err != nil {
			return err
		}
		for _, env := range scene.nodes {
			if err := d.run(ctx, env); err != nil {
				return err
			}
		}
	}
	say(d.out, "Next: `brine init` starts a repository of your own, and `brine run --repo URL --audit` tries one without changing anything.")
	return nil
}

func (d *demo) createRepository() error {
	files, err := deploy.Example()
	if err != nil {
		return err
	}
	if d.repository, err = gitwrite.Create(filepath.Join(d.folder, "infra"), "main"); err != nil {
		return err
	}
	if _, err := d.repository.Commit("main", "Add the shop", files); err != nil {
		return err
	}
	return errors.Join(d.repository.Branch("dev", "main"), d.repository.Branch("prod", "main"), d.repository.Checkout())
}

func (d *demo) tamper() error {
	return os.WriteFile(filepath.Join(d.folder, "prod", "etc", "shop.conf"), []byte("workers = 2\ndebug = true\n"), 0o600)
}

func (d *demo) commitToDev() error {
	_, err := d.repository.Commit("dev", "Double the workers", map[string]string{"pillar/shop.sls": "shop:\n  workers: 4\n"})
	return err
}

func (d *demo) promote() error {
	_, err := d.repository.Merge("prod", "dev")
	return err
}

// run makes one cycle of an environment's node, and prints its report and drift metrics.
func (d *demo) run(ctx context.Context, env string) error {
	root := filepath.Join(d.folder, env)
	settings := config.Default()
	settings.Repo, settings.StateDir = filepath.Join(d.folder, "infra"), filepath.Join(root, "state")
	settings.ID, settings.Environment = "web-"+env, env
	settings.Grains = value.DictOf(value.Pair("role", value.Str("web")), value.Pair("root", value.Str(root)))
	version, _ := buildVersion()
	node, err := reconcile.Open(settings, version, settings.Logger(os.Stderr, slog.LevelWarn))
	if err == nil {
		err = node.Prepare()
	}
	if err != nil {
		return err
	}
	run, err := node.Run(ctx, reconcile.Options{Command: "brine demo"})
	if err != nil {
		return err
	}
	series, err := driftSeries(node)
	if err != nil {
		return err
	}
	err = printText(d.out, func(p *printer) {
		p.line("%s$ brine run", node.ID)
		p.run(run)
		p.coloured(faint, "%s", series)
	})
	if run.Outcome == report.Failed {
		return errors.New("the demo's run failed")
	}
	return err
}

// driftSeries returns the lines of a scrape that are about drift and changes.
func driftSeries(node *reconcile.Node) (string, error) {
	standing, err := node.Report()
	if err != nil {
		return "", err
	}
	var scrape, wanted strings.Builder
	err = metrics.Write(&scrape, &standing)
	for line := range strings.Lines(scrape.String()) {
		isChange := strings.HasPrefix(line, "brine_changes_total") && !strings.Contains(line, string(report.Always))
		if isChange || strings.HasPrefix(line, "brine_drifted_states") || strings.HasPrefix(line, "brine_state_drifted") {
			wanted.WriteString("  " + line)
		}
	}
	return wanted.String(), err
}
