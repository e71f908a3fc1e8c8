package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

const clockFormat = "15:04:05.000000"

func milliseconds(d time.Duration) value.Float { return value.Float(d.Microseconds()) / 1000 }

// results prints a state run.
func (p *callPrinter) results(results []*states.Result) error {
	results = maskResults(p.secrets, results)
	for _, result := range results {
		states.AsSalt(result.Changes)
	}
	if !p.forPeople() {
		return p.value(resultsValue(results))
	}
	p.line(cyan, 0, "local:")
	for _, result := range results {
		p.result(result)
	}
	p.summary(results)
	return p.out.Flush()
}

func resultsValue(results []*states.Result) *value.Dict {
	verdicts := map[states.Status]value.Value{states.Succeeded: value.Bool(true), states.Pending: value.None, states.Failed: value.Bool(false)}
	noChanges := value.NewDict(0)
	all := value.NewDict(len(results))
	for i, r := range results {
		changes := r.Changes
		if changes == nil {
			changes = noChanges
		}
		all.Set(r.Chunk.Key(), value.DictOf(
			value.Pair("name", value.Str(r.Chunk.Name)), value.Pair("changes", changes), value.Pair("result", verdicts[r.Status]),
			value.Pair("comment", value.Str(r.Comment)), value.Pair("__sls__", value.Str(r.Chunk.SLS)),
			value.Pair("__run_num__", value.Int(i)), value.Pair("start_time", value.Str(r.Started.Format(clockFormat))),
			value.Pair("duration", milliseconds(r.Duration)), value.Pair("__id__", value.Str(r.Chunk.ID)),
		))
	}
	return all
}

func (p *callPrinter) result(r *states.Result) {
	tint, word := green, "Clean"
	switch {
	case r.Status == states.Failed:
		tint, word = red, "Failed"
	case r.Status == states.Pending:
		tint, word = yellow, "Differs"
	case r.Changed():
		tint, word = cyan, "Changed"
	case strings.EqualFold(p.stateVerbose, "false"):
		return
	}
	started, duration := r.Started.Format(clockFormat), value.String(milliseconds(r.Duration))+" ms"
	if p.stateOutput == "terse" || p.stateOutput == "mixed" && tint != red || p.stateOutput == "changes" && tint == green {
		name := r.Chunk.Name
		if p.byID {
			name = r.Chunk.ID
		}
		p.line(tint, 2, fmt.Sprintf("Name: %s - Function: %s - Result: %s - Started: %s - Duration: %s",
			name, r.Chunk.FullFunction(), word, started, duration))
		return
	}
	field := func(label, text string) {
		p.line(tint, 0, fmt.Sprintf("%12s: %s", label, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 14))))
	}
	p.line(tint, 0, "----------")
	field("ID", r.Chunk.ID)
	field("Function", r.Chunk.FullFunction())
	if r.Chunk.Name != r.Chunk.ID {
		field("Name", r.Chunk.Name)
	}
	field("Result", r.Status.String())
	field("Comment", strings.TrimSpace(r.Comment))
	field("Started", started)
	field("Duration", duration)
	field("Changes", "  ")
	if r.Changed() {
		p.nested(r.Changes, 14, "")
	}
}

func (p *callPrinter) summary(results []*states.Result) {
	counts := map[states.Status]int{}
	var changed int
	var total time.Duration
	for _, r := range results {
		counts[r.Status]++
		total += r.Duration
		if r.Changed() {
			changed++
		}
	}
	var details []string
	if pending := counts[states.Pending]; pending > 0 {
		details = append(details, fmt.Sprintf("unchanged=%d", pending))
	}
	if changed > 0 {
		details = append(details, fmt.Sprintf("changed=%d", changed))
	}
	detail := ""
	if details != nil {
		detail = " (" + strings.Join(details, ", ") + ")"
	}
	failed, failedTint := counts[states.Failed], cyan
	if failed > 0 {
		failedTint = red
	}
	width := len(strconv.Itoa(max(failed, len(results)-failed)))
	rule := strings.Repeat("-", len("Succeeded: ")+width)
	p.line(cyan, 0, "\nSummary for local\n"+rule)
	p.line(green, 0, fmt.Sprintf("Succeeded: %*d%s", width, len(results)-failed, detail))
	p.line(failedTint, 0, fmt.Sprintf("Failed:    %*d", width, failed))
	amount, unit := float64(milliseconds(total)), "ms"
	if total >= time.Second {
		amount, unit = total.Seconds(), "s"
	}
	p.line(cyan, 0, fmt.Sprintf("%s\nTotal states run: %*d\nTotal run time: %7.3f %s", rule, width+4, len(results), amount, unit))
}
