package metrics

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine/brine/reconcile/report"
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"short": report.Short, "clock": report.When}).Parse(pageSource))
})

// page is all that the template can show. It holds no name, comment, change or
// error of a state, as any of those may quote a file or pillar.
type page struct {
	ID, Version, Environment string
	Outcome                  report.Outcome
	Audit                    bool
	Pin, RolledBack          string
	Waiting                  *report.Wait
	Pauses                   []report.Pause
	Orphans                  int
	FailedStages             []report.Stage
	LastRun, NextRun         time.Time
	Commits                  []commitRow
	Tables                   []stateTable
	Recent                   []runRow
}

type commitRow struct{ Environment, Branch, Applied, Fetched string }

type stateTable struct {
	Title   string
	Rows    []stateRow
	Omitted int
}

type stateRow struct {
	ID, Function, Place string
	Status              report.Status
}

type runRow struct {
	Number                   int
	Started                  time.Time
	Took                     time.Duration
	Outcome                  report.Outcome
	Commit                   string
	Changed, Pending, Failed int
}

func servePage(w http.ResponseWriter, _ *http.Request, node *report.Node) {
	var html bytes.Buffer
	if err := pageTemplate().Execute(&html, pageOf(node, time.Now())); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	_, _ = html.WriteTo(w)
}

func pageOf(node *report.Node, now time.Time) page {
	last := cmp.Or(node.Last, &report.Run{})
	p := page{
		ID: node.ID, Version: node.Version, Environment: node.Environment, Audit: node.Audit,
		Pin: node.Pin, RolledBack: node.RolledBack, Waiting: node.Waiting, Pauses: activePauses(node, now),
		Outcome: last.Outcome, Orphans: node.Orphans, LastRun: last.Finished, NextRun: node.NextRun, Commits: commitRows(last),
		Tables: []stateTable{tableOf("Failed states", last, hasFailed), tableOf("Drifted states", last, drifted)},
	}
	for _, stage := range report.Stages {
		if stageFailed(last, stage) {
			p.FailedStages = append(p.FailedStages, stage)
		}
	}
	for _, run := range node.Recent {
		p.Recent = append(p.Recent, runRow{
			Number: run.Number, Started: run.Started, Took: run.Took(), Outcome: run.Outcome, Commit: run.Commit(),
			Changed: run.Counts[report.StateChanged], Pending: run.Counts[report.StatePending], Failed: run.Counts[report.StateFailed],
		})
	}
	return p
}

// drifted includes paused states, which the series leave out.
func drifted(s report.State) bool { return s.Cause == report.Drift }

func tableOf(title string, run *report.Run, wanted func(report.State) bool) stateTable {
	table := stateTable{Title: title}
	for _, s := range run.States {
		switch {
		case !wanted(s):
		case len(table.Rows) == maxStateSeries:
			table.Omitted++
		default:
			table.Rows = append(table.Rows, stateRow{s.ID, s.Function, s.Place(), s.Status})
		}
	}
	return table
}

func commitRows(run *report.Run) []commitRow {
	var rows []commitRow
	rowFor := func(r report.Revision) *commitRow {
		i := slices.IndexFunc(rows, func(row commitRow) bool { return row.Environment == r.Environment })
		if i < 0 {
			i, rows = len(rows), append(rows, commitRow{Environment: r.Environment, Branch: r.Branch})
		}
		return &rows[i]
	}
	for _, r := range run.Applied {
		rowFor(r).Applied = r.Commit
	}
	for _, r := range run.Fetched {
		rowFor(r).Fetched = r.Commit
	}
	slices.SortFunc(rows, func(a, b commitRow) int { return strings.Compare(a.Environment, b.Environment) })
	return rows
}
