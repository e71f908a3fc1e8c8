package supervise

import (
	"iter"
	"path/filepath"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// cause says why a state must act. It looks at the machine, so it comes before the state does.
func (s *Supervisor) cause(result *states.Result, entry *journal.Entry) report.Cause {
	earlier := s.earlierCause(result.Node)
	switch {
	case result.Reaction:
		return report.Reaction
	case result.Motive == states.Always:
		return report.Always
	case earlier == "" && s.tampered(result):
		return report.Drift
	case !entry.Converged.Same(result.Fingerprint), result.Motive == states.Upstream:
		return report.Update
	case earlier != "":
		return earlier
	case entry.Outstanding != "":
		return entry.Outstanding
	case !s.rewritesOwnWork(result):
		return report.Drift
	case s.pass.shares(result.Node):
		return report.Always // states that undo each other's work
	}
	return report.Update // it follows something on the machine, such as a local source
}

func (s *Supervisor) touch(node *states.Node, cause report.Cause) {
	for _, resource := range node.Resources {
		s.pass.touched[resource] = cause
		if node.Definition.Removes {
			s.pass.removed[resource] = cause
		}
	}
}

// earlierCause is that of a state which changed the same resource in this run, or removed a folder above it.
func (s *Supervisor) earlierCause(node *states.Node) report.Cause {
	for _, resource := range node.Resources {
		if cause := s.pass.touched[resource]; cause != "" {
			return cause
		}
	}
	for path := range paths(node) {
		for folder := range ancestors(path) {
			if cause := s.pass.removed[pathResource(folder)]; cause != "" {
				return cause
			}
		}
	}
	return ""
}

// tampered reports whether a file differs from what brine left there, in a
// respect that the state is about to change.
func (s *Supervisor) tampered(result *states.Result) bool {
	definition := result.Node.Definition
	if definition.Edits || definition.Removes {
		return false
	}
	for path := range paths(result.Node) {
		if s.differs(path, result.Changes) {
			return true
		}
	}
	// A state that fills a folder lists its changes under each file's path.
	for path, changes := range result.Changes.All() {
		if changes, nested := changes.(*value.Dict); nested && s.differs(value.String(path), changes) {
			return true
		}
	}
	return false
}

func (s *Supervisor) differs(path string, changes *value.Dict) bool {
	left := s.ledger.File(path).Left
	if !left.Exists() {
		return false
	}
	now := journal.Sign(s.Machine.Reader, path)
	return now.Content != left.Content && (changes.Has("diff") || !now.IsRegular() || !left.IsRegular()) ||
		now.Mode != left.Mode && changes.Has("mode") ||
		now.UID != left.UID && changes.Has("user") ||
		now.GID != left.GID && changes.Has("group")
}

// rewritesOwnWork reports whether the state changes a file that is just as brine wrote it.
func (s *Supervisor) rewritesOwnWork(result *states.Result) bool {
	for path := range paths(result.Node) {
		if file := s.ledger.File(path); result.Changes.Has("diff") && file.Left.IsRegular() {
			return file.Untouched(journal.Sign(s.Machine.Reader, path))
		}
	}
	return false
}

// shares reports whether other content than the state's own may be in its files.
func (p *pass) shares(node *states.Node) bool {
	for _, resource := range node.Resources {
		if len(p.managersOf(resource)) > 1 {
			return true
		}
	}
	return node.Definition.Edits
}

func (p *pass) managersOf(resource states.Resource) []*states.Node {
	if p.managers == nil {
		p.managers = make(map[states.Resource][]*states.Node, len(p.graph.Nodes))
		for _, node := range p.graph.Nodes {
			for _, managed := range node.Resources {
				p.managers[managed] = append(p.managers[managed], node)
			}
		}
	}
	return p.managers[resource]
}

func pathResource(path string) states.Resource {
	return states.Resource{Kind: states.KindPath, Name: path}
}

// paths yields the paths that a state manages.
func paths(node *states.Node) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, resource := range node.Resources {
			if resource.Kind == states.KindPath && !yield(resource.Name) {
				return
			}
		}
	}
}

// ancestors yields the folders above path, nearest first.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for parent := filepath.Dir(path); parent != path && yield(parent); {
			path, parent = parent, filepath.Dir(parent)
		}
	}
}
