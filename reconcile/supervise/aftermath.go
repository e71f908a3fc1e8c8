package supervise

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/states"
)

// rollout holds a pass's updates, and the reactions after the first. They can
// change more than they name: a package replaces files, and a new file turns a
// guard. What a later state then puts right is no drift.
type rollout struct {
	began  map[*states.Node]time.Time
	causes map[*states.Node]report.Cause
	spans  []span
}

// span is the time that a state took to act.
type span struct {
	from, to time.Time
	cause    report.Cause
}

func newRollout() rollout {
	return rollout{began: map[*states.Node]time.Time{}, causes: map[*states.Node]report.Cause{}}
}

// begin comes before a state acts. A file state names all that it changes, so its time explains nothing.
func (r *rollout) begin(node *states.Node) {
	// Files are stamped from this clock, which lags the exact one.
	var now unix.Timespec
	if node.Chunk.Module != "file" && unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) == nil {
		r.began[node] = time.Unix(now.Unix())
	}
}

// changed comes after a state has changed the machine, and succeeded.
func (r *rollout) changed(node *states.Node, cause report.Cause) {
	if cause == report.Update || cause == report.Reaction && len(r.causes) > 0 {
		r.causes[node] = cause
		if from, timed := r.began[node]; timed {
			r.spans = append(r.spans, span{from, time.Now(), cause})
		}
	}
}

func (r *rollout) causeAt(moment time.Time) report.Cause {
	for _, span := range r.spans {
		if !moment.Before(span.from) && !moment.After(span.to) {
			return span.cause
		}
	}
	return ""
}

// aftermath is the cause of the part of the rollout that makes a state act, if one does.
func (s *Supervisor) aftermath(result *states.Result) report.Cause {
	if module := result.Chunk.Module; module == "cmd" || module == "module" {
		return s.turnedGuard(result.Node)
	}
	var cause report.Cause
	for path := range s.altered(result) {
		// A folder's time moves with its entries. An absent file has none, and stays drift.
		if info, _ := s.Machine.Lstat(path); !info.IsDir() {
			if cause = s.pass.rollout.causeAt(info.Changed); cause == "" {
				break
			}
		}
	}
	return cause
}

// turnedGuard explains a command, which compares nothing itself. creates names
// its paths; any other guard is taken to look at the command's requisites.
func (s *Supervisor) turnedGuard(node *states.Node) report.Cause {
	if created := node.Creates(); len(created) > 0 {
		for _, path := range created {
			if cause := s.causeOfPath(path); cause != "" && !s.exists(path) {
				return cause
			}
		}
		return ""
	}
	for _, edge := range node.Requisites {
		if cause := s.pass.rollout.causes[edge.Node]; cause != "" {
			return cause
		}
	}
	return ""
}
