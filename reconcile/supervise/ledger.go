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
		}
		s.ledger.States[key] = entry
		s.ledger.Changed()
	}
	declared := entry.Declaration
	declared.SLS, declared.Env, declared.File, declared.Line, declared.Target = chunk.SLS, chunk.Env, chunk.File, chunk.Line, chunk.Target
	update(s.ledger, &entry.Declaration, declared)
	if resources := s.ledger.Resources(node); !entry.Enforced && !slices.Equal(entry.Resources, resources) {
		entry.Resources = resources
		s.ledger.Changed()
	}
	return key, entry
}

// update sets a field of the ledger, which is written only if some field changed.
func update[T comparable](ledger *journal.Ledger, field *T, to T) {
	if *field != to {
		*field = to
		ledger.Changed()
	}
}

// enforce makes a state the owner of its resources, and an orphan of each that it has dropped.
func (s *Supervisor) enforce(entry *journal.Entry, node *states.Node) {
	update(s.ledger, &entry.Enforced, true)
	if resources := s.ledger.Resources(node); !slices.Equal(entry.Resources, resources) {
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
	_, began := s.pass.causes[result]
	converged := status == report.StateOK || status == report.StateChanged
	planned := !result.Skipped && !result.Guarded
	wanted := result.Fingerprint
	if wanted.Definition == entry.Converged.Definition {
		wanted.Content = cmp.Or(wanted.Content, entry.Converged.Content)
	}
	// A state that was right last time too has left its files as they are recorded.
	if began || converged && planned && (wanted != entry.Converged || entry.Outstanding != "") {
		s.signFiles(result.Node)
	}
	if !converged {
		return
	}
	update(s.ledger, &entry.Converged, wanted)
	update(s.ledger, &entry.Outstanding, "")
	if enforced && !result.Skipped && (planned || !entry.Enforced && len(entry.Resources) == 0) {
		s.enforce(entry, result.Node)
	}
}

func (s *Supervisor) signFiles(node *states.Node) {
	for path := range paths(node) {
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
	if !s.pass.preview && len(s.ledger.Orphans) > 0 {
		s.reviewOrphans()
	}
	if s.ledger.Dirty() {
		s.forgetFiles()
	}
}

// reviewOrphans drops the orphans that are managed again, or gone.
func (s *Supervisor) reviewOrphans() {
	before := len(s.ledger.Orphans)
	for _, node := range s.pass.graph.Nodes {
		for _, resource := range s.ledger.Resources(node) {
			delete(s.ledger.Orphans, resource)
		}
	}
	maps.DeleteFunc(s.ledger.Orphans, func(resource states.Resource, _ journal.Orphan) bool {
		return s.managed(resource) || resource.Kind == states.KindPath && !journal.IsAlias(resource.Name) && !s.exists(resource.Name)
	})
	if len(s.ledger.Orphans) < before {
		s.ledger.Changed()
	}
}

// managed reports whether a state of this run names a resource, or fills a folder above it.
func (s *Supervisor) managed(resource states.Resource) bool {
	if len(s.pass.managersOf(resource)) > 0 {
		return true
	}
	if resource.Kind != states.KindPath {
		return false
	}
	for folder := range ancestors(resource.Name) {
		for _, node := range s.pass.managersOf(pathResource(folder)) {
			if _, fills := node.State.(states.Producer); fills {
				return true
			}
		}
	}
	return false
}

func (s *Supervisor) exists(path string) bool {
	info, _ := s.Machine.Lstat(path)
	return info.Exists()
}

// forgetFiles drops the records of paths that are neither managed nor there any more.
func (s *Supervisor) forgetFiles() {
	named := make(map[states.Resource]bool, len(s.ledger.States))
	for _, entry := range s.ledger.States {
		for _, resource := range entry.Resources {
			named[resource] = true
		}
	}
	maps.DeleteFunc(s.ledger.Files, func(path string, _ journal.File) bool {
		return !named[pathResource(path)] && !s.exists(path)
	})
}
