package supervise

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/states"
)

// entry returns a state's entry in the ledger, with its place brought up to date.
func (s *Supervisor) entry(node *states.Node) (journal.Key, *journal.Entry) {
	chunk := node.Chunk
	key := journal.KeyOf(chunk)
	entry := s.ledger.States[key]
	if entry == nil {
		entry = &journal.Entry{
			Declaration: journal.Declaration{ID: s.redact(chunk.ID), Name: s.redact(chunk.Name), Function: chunk.FullFunction()},
			Removes:     node.Definition != nil && node.Definition.Removes,
			Edits:       node.Definition != nil && node.Definition.Edits,
		}
		s.ledger.States[key] = entry
		s.ledger.Changed()
	}
	declared := entry.Declaration
	declared.SLS, declared.Env, declared.File, declared.Line, declared.Target = chunk.SLS, chunk.Env, chunk.File, chunk.Line, chunk.Target
	update(s.ledger, &entry.Declaration, declared)
	return key, entry
}

// update sets a field of the ledger, which is written only if some field changed.
func update[T comparable](ledger *journal.Ledger, field *T, to T) {
	if *field != to {
		*field = to
		ledger.Changed()
	}
}

// enforce makes a state the owner of its resources.
func (s *Supervisor) enforce(entry *journal.Entry, result *states.Result) {
	s.noteResources(entry, result)
	update(s.ledger, &entry.Enforced, true)
}

// noteResources makes an orphan of each resource that an enforced state has dropped.
func (s *Supervisor) noteResources(entry *journal.Entry, result *states.Result) {
	if resources := s.ledger.Resources(result); !slices.Equal(entry.Resources, resources) {
		s.abandon(entry)
		entry.Resources = resources
	}
}

// abandon makes orphans of a state's resources. takeStock drops those that are still managed.
func (s *Supervisor) abandon(entry *journal.Entry) {
	s.ledger.Changed()
	if !entry.Enforced || entry.Removes {
		return
	}
	for _, resource := range entry.Resources {
		s.ledger.Orphans[resource] = journal.Orphan{Resource: resource, State: entry.Declaration, Since: time.Now().UTC()}
	}
}

// remember notes what a result shows about the machine.
func (s *Supervisor) remember(entry *journal.Entry, result *states.Result, status report.Status, enforced bool) {
	if !entry.Enforced {
		s.noteResources(entry, result)
	}
	if status != report.StateOK && status != report.StateChanged {
		return
	}
	_, began := s.pass.causes[result]
	planned := !result.Skipped && !result.Guarded
	wanted := result.Fingerprint
	if wanted.Definition == entry.Converged.Definition {
		wanted.Content = cmp.Or(wanted.Content, entry.Converged.Content)
	}
	// A state that was right last time too has left its files as they are recorded.
	if began || planned && (wanted != entry.Converged || entry.Outstanding != "") {
		s.signFiles(result)
	}
	update(s.ledger, &entry.Converged, wanted)
	update(s.ledger, &entry.Outstanding, "")
	if enforced && planned {
		s.enforce(entry, result)
	}
}

func (s *Supervisor) signFiles(result *states.Result) {
	for path := range allPaths(result) {
		file := s.ledger.File(path)
		if now := journal.Sign(s.Machine.Reader, path); now != file.Left {
			file.Left = now
			s.ledger.NoteFile(path, file)
		}
	}
}

// takeStock forgets the states that are gone, and keeps what they left behind as orphans.
// An audit may be of a commit that never takes force, so it makes no orphan.
func (s *Supervisor) takeStock() {
	live := make(map[journal.Key]bool, len(s.pass.graph.Nodes))
	for _, node := range s.pass.graph.Nodes {
		live[journal.KeyOf(node.Chunk)] = true
	}
	for key, entry := range s.ledger.States {
		if !live[key] && (!s.pass.preview || !entry.Enforced) {
			s.abandon(entry)
			delete(s.ledger.States, key)
		}
	}
	if !s.ledger.Dirty() && len(s.ledger.Orphans) == 0 {
		return
	}
	named := s.ledger.Named()
	if !s.pass.preview {
		s.reviewOrphans(named)
	}
	if s.ledger.Dirty() {
		maps.DeleteFunc(s.ledger.Files, func(path string, _ journal.File) bool { return !named[pathResource(path)] && !s.exists(path) })
	}
}

// reviewOrphans drops the orphans that are managed again, or gone.
func (s *Supervisor) reviewOrphans(named map[states.Resource]bool) {
	before := len(s.ledger.Orphans)
	maps.DeleteFunc(s.ledger.Orphans, func(resource states.Resource, _ journal.Orphan) bool {
		return named[resource] || resource.Kind == states.KindPath && !journal.IsAlias(resource.Name) && !s.exists(resource.Name)
	})
	if len(s.ledger.Orphans) < before {
		s.ledger.Changed()
	}
}

func (s *Supervisor) exists(path string) bool {
	info, _ := s.Machine.Lstat(path)
	return info.Exists()
}
