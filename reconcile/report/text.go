package report

import (
	"fmt"
	"strings"
	"time"
)

// Clip bounds text to about limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "[cut]"
}

// When is how every report writes a time.
func When(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Place is where the repository declares the state.
func (s State) Place() string {
	if s.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Commit abbreviates the commit that the run compared the machine with, or is "" if there is none.
func (r Run) Commit() string {
	for _, revisions := range [][]Revision{r.Audited, r.Applied} {
		if len(revisions) > 0 {
			return Short(revisions[0].Commit)
		}
	}
	return ""
}

// Took is the length of the run, to the millisecond.
func (r Run) Took() time.Duration {
	return max(r.Finished.Sub(r.Started), 0).Round(time.Millisecond) // the clock may have been set back
}

// Total counts the run's states.
func (r Run) Total() int {
	total := 0
	for _, count := range r.Counts {
		total += count
	}
	return total
}

func (p Pause) String() string {
	what := "the node is"
	if p.States != "" {
		what = "states matching " + p.States + " are"
	}
	return fmt.Sprintf("%s paused by %s until %s: %s", what, p.By, When(p.Until), p.Reason)
}

func (w Wait) String() string {
	return fmt.Sprintf("%s waits for its rollout wave until %s; `brine run --now` applies it", Short(w.Commit), When(w.Until))
}
