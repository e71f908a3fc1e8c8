package supervise

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"

	"github.com/brine/brine/reconcile/journal"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// cause says why a state must act. It looks at the machine, so it comes before the state does.
func (s *Supervisor) cause(result *states.Result, entry *journal.Entry) report.Cause {
	earlier := s.earlierCause(result)
	drift := func() report.Cause {
		if entry.Outstanding == report.Drift {
			return report.Drift
		}
		return cmp.Or(s.aftermath(result), report.Drift)
	}
	switch {
	case result.Reaction:
		return report.Reaction
	case result.Motive == states.Always:
		return report.Always
	case earlier == "" && s.tampered(result):
		return drift()
	case !entry.Converged.Same(result.Fingerprint), result.Motive == states.Upstream:
		return report.Update
	case earlier != "":
		return earlier
	case entry.Outstanding != "":
		return entry.Outstanding
	}
	switch path, own := s.rewritesOwnWork(result); {
	case !own:
		return drift()
	case result.Node.Definition.Edits, s.pass.shared(path, result.Node):
		return report.Always // states that undo each other's work
	}
	return report.Update // it follows something on the machine, such as a local source
}

func (s *Supervisor) touch(result *states.Result, cause report.Cause) {
	for _, resource := range result.Node.Resources {
		s.pass.touched[resource] = cause
		if result.Node.Definition.Removes {
			s.pass.removed[resource] = cause
		}
	}
	for path := range s.altered(result) {
		s.pass.touched[pathResource(path)] = cause
	}
}

// earlierCause is that of a state which changed the same resource in this run, or removed a folder above it.
func (s *Supervisor) earlierCause(result *states.Result) report.Cause {
	for _, resource := range result.Node.Resources {
		if cause := s.pass.touched[resource]; cause != "" {
			return cause
		}
	}
	for path := range s.altered(result) {
		if cause := s.causeOfPath(path); cause != "" {
			return cause
		}
	}
	return ""
}

func (s *Supervisor) causeOfPath(path string) report.Cause {
	if cause := s.pass.touched[pathResource(path)]; cause != "" {
		return cause
	}
	for folder := range journal.Ancestors(path) {
		if cause := s.pass.removed[pathResource(folder)]; cause != "" {
			return cause
		}
	}
	return ""
}

// altered yields the paths that a result changes, each with its changes.
func (s *Supervisor) altered(result *states.Result) iter.Seq2[string, *value.Dict] {
	return func(yield func(string, *value.Dict) bool) {
		for path := range paths(result.Node) {
			// A diff for a symlink is of the file that it leads to.
			if info, _ := s.Machine.Lstat(path); info.IsLink() && result.Changes.Has("diff") {
				if target, err := s.Machine.Resolve(path); err == nil && !yield(target, result.Changes) {
					return
				}
			}
			if !yield(path, result.Changes) {
				return
			}
		}
		// A state that fills a folder lists its changes under each file's path.
		for key, changes := range result.Changes.All() {
			path := value.String(key)
			if changes, nested := changes.(*value.Dict); nested && filepath.IsAbs(path) && !yield(path, changes) {
				return
			}
		}
	}
}

// tampered reports whether a file differs from what brine left there, in a
// respect that the state is about to change.
func (s *Supervisor) tampered(result *states.Result) bool {
	if definition := result.Node.Definition; definition.Edits || definition.Removes {
		return false
	}
	for path, changes := range s.altered(result) {
		if s.differs(path, changes) {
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
func (s *Supervisor) rewritesOwnWork(result *states.Result) (path string, own bool) {
	for path, changes := range s.altered(result) {
		if file := s.ledger.File(path); changes.Has("diff") && file.Left.IsRegular() {
			return path, file.Untouched(journal.Sign(s.Machine.Reader, path))
		}
	}
	return "", false
}

// shared reports whether another state than node names a path.
func (p *pass) shared(path string, node *states.Node) bool {
	if p.managers == nil {
		p.managers = make(map[string][]*states.Node, len(p.graph.Nodes))
		for _, manager := range p.graph.Nodes {
			for managed := range paths(manager) {
				p.managers[managed] = append(p.managers[managed], manager)
			}
		}
	}
	return slices.ContainsFunc(p.managers[path], func(manager *states.Node) bool { return manager != node })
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

// allPaths is paths, and then the parts of the state's folder.
func allPaths(result *states.Result) iter.Seq[string] {
	return slices.Values(append(slices.Collect(paths(result.Node)), result.Parts...))
}
