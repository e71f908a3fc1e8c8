package report

import "maps"

// With returns the totals after one more run, leaving t as it was.
func (t Totals) With(run Run) Totals {
	t.Runs, t.Changes, t.Durations = copied(t.Runs), copied(t.Changes), copied(t.Durations)
	t.Runs[run.Outcome]++
	for _, state := range run.States {
		if state.Status == StateChanged {
			t.Changes[state.Cause]++
		}
		if state.Drifted() {
			t.LastDrift = run.Finished
		}
	}
	for stage, seconds := range run.Seconds {
		t.Durations[stage] = t.Durations[stage].with(seconds)
	}
	if run.Outcome != Failed && !run.Stopped {
		t.LastSuccess = run.Finished
	}
	if len(run.Fetched) > 0 && run.Errors[Fetch] == "" {
		t.LastFetch = run.Finished
	}
	return t
}

func copied[K comparable, V any](m map[K]V) map[K]V {
	c := make(map[K]V, len(m))
	maps.Copy(c, m)
	return c
}

func (h Histogram) with(seconds float64) Histogram {
	h.Count++
	h.Sum += seconds
	for i, bound := range DurationBounds {
		if seconds <= bound {
			h.Buckets[i]++
		}
	}
	return h
}
