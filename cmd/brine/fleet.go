package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine/brine/gitsource"
	"github.com/brine/brine/metrics/fleet"
	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/reconcile/report"
)

// fleetOptions are the flags of `brine fleet`.
type fleetOptions struct {
	prometheus, tokenFile, dir, env, revision string
	wait                                      time.Duration
}

// fleetReport is what `brine fleet` prints.
type fleetReport struct {
	// Commit and Passed are set for a gate.
	Commit string       `json:"commit,omitempty"`
	Passed *bool        `json:"passed,omitempty"`
	Nodes  []fleet.Node `json:"nodes"`
}

func fleetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fleet --prometheus URL",
		Short: "Show which nodes run which commit, or wait until an environment has taken one",
		Long: `Show each node's environment, commit and health, as Prometheus knows them.

With --env and --commit it is a gate: it exits 0 only once every node of the environment has
applied that commit and is healthy. It expects every node in nodes/, or else those seen in the
last day, so a node that is down, or an empty answer, never passes.`,
		Example: `  brine fleet --prometheus http://prometheus.example.com:9090
  brine fleet --prometheus http://prometheus.example.com:9090 --env dev --commit origin/dev --wait 20m`,
		Args: cobra.NoArgs,
	}
	var o fleetOptions
	flags := command.Flags()
	flags.StringVar(&o.prometheus, "prometheus", "", "the `URL` of the Prometheus that scrapes the nodes")
	flags.StringVar(&o.tokenFile, "token-file", "", "a `file` with a bearer token for Prometheus")
	flags.StringVar(&o.dir, "dir", ".", "the clone whose nodes/ and revisions to use")
	flags.StringVar(&o.env, "env", "", "only the nodes of this `environment`")
	flags.StringVar(&o.revision, "commit", "", "fail unless every node is healthy at this `revision`")
	flags.DurationVar(&o.wait, "wait", 0, "how long to wait for that")
	asJSON := addJSONFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		// An unset variable in a pipeline must not turn a gate into a table that exits 0.
		switch gated := flags.Changed("commit") || flags.Changed("wait"); {
		case gated && (o.revision == "" || o.env == ""):
			return errors.New("a gate needs both --env and --commit")
		case o.wait < 0:
			return errors.New("--wait cannot be negative")
		}
		result, err := o.survey(command.Context(), command.ErrOrStderr())
		if err == nil {
			err = asJSON.print(command.OutOrStdout(), result, func(p *printer) { p.fleet(result) })
		}
		if err == nil && result.Passed != nil && !*result.Passed {
			return exitError{code: exitFault}
		}
		return err
	}
	return command
}

// survey asks Prometheus once, or until the gate passes or the wait is over.
func (o fleetOptions) survey(ctx context.Context, progress io.Writer) (result fleetReport, err error) {
	prometheus, err := o.connect()
	if err != nil {
		return result, err
	}
	var expected map[string]string
	if expected, result.Commit, err = o.readClone(); err != nil {
		return result, err
	}
	deadline, said := time.Now().Add(o.wait), ""
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		result.Nodes, err = prometheus.Nodes(ctx, expected)
		result.Nodes = slices.DeleteFunc(result.Nodes, func(n fleet.Node) bool { return o.env != "" && n.Environment != o.env })
		if result.Commit != "" {
			result.Passed = new(fleet.Passes(result.Nodes, result.Commit))
		}
		if result.Passed == nil || *result.Passed || !time.Now().Before(deadline) || ctx.Err() != nil {
			break
		}
		news := result.summary()
		if err != nil {
			news = err.Error()
		}
		if news != said {
			said = news
			say(progress, "waiting: %s", news)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
	if err != nil {
		return result, exitError{exitFault, err}
	}
	return result, nil
}

func (o fleetOptions) connect() (*fleet.Prometheus, error) {
	var token string
	if o.tokenFile != "" {
		var err error
		if token, err = gitsource.ReadToken(o.tokenFile); err != nil {
			return nil, fmt.Errorf("--token-file: %w", err)
		}
	}
	prometheus, err := fleet.Connect(o.prometheus, token)
	if err != nil {
		return nil, fmt.Errorf("--prometheus: %w", err)
	}
	return prometheus, nil
}

// readClone returns the environment of each node in nodes/, and the commit to gate on.
// Outside a clone, or for a commit that it lacks, a hash is taken as it is.
func (o fleetOptions) readClone() (expected map[string]string, commit string, err error) {
	root := o.dir
	clone, err := gitsource.OpenClone(o.dir, gitsource.Auth{})
	if err == nil {
		defer func() { _ = clone.Close() }()
		root = cmp.Or(clone.Root, root)
		commit, err = clone.Resolve(o.revision)
	}
	if hash := strings.ToLower(o.revision); err != nil && hash != "" {
		if len(hash) < 7 || len(hash) > 40 || strings.Trim(hash, "0123456789abcdef") != "" {
			return nil, "", fmt.Errorf("--commit is not a hash of 7 to 40 digits, and: %w", err)
		}
		commit = hash
	}
	expected, err = expectedNodes(root)
	return expected, commit, err
}

func expectedNodes(root string) (map[string]string, error) {
	folder, err := gitsource.OpenFolder(root)
	if err != nil {
		return nil, fmt.Errorf("--dir: %w", err)
	}
	defer func() { _ = folder.Close() }()
	nodes, err := inventory.Load(folder)
	expected := map[string]string{}
	for _, node := range nodes {
		expected[node.ID] = node.Environment
	}
	return expected, err
}

func (r fleetReport) summary() string {
	if len(r.Nodes) == 0 {
		return "no node is known; check --env, and that Prometheus scrapes the nodes"
	}
	ready := 0
	for _, node := range r.Nodes {
		if node.Ready(r.Commit) {
			ready++
		}
	}
	if r.Commit == "" {
		return fmt.Sprintf("%d of %d nodes are healthy", ready, len(r.Nodes))
	}
	return fmt.Sprintf("%d of %d nodes are healthy at %s", ready, len(r.Nodes), report.Short(r.Commit))
}

func (p *printer) fleet(r fleetReport) {
	// maxNamed keeps a row of a large fleet on one line; --out json names them all.
	const maxNamed = 8
	var kinds [][3]string
	members := map[[3]string][]string{}
	for _, node := range r.Nodes {
		health := cmp.Or(strings.Join(node.Problems, ", "), "healthy")
		if len(node.Notes) > 0 {
			health += " (" + strings.Join(node.Notes, ", ") + ")"
		}
		kind := [3]string{node.Environment, cmp.Or(report.Short(node.Commit), "-"), health}
		if members[kind] == nil {
			kinds = append(kinds, kind)
		}
		members[kind] = append(members[kind], node.ID)
	}
	rows := [][]string{{"ENVIRONMENT", "COMMIT", "HEALTH", "COUNT", "NODES"}}
	for _, kind := range kinds {
		ids := members[kind]
		names := strings.Join(ids[:min(len(ids), maxNamed)], " ")
		if len(ids) > maxNamed {
			names += fmt.Sprintf(" and %d more", len(ids)-maxNamed)
		}
		rows = append(rows, []string{kind[0], kind[1], kind[2], fmt.Sprint(len(ids)), names})
	}
	if len(kinds) > 0 {
		p.table(rows)
	}
	switch {
	case r.Passed == nil:
		p.line("%s", r.summary())
	case *r.Passed:
		p.coloured(green, "passed: %s", r.summary())
	default:
		p.coloured(red, "failed: %s", r.summary())
	}
}
