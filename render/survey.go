package render

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Survey records what Renderers read, for lint. Any number may share one, so
// that it describes a whole fleet. The zero value is ready.
type Survey struct {
	mutex   sync.Mutex
	files   map[string]bool
	targets map[targetKey]*Assignment
}

type targetKey struct {
	Place
	env, target string
}

// Assignment is a target of a top file.
type Assignment struct {
	Place
	Pillar          bool
	Env             string
	Target, Matcher string
	SLS             []string
	// Matched means that it selected some node.
	Matched bool
	// Unread means that its section is not for the environment of any node that read the file.
	Unread bool
	// Doubts say why it may not select what its author meant.
	Doubts []string
}

// Assignments returns the targets of the top files that were read, by file and line.
func (s *Survey) Assignments() []Assignment {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all := make([]Assignment, 0, len(s.targets))
	for _, assignment := range s.targets {
		all = append(all, *assignment)
	}
	slices.SortFunc(all, func(a, b Assignment) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Env, b.Env), strings.Compare(a.Target, b.Target))
	})
	return all
}

// Files returns the sorted paths of the files that were rendered or imported.
func (s *Survey) Files() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(maps.Keys(s.files))
}

func (s *Survey) use(source *Source) {
	if s == nil || source.root == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.files == nil {
		s.files = map[string]bool{}
	}
	s.files[source.Path] = true
}

func (s *Survey) target(env string, entry *topEntry, pillar, matched bool, doubts []string) {
	s.record(env, entry, pillar, func(a *Assignment) {
		a.Matched, a.Unread, a.Doubts = a.Matched || matched, false, doubts
	})
}

func (s *Survey) unread(section *topSection, pillar bool) {
	for _, entry := range section.entries {
		s.record(section.env, entry, pillar, func(*Assignment) {})
	}
}

func (s *Survey) record(env string, entry *topEntry, pillar bool, update func(*Assignment)) {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := targetKey{entry.at.place(), env, entry.expr}
	if s.targets[key] == nil {
		first := &Assignment{Place: key.Place, Pillar: pillar, Env: env, Target: entry.expr, Matcher: entry.matcher, Unread: true}
		for _, item := range entry.items {
			first.SLS = append(first.SLS, item.name)
		}
		if s.targets == nil {
			s.targets = map[targetKey]*Assignment{}
		}
		s.targets[key] = first
	}
	update(s.targets[key])
}

// PillarFiles returns the paths of an environment's pillar SLS files, as Survey.Files spells them.
func (t *Tree) PillarFiles(env string) ([]string, error) {
	found, err := t.environment(cmp.Or(env, t.pinned, BaseEnv))
	if err != nil {
		return nil, err
	}
	names, err := found.pillar.slsNames()
	var paths []string
	for _, name := range names {
		if source, err := found.pillar.findSLS(name); err == nil {
			paths = append(paths, source.Path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return paths, err
}
