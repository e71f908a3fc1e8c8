// Package supervise follows the engine through a run. It gives each change its
// cause, keeps track of owed reactions, copies content that is about to be
// lost, and notices orphans.
package supervise

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// Run describes the run to supervise.
type Run struct {
	Folder journal.Folder
	Number int
	Log    *slog.Logger
	// Secrets are kept out of results and records. It may be nil.
	Secrets *mask.Set
	// Progress hears of each state that ends or starts a change. It may be nil.
	Progress func(done, total int, id string)
}

// Supervisor is a states.Supervisor, and the Observer of its own Machine.
type Supervisor struct {
	Machine *host.Writer

	run    Run
	keeper *journal.Keeper

	// mu is needed since a parallel state can write while another one finishes.
	mu     sync.Mutex
	ledger *journal.Ledger
	debts  *debts
	pass   pass
	// uncopied counts the files that were lost with no copy.
	uncopied int
}

// pass is one trip of the engine through a graph. A rollback makes a second.
type pass struct {
	graph   *states.Graph
	commit  string
	preview bool
	// acting is the state whose plan is being carried out.
	acting *states.Node
	// taken holds those of its paths at which something was before it began.
	taken map[string]bool
	// causes holds the cause of each result whose plan began, worked out before it did.
	causes map[*states.Result]report.Cause
	// touched holds the cause of the latest change to each resource, and removed those of removals.
	touched, removed map[states.Resource]report.Cause
	ended            map[*states.Node]report.Status
	rollout          rollout
	// managers is built when it is first needed.
	managers map[string][]*states.Node
	Results
}

// Results is what a pass came to.
type Results struct {
	Counts map[report.Status]int
	// States leaves out those that were already right.
	States []report.State
	Failed map[journal.Key]bool
	// Unreached counts the states that a signal or failhard kept from running.
	Unreached int
}

// Open reads the node's records, and clears up after a run that died. The
// caller holds the run lock, and must call Close.
func Open(run Run) (*Supervisor, error) {
	ledger, err := run.Folder.Ledger()
	if errors.Is(err, journal.ErrDamaged) {
		run.Log.Warn("the ledger is damaged and starts afresh: this run's changes all count as updates")
		ledger, err = run.Folder.EmptyLedger(), nil
	}
	if err != nil {
		return nil, err
	}
	ledger.Mask(run.Secrets)
	s := &Supervisor{run: run, ledger: ledger, keeper: run.Folder.Keeper(run.Number, run.Secrets)}
	s.Machine = host.New(s)
	s.Machine.CacheIn(run.Folder.HostCache())
	if s.debts, err = openDebts(run.Folder, s.Machine.Reader, run.Secrets); err != nil {
		return nil, err
	}
	if err := ledger.Sweep(host.New(nil)); err != nil {
		run.Log.Warn("cannot remove a temporary file of an earlier run", "error", err)
	}
	return s, nil
}

// Close makes the run's changes durable, and then the records of them.
func (s *Supervisor) Close() error {
	if s.uncopied > maxUncopiedLogged {
		s.run.Log.Warn("no copy is kept of further files", "count", s.uncopied-maxUncopiedLogged)
	}
	return errors.Join(s.Machine.Close(), s.keeper.Close(), s.ledger.Save(), s.debts.close())
}

// Failing lists the states that failed the last time that they ran for real.
func (s *Supervisor) Failing() []journal.Key {
	var keys []journal.Key
	for key, entry := range s.ledger.States {
		if entry.Failing {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Orphans counts the resources that the repository has left behind.
func (s *Supervisor) Orphans() int { return len(s.ledger.Orphans) }

// Begin comes before the engine runs a graph, which is that of commit.
func (s *Supervisor) Begin(graph *states.Graph, commit string, preview bool) {
	s.pass = pass{
		graph: graph, commit: commit, preview: preview,
		causes:  map[*states.Result]report.Cause{},
		touched: map[states.Resource]report.Cause{}, removed: map[states.Resource]report.Cause{},
		ended:   make(map[*states.Node]report.Status, len(graph.Nodes)),
		rollout: newRollout(),
		Results: Results{Counts: map[report.Status]int{}, Failed: map[journal.Key]bool{}},
	}
	s.debts.begin(graph, preview)
}

// End comes after it.
func (s *Supervisor) End() Results {
	results := s.pass.Results
	// A state that was not reached may have taken over what looks abandoned.
	if results.Unreached = len(s.pass.graph.Nodes) - len(s.pass.ended); results.Unreached > 0 {
		results.Counts[report.StateSkipped] += results.Unreached
	} else {
		s.takeStock()
	}
	s.pass = pass{}
	return results
}

// Owed implements states.Supervisor.
func (s *Supervisor) Owed(node *states.Node) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.debts.owed(node, s.pass.ended)
}

// Changing implements states.Supervisor. It records all that a later run needs, should this one die.
func (s *Supervisor) Changing(result *states.Result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress(result)
	if err := s.debts.changing(result); err != nil {
		return err
	}
	node := result.Node
	key, entry := s.entry(node)
	if _, retried := s.pass.causes[result]; !retried || result.Reaction {
		s.pass.causes[result] = s.cause(result, entry)
	}
	s.pass.rollout.begin(node)
	s.pass.acting, s.pass.taken = node, map[string]bool{}
	for path := range allPaths(result) {
		s.pass.taken[path] = s.exists(path)
	}
	if result.Listener {
		return nil
	}
	s.enforce(entry, result)
	// What always acts has no cause to carry over, and must not dirty the ledger on every run.
	if cause := s.pass.causes[result]; cause != report.Always {
		entry.Outstanding = cause
		s.ledger.NoteState(key)
	}
	return nil
}

// Finished implements states.Supervisor.
func (s *Supervisor) Finished(result *states.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status(result)
	var cause report.Cause
	var owed bool
	if result.Node != nil {
		owed = result.Triggered && s.debts.owed(result.Node, s.pass.ended)
		cause = s.account(result, status)
	}
	s.pass.Counts[status]++
	if status != report.StateOK {
		s.pass.States = append(s.pass.States, s.describe(result, status, cause, owed))
	}
	s.progress(result)
}

func (s *Supervisor) progress(result *states.Result) {
	if s.run.Progress != nil {
		s.run.Progress(len(s.pass.ended), len(s.pass.graph.Nodes), s.redact(result.Chunk.ID))
	}
}

func (s *Supervisor) status(result *states.Result) report.Status {
	failedRequisite := func(edge states.Edge) bool { return failed(s.pass.ended[edge.Node]) }
	switch {
	case result.Status == states.Pending, result.Status == states.Failed && result.Held:
		return report.StatePending
	case result.Status == states.Failed && result.Skipped && slices.ContainsFunc(result.Node.Requisites, failedRequisite):
		return report.StateSkipped
	case result.Status == states.Failed:
		return report.StateFailed
	case result.Changed() && (s.pass.preview || result.Held):
		return report.StatePending
	case result.Changed():
		return report.StateChanged
	}
	return report.StateOK
}

func failed(status report.Status) bool {
	return status == report.StateFailed || status == report.StateSkipped
}

// account enters a result in the records, and returns the cause of its change, if it has one.
func (s *Supervisor) account(result *states.Result, status report.Status) report.Cause {
	node := result.Node
	key, entry := s.entry(node)
	cause, began := s.pass.causes[result]
	if !began && (result.Acted || result.Changed()) {
		cause = s.cause(result, entry)
	}
	if status == report.StateOK {
		cause = ""
	}
	if cause != "" {
		s.touch(result, cause)
	}
	if status == report.StateChanged {
		s.pass.rollout.changed(node, cause)
	}
	// A change that comes with every run is in every run's history.
	if status == report.StateChanged && (cause != report.Always || entry.LastChange == nil || entry.LastChange.Cause != cause) {
		entry.LastChange = &journal.Change{Time: time.Now().UTC(), Run: s.run.Number, Commit: s.pass.commit, Cause: cause}
		s.ledger.Changed()
	}
	enforced := !s.pass.preview && !result.Held
	if enforced {
		s.debts.finished(result, status, s.pass.ended)
		// A listener's failure counts as its state's, whose own result came earlier.
		update(s.ledger, &entry.Failing, failed(status) || result.Listener && entry.Failing)
	}
	if status == report.StateFailed {
		s.pass.Failed[key] = true
	}
	if !result.Listener {
		s.pass.ended[node] = status
		s.remember(entry, result, status, enforced)
	}
	if s.pass.acting == node {
		s.pass.acting = nil
	}
	return cause
}

func (s *Supervisor) describe(result *states.Result, status report.Status, cause report.Cause, owed bool) report.State {
	result = result.Masked(s.run.Secrets)
	chunk := result.Chunk
	return report.State{
		ID: validText(chunk.ID), Name: validText(chunk.Name), Function: chunk.FullFunction(),
		SLS: chunk.SLS, File: chunk.File, Line: chunk.Line,
		Status: status, Cause: cause, Paused: result.Held, Owed: owed && cause != "",
		Comment: validText(result.Comment), Changes: validText(states.Describe(result.Changes)), Private: result.Private,
	}
}

// redact makes a name fit to show and keep.
func (s *Supervisor) redact(name string) string { return validText(s.run.Secrets.Text(name)) }

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
