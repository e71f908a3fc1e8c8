package render

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

// repeats says how many times Salt's lowstate lists a requisite. Salt handles
// each entry of an _in list again for every entry that follows it. The copies
// change no run and their number is quadratic, so only Chunk.Low spells them out.
type repeats map[value.Value]int

const maxRepeats = 100

func (r repeats) spell(requisites *value.List) *value.List {
	spelt := value.NewList()
	for _, item := range requisites.Items {
		for range max(r[item], 1) {
			spelt.Items = append(spelt.Items, item)
		}
	}
	return spelt
}

// linker turns the _in forms, use and prereq into extensions of the states that they affect.
type linker struct {
	*high
	pending []*declaration
	byName  map[string]*declaration
	bySLS   map[string][]*state
}

// link is one state that a requisite names.
type link struct {
	module, name string
	times        int
}

func (h *high) link() {
	l := linker{high: h, byName: map[string]*declaration{}}
	h.repeats = repeats{}
	skip := h.silenced()
	for _, d := range h.declarations {
		for _, s := range d.states {
			for _, item := range s.items {
				switch kind, targets, _ := argument(item); kind {
				case "require_in", "watch_in", "onchanges_in", "onfail_in", "prereq", "prereq_in":
					if !skip[d.file.name] {
						l.requisite(s, kind, targets)
					}
				case "use", "use_in":
					l.requisite(s, kind, targets)
				}
			}
		}
	}
	for _, extension := range l.pending {
		if target := h.findOne(extension, "attach a requisite to"); target != nil {
			h.merge(target, extension)
			h.warnLost(target, extension)
		}
	}
}

// warnLost tells of requisites that reach no state. When several modules use
// one name, Salt looks up only the first, and gives the rest to the same ID.
func (h *high) warnLost(target, extension *declaration) {
	for _, s := range extension.states {
		if !slices.ContainsFunc(target.state(s.module).items, isFunction) {
			h.log.Warn("a requisite is ignored, as in Salt; name its target by ID", "module", s.module, "name", extension.id, "at", extension.at.place())
		}
	}
}

func (l *linker) requisite(from *state, kind string, targets value.Value) {
	plain := strings.TrimSuffix(kind, "_in")
	switch targets := targets.(type) {
	case *value.Dict:
		for _, entry := range targets.Entries() {
			if to, ok := l.named(from, kind, value.String(entry.Key), entry.Value); ok {
				l.attach(from, to, plain, from.requisite())
			}
		}
	case *value.List:
		for _, to := range l.links(from, kind, targets.Items) {
			if l.spend(from.owner, 1) {
				l.apply(from, kind, to)
			}
		}
	}
}

func (l *linker) apply(from *state, kind string, to link) {
	switch kind {
	case "prereq":
		for _, s := range l.find(to.module, to.name) {
			l.attach(from, link{s.module, s.owner.id, to.times}, "prerequired", from.requisite())
		}
	case "use":
		for _, s := range l.find(to.module, to.name) {
			l.lend(s, from)
		}
	case "use_in":
		for _, s := range l.find(to.module, to.name) {
			l.lend(from, s)
		}
	case "prereq_in":
		l.attach(from, link{from.module, from.owner.id, to.times}, "prerequired", newArgument(to.module, value.Str(to.name)))
		fallthrough
	default:
		l.attach(from, to, strings.TrimSuffix(kind, "_in"), from.requisite())
	}
}

// links resolves a list of requisites. It leaves out a bare ID that names nothing, as Salt does.
func (l *linker) links(from *state, kind string, items []value.Value) []link {
	var links []link
	times := 0
	for _, item := range slices.Backward(items) {
		if !l.spend(from.owner, 1) {
			return nil
		}
		module, target, isPair := argument(item)
		if !isPair {
			s := l.bare(value.String(item))
			if s == nil {
				continue
			}
			module, target = s.module, value.Str(s.owner.id)
		}
		times++
		if module == "sls" {
			states := l.statesOf(value.String(target))
			l.spend(from.owner, len(states))
			for _, s := range slices.Backward(states) {
				links = append(links, link{s.module, s.owner.id, times})
			}
			times = 0
		} else if to, ok := l.named(from, kind, module, target); ok {
			to.times = times
			links = append(links, to)
		}
	}
	slices.Reverse(links)
	return links
}

func (l *linker) named(from *state, kind, module string, name value.Value) (link, bool) {
	if strings.Contains(module, ".") {
		if kind != "prereq" { // which verify has reported
			l.report(dottedRequisite(from.owner, kind, module))
		}
		return link{}, false
	}
	return link{module, value.String(name), 1}, true
}

// bare returns the state that a requisite without a module means: the first of that ID, or else of that name.
func (l *linker) bare(name string) *state {
	if d := l.byID[name]; d != nil && len(d.states) > 0 {
		return d.states[0]
	}
	for _, s := range l.withArgument(argumentKey{text: name}) {
		for _, item := range s.items {
			if key, v, _ := argument(item); key == "name" && value.String(v) == name {
				return s
			}
		}
	}
	return nil
}

func (l *linker) statesOf(sls string) []*state {
	if l.bySLS == nil {
		l.bySLS = map[string][]*state{}
		for _, d := range l.declarations {
			l.bySLS[d.file.name] = append(l.bySLS[d.file.name], d.states...)
		}
	}
	return l.bySLS[sls]
}

// extension returns the pending extension of a state, which errors blame on the first state to ask for it.
func (l *linker) extension(from *state, module, name string) *state {
	d := l.byName[name]
	if d == nil {
		d = &declaration{id: name, file: from.owner.file, at: from.owner.at}
		l.byName[name] = d
		l.pending = append(l.pending, d)
	}
	if s := d.state(module); s != nil {
		return s
	}
	return d.add(module, nil)
}

func (l *linker) attach(from *state, to link, kind string, requisite *value.Dict) {
	l.spend(from.owner, valuesPerLink)
	if to.times > 1 {
		l.repeats[requisite] = min(to.times, maxRepeats)
	}
	s := l.extension(from, to.module, to.name)
	for _, item := range s.items {
		name, held, _ := argument(item)
		if list, ok := held.(*value.List); ok && name == kind {
			list.Items = append(list.Items, requisite)
			return
		}
	}
	s.items = append(s.items, newArgument(kind, value.NewList(requisite)))
}

// lend gives borrower the arguments of model that it lacks, less the name and the plain requisites.
func (l *linker) lend(model, borrower *state) {
	if !l.spend(borrower.owner, len(model.items)*len(borrower.items)) {
		return
	}
	extension := l.extension(borrower, borrower.module, borrower.owner.id)
	for _, item := range model.items {
		name, v, ok := argument(item)
		switch name {
		case "name", "names", "require", "watch", "onchanges", "onfail", "onfail_stop", "prereq", "use",
			"require_in", "watch_in", "onchanges_in", "onfail_in", "prereq_in", "use_in":
			continue
		}
		if !ok || item.(*value.Dict).Len() > 1 || borrower.has(name) {
			continue
		}
		if list, ok := v.(*value.List); ok && isRequisite(name) {
			item = newArgument(name, value.NewList(slices.Clone(list.Items)...)) // a later extension may append to it
		}
		extension.items = append(extension.items, item)
	}
}
