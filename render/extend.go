package render

import (
	"slices"

	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

// isRequisite reports whether an argument is one that extend appends to, where it replaces any other.
func isRequisite(name string) bool {
	switch name {
	case "require", "require_any", "watch", "watch_any", "onchanges", "onchanges_any",
		"onfail", "onfail_any", "onfail_all", "onfail_stop", "prereq", "prerequired", "listen":
		return true
	}
	return false
}

// silenced returns the files that are excluded by their exact name. Their extend blocks and _in forms do nothing.
func (h *high) silenced() map[string]bool {
	excluded, _ := h.exclusions()
	names := make(map[string]bool, len(excluded))
	for _, name := range excluded {
		names[name] = true
	}
	return names
}

func (h *high) extend() {
	skip := h.silenced()
	for _, extension := range h.extensions {
		if len(extension.states) == 0 {
			continue
		}
		target := h.byID[extension.id]
		if target == nil {
			target = h.findOne(extension, "extend")
		}
		if target != nil && !skip[extension.file.name] {
			h.merge(target, extension)
		}
	}
}

// findOne returns the declaration that an extension means, or reports that there is not just one.
func (h *high) findOne(extension *declaration, verb string) *declaration {
	module := extension.states[0].module
	found := h.find(module, extension.id)
	switch {
	case len(found) == 1:
		return found[0].owner
	case len(found) > 1:
		h.report(extension.fault("cannot %s '%s: %s' in SLS '%s:%s': it could mean '%s' or '%s'; use an ID",
			verb, module, extension.id, extension.file.env, extension.file.name, found[0].owner.id, found[1].owner.id))
	case !h.incomplete:
		h.report(extension.fault("cannot %s '%s: %s' in SLS '%s:%s': no state of this run has that ID or name; check the spelling, or include its SLS",
			verb, module, extension.id, extension.file.env, extension.file.name))
	}
	return nil
}

// find returns a module's state with the ID name. Failing that, it returns a
// state for each argument with that value: Salt looks at all, not only at `name`.
func (h *high) find(module, name string) []*state {
	if s := h.byID[name].state(module); s != nil {
		return []*state{s}
	}
	var found []*state
	for _, s := range h.withArgument(argumentKey{module, name}) {
		for _, item := range s.items {
			if text, ok := scalarArgument(item); ok && text == name {
				found = append(found, s)
			}
		}
	}
	return found
}

func scalarArgument(item value.Value) (string, bool) {
	switch _, v, _ := argument(item); v.(type) {
	case value.Str, value.Int:
		return value.String(v), item.(*value.Dict).Len() == 1
	}
	return "", false
}

// argumentKey is a module and the value of one of its arguments. With no module, it is the value of `name`.
type argumentKey struct{ module, text string }

func (h *high) withArgument(key argumentKey) []*state {
	if h.byArgument == nil {
		h.byArgument = make(map[argumentKey][]*state, len(h.declarations))
		for _, d := range h.declarations {
			for _, s := range d.states {
				h.index(s, s.items...)
			}
		}
	}
	states := h.byArgument[key]
	seen := make(map[*state]bool, len(states))
	return slices.DeleteFunc(slices.Clone(states), func(s *state) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}

func (h *high) index(s *state, items ...value.Value) {
	for _, item := range items {
		text, ok := scalarArgument(item)
		if !ok || h.byArgument == nil {
			continue
		}
		key := argumentKey{s.module, text}
		h.byArgument[key] = append(h.byArgument[key], s)
		if name, _, _ := argument(item); name == "name" {
			key.module = ""
			h.byArgument[key] = append(h.byArgument[key], s)
		}
	}
}

func (h *high) merge(target, extension *declaration) {
	for _, from := range extension.states {
		into := target.state(from.module)
		if into == nil {
			h.index(target.add(from.module, from.items), from.items...)
			continue
		}
		for _, item := range from.items {
			if !h.spend(extension, len(into.items)) {
				return
			}
			if !h.override(into, item, extension) {
				into.items = append(into.items, item)
			}
			h.index(into, item)
		}
	}
}

// override puts item in the place of its like, and reports whether there was one.
func (h *high) override(s *state, item value.Value, from *declaration) (found bool) {
	name, given, isArgument := argument(item)
	for i, old := range s.items {
		oldName, held, wasArgument := argument(old)
		same := isArgument && wasArgument && (name == oldName || name == "name" && oldName == "names")
		switch {
		case same && isRequisite(name):
			list, isList := held.(*value.List)
			more, isListToo := given.(*value.List)
			if !isList || !isListToo {
				h.report(from.fault("the '%s' argument of state '%s' needs to be formed as a list", name, s.owner.id))
				return true
			}
			list.Items = append(list.Items, more.Items...)
		case same || isFunction(item) && isFunction(old):
			s.items[i] = item
		default:
			continue
		}
		found = true
	}
	return found
}

// exclusions returns the patterns of SLS names, and the IDs, that the run leaves out.
func (h *high) exclusions() (files, ids []string) {
	for _, item := range h.excludes {
		switch kind, name, isPair := argument(item); {
		case !isPair:
			files = append(files, value.String(item))
		case kind == "sls":
			files = append(files, value.String(name))
		case kind == "id":
			ids = append(ids, value.String(name))
		}
	}
	return files, ids
}

func (h *high) exclude() {
	patterns, ids := h.exclusions()
	if len(patterns)+len(ids) == 0 {
		return
	}
	for _, id := range ids {
		delete(h.byID, id)
	}
	excluded := map[*slsFile]bool{}
	h.declarations = slices.DeleteFunc(h.declarations, func(d *declaration) bool {
		if _, decided := excluded[d.file]; !decided {
			excluded[d.file] = slices.ContainsFunc(patterns, func(pattern string) bool { return regex.Glob(pattern, d.file.name) })
		}
		return excluded[d.file] || h.byID[d.id] == nil
	})
}
