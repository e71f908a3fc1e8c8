// Package metrics shows where a node stands: as Prometheus series, over HTTP or
// in a file, and as a status page. It keeps nothing itself, and works every
// figure out from a report.Node when asked.
package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/brine/brine/reconcile/report"
)

const (
	// maxStateSeries bounds each of the series that name a state.
	maxStateSeries = 100
	maxLabelLength = 200
	// baseEnvironment is the home of a node whose top file chooses its environments.
	baseEnvironment = "base"
)

// collector turns one reading of a node into series.
type collector struct {
	node *report.Node
	now  time.Time
}

// Describe is empty, as the series depend on the node.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(ch chan<- prometheus.Metric) {
	out := sink(ch)
	last := cmp.Or(c.node.Last, &report.Run{})
	c.identity(out, last)
	c.lastRun(out, last)
	c.totals(out, last)
	c.controls(out)
}

func (c collector) identity(out sink, last *report.Run) {
	out.info("node_info", "The node's id and brine's version.",
		[]string{"node", "version"}, [][]string{{c.node.ID, c.node.Version}})
	var commits [][]string
	home := cmp.Or(c.node.Environment, baseEnvironment)
	environments := [][]string{{home}}
	for role, revisions := range map[string][]report.Revision{"fetched": last.Fetched, "applied": last.Applied} {
		for _, r := range revisions {
			commits = append(commits, []string{r.Environment, r.Branch, r.Commit, role})
			if home == baseEnvironment {
				environments = append(environments, []string{r.Environment})
			}
		}
	}
	out.info("environment_info", "The environments that the node belongs to, even before it has a commit.",
		[]string{"environment"}, environments)
	out.info("commit_info", "The newest commit fetched, and the one applied, for each environment in use.",
		[]string{"environment", "branch", "commit", "role"}, commits)
}

func (c collector) lastRun(out sink, last *report.Run) {
	labels := []string{"sls", "id", "function"}
	drifted, failed := stateLabels(last, report.State.Drifted), stateLabels(last, hasFailed)
	out.gauge("drifted_states", "States that the last run found drifted, repaired or not.", float64(len(drifted)))
	out.info("state_drifted", "A state that the last run found drifted; at most 100.", labels, drifted)
	out.info("state_failed", "A state that failed in the last run; at most 100.", labels, failed)
	each(out, prometheus.GaugeValue, "states", "States of the last run, by how they ended.",
		"status", report.Statuses, func(s report.Status) float64 { return float64(last.Counts[s]) })
	each(out, prometheus.GaugeValue, "stage_failing", "Whether a stage failed in the last run.",
		"stage", report.Stages, func(s report.Stage) float64 { return oneIf(stageFailed(last, s)) })
}

func (c collector) totals(out sink, last *report.Run) {
	totals := c.node.Totals
	each(out, prometheus.CounterValue, "changes_total", "Changes made, by cause.",
		"cause", report.Causes, func(c report.Cause) float64 { return float64(totals.Changes[c]) })
	each(out, prometheus.CounterValue, "runs_total", "Runs, by outcome.",
		"outcome", report.Outcomes, func(o report.Outcome) float64 { return float64(totals.Runs[o]) })
	out.timestamp("last_run", "When the last run finished", last.Finished)
	out.timestamp("last_success", "When a run last finished without a failure", totals.LastSuccess)
	out.timestamp("last_fetch", "When git last answered", totals.LastFetch)
	out.timestamp("last_drift", "When a run last found drift", totals.LastDrift)
	out.timestamp("next_run", "When the next run is due", c.node.NextRun)

	durations := describe("run_duration_seconds", "How long each stage of a run took.", "stage")
	for _, stage := range report.Stages {
		h := totals.Durations[stage]
		buckets := map[float64]uint64{}
		for i, bound := range report.DurationBounds {
			buckets[bound] = h.Buckets[i]
		}
		out <- prometheus.MustNewConstHistogram(durations, h.Count, h.Sum, buckets, string(stage))
	}
}

func (c collector) controls(out sink) {
	wait := cmp.Or(c.node.Waiting, &report.Wait{})
	out.gauge("paused", "Whether a pause holds the node, or some of its states.", oneIf(len(activePauses(c.node, c.now)) > 0))
	out.gauge("pinned", "Whether the node is pinned to a commit.", oneIf(c.node.Pin != ""))
	out.gauge("audit", "Whether the node only reports differences.", oneIf(c.node.Audit))
	out.gauge("orphaned_states", "Things that the repository once managed and no longer names.", float64(c.node.Orphans))
	out.gauge("rolled_back", "Whether the node abandoned its branch's tip for the previous commit.", oneIf(c.node.RolledBack != ""))
	out.gauge("rollout_waiting", "Whether a rollout delay holds a new commit back.", oneIf(c.node.Waiting != nil))
	out.gauge("rollout_delay_seconds", "The delay that the node is waiting out, or 0.", wait.DelaySeconds)
	out.timestamp("rollout_start", "When the node began to wait, which newer commits do not reset", wait.Since)
	out.timestamp("rollout_end", "When the wait ends", wait.Until)
}

func hasFailed(s report.State) bool { return s.Status == report.StateFailed }

func stageFailed(run *report.Run, stage report.Stage) bool {
	_, failed := run.Errors[stage]
	return failed || stage == report.Apply && run.Counts[report.StateFailed] > 0
}

// activePauses leaves out pauses that have expired since the node's record was made.
func activePauses(node *report.Node, now time.Time) []report.Pause {
	return slices.DeleteFunc(slices.Clone(node.Pauses), func(p report.Pause) bool { return !p.Until.After(now) })
}

func stateLabels(run *report.Run, wanted func(report.State) bool) [][]string {
	var rows [][]string
	for _, state := range run.States {
		if wanted(state) {
			rows = append(rows, []string{state.SLS, state.ID, state.Function})
		}
	}
	return rows
}

type sink chan<- prometheus.Metric

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("brine_"+name, help, labels, nil)
}

func (out sink) gauge(name, help string, value float64) {
	out <- prometheus.MustNewConstMetric(describe(name, help), prometheus.GaugeValue, value)
}

func (out sink) timestamp(name, help string, t time.Time) {
	seconds := 0.0
	if !t.IsZero() {
		seconds = float64(t.UnixMilli()) / 1000
	}
	out.gauge(name+"_timestamp_seconds", help+", or 0.", seconds)
}

// info sends a 1 for each distinct row of labels. One duplicate would fail the
// whole scrape, and states made by `names` share all of their labels.
func (out sink) info(name, help string, labels []string, rows [][]string) {
	desc := describe(name, help, labels...)
	var sent [][]string
	for _, row := range rows {
		for i, value := range row {
			row[i] = fmt.Sprintf("%.*s", maxLabelLength, strings.ToValidUTF8(value, "\uFFFD"))
		}
		if slices.ContainsFunc(sent, func(other []string) bool { return slices.Equal(row, other) }) {
			continue
		}
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, 1, row...)
		if sent = append(sent, row); len(sent) == maxStateSeries {
			return
		}
	}
}

// each sends a series for every value of a label.
func each[T ~string](out sink, kind prometheus.ValueType, name, help, label string, values []T, read func(T) float64) {
	desc := describe(name, help, label)
	for _, value := range values {
		out <- prometheus.MustNewConstMetric(desc, kind, read(value), string(value))
	}
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
