package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
)

// topEntry is a target of a top file, with what it assigns.
type topEntry struct {
	at            position
	expr, matcher string
	items         []topItem
	order         int
	ignoreMissing bool
}

// topItem is an SLS name. Env is empty unless it is written as {env: name}.
type topItem struct{ env, name string }

// topSection is an environment's targets.
type topSection struct {
	env     string
	at      position
	entries []*topEntry
	index   map[string]int
}

// put adds an entry, or joins it to the one with the same target.
func (s *topSection) put(entry *topEntry, join func(old, next *topEntry) *topEntry) {
	if i, ok := s.index[entry.expr]; ok {
		s.entries[i] = join(s.entries[i], entry)
		return
	}
	s.index[entry.expr] = len(s.entries)
	s.entries = append(s.entries, entry)
}

func replaceEntry(_, next *topEntry) *topEntry { return next }

// topFile is the sections of one top file, or of several that were merged.
type topFile []*topSection

func (t topFile) section(env string) *topSection {
	for _, s := range t {
		if s.env == env {
			return s
		}
	}
	return nil
}

func (t topFile) with(section *topSection, join func(old, next *topEntry) *topEntry) topFile {
	into := t.section(section.env)
	if into == nil {
		into = &topSection{env: section.env, at: section.at, index: make(map[string]int, len(section.entries))}
		t = append(t, into)
	}
	for _, entry := range section.entries {
		into.put(entry, join)
	}
	return t
}

// topReader reads the top files of states or of pillar.
type topReader struct {
	r      *Renderer
	faults []error
	// unrendered means that a fault left a top file without its targets.
	unrendered bool
}

// read returns an environment's top file followed by those that it includes, or nothing if it has none.
func (t *topReader) read(ctx context.Context, env string) []topFile {
	in, err := t.r.templateRoots(env)
	var source *Source
	if err == nil {
		source, err = in.find(strings.TrimPrefix(t.r.topName(), "salt://"))
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			t.faults = append(t.faults, err)
		}
		return nil
	}
	first, includes := t.parse(ctx, source)
	files, done := []topFile{first}, map[string]bool{}
	for _, want := range includes {
		names, err := in.expand(want.pattern)
		t.report(want.at, err)
		for _, name := range names {
			if done[name] {
				continue
			}
			done[name] = true
			switch included, err := in.findSLS(name); {
			case err == nil:
				file, _ := t.parse(ctx, included) // Salt follows only the first file's includes
				files = append(files, file)
			case !errors.Is(err, fs.ErrNotExist): // and skips those that are missing
				t.report(want.at, err)
			}
		}
	}
	return files
}

func (t *topReader) report(at position, err error) {
	if err != nil {
		t.faults = append(t.faults, at.wrap(err))
	}
}

func (t *topReader) parse(ctx context.Context, source *Source) (file topFile, includes []request) {
	doc, sections, err := t.r.mapping(ctx, Template{Source: source, Env: source.Env})
	if err != nil {
		t.faults, t.unrendered = append(t.faults, err), true
		return nil, nil
	}
	for i, entry := range sections.Entries() {
		env, at := value.String(entry.Key), doc.position(sections, i)
		targets, isDict := entry.Value.(*value.Dict)
		switch names, isList := value.AsItems(entry.Value); {
		case env == "include" && isList:
			for _, name := range names {
				includes = append(includes, request{pattern: value.String(name), at: at})
			}
		case isDict && env != "":
			file = append(file, &topSection{env: env, at: at, entries: t.entries(doc, targets)})
		default:
			t.unrendered = true
			t.report(at, fmt.Errorf("the section '%s' of the top file has no targets; it must be a dictionary such as '*': [common]", env))
		}
	}
	return file, includes
}

func (t *topReader) entries(doc *document, targets *value.Dict) []*topEntry {
	entries := make([]*topEntry, 0, targets.Len())
	for i, target := range targets.Entries() {
		entry := &topEntry{at: doc.position(targets, i), expr: value.String(target.Key)}
		items, ok := value.AsItems(target.Value)
		if !ok {
			t.report(entry.at, fmt.Errorf("the target '%s' in the top file needs a list of SLS names", entry.expr))
			continue
		}
		for _, item := range items {
			t.item(entry, item)
		}
		entries = append(entries, entry)
	}
	return entries
}

func (t *topReader) item(entry *topEntry, item value.Value) {
	settings, isDict := item.(*value.Dict)
	if name, isText := item.(value.Str); strings.HasPrefix(string(name), "match:") {
		// Read as an SLS name, it would leave a target that silently selects no node.
		t.report(entry.at, fmt.Errorf("%+q under the target '%s' needs a plain space after its colon", name, entry.expr))
	} else if isText && name != "" {
		entry.items = append(entry.items, topItem{name: string(name)})
	} else if !isDict && !value.IsNone(item) {
		t.report(entry.at, fmt.Errorf("%s under the target '%s' is not an SLS name; quote it if it is meant as one", value.Repr(item), entry.expr))
	}
	for key, v := range settings.All() {
		switch name, _ := value.AsString(v); {
		case key == value.Str("match"):
			entry.matcher = value.String(v)
		case key == value.Str("order"):
			entry.order, _ = strconv.Atoi(value.String(v)) // Salt counts anything else as 0
		case key == value.Str("ignore_missing"):
			entry.ignoreMissing = v.Truth()
		case name == "":
			t.report(entry.at, fmt.Errorf("'%s' under the target '%s' has a colon, but no SLS name after it", value.String(key), entry.expr))
		default:
			entry.items = append(entry.items, topItem{env: value.String(key), name: name})
		}
	}
}

// mergeEntries joins what two top files assign to one target.
func mergeEntries(old, next *topEntry) *topEntry {
	merged := *next
	if merged.matcher == "" {
		merged.matcher = old.matcher
	}
	merged.items = slices.Clone(old.items)
	for _, item := range next.items {
		if !slices.Contains(old.items, item) {
			merged.items = append(merged.items, item)
		}
	}
	return &merged
}
