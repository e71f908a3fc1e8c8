package render

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

// slsFile is one SLS file of a run.
type slsFile struct {
	name, env    string
	target       string   // the top file's expression that led here
	includedFrom []string // innermost first
	chain        []Place  // the includes that led here, innermost first
}

// declaration is an ID with its states.
type declaration struct {
	id     string
	file   *slsFile
	at     position
	states []*state
}

// state is one module under an ID. Its items are Salt's long form: the
// function as a string, and each argument as a dict of one key.
type state struct {
	owner  *declaration
	module string
	items  []value.Value
}

func (d *declaration) state(module string) *state {
	if d == nil {
		return nil
	}
	for _, s := range d.states {
		if s.module == module {
			return s
		}
	}
	return nil
}

func (d *declaration) add(module string, items []value.Value) *state {
	s := &state{owner: d, module: module, items: items}
	d.states = append(d.states, s)
	return s
}

func (d *declaration) fault(format string, args ...any) error {
	fault := d.at.fault(fmt.Sprintf(format, args...))
	fault.Chain = d.file.chain
	return fault
}

// argument splits an item into its name and its value, if it is an argument.
func argument(item value.Value) (name string, v value.Value, ok bool) {
	dict, ok := item.(*value.Dict)
	if !ok || dict.Len() == 0 {
		return "", nil, false
	}
	first := dict.Entries()[0]
	return value.String(first.Key), first.Value, true
}

func isFunction(item value.Value) bool {
	_, ok := item.(value.Str)
	return ok
}

func newArgument(name string, v value.Value) *value.Dict { return value.DictOf(value.Pair(name, v)) }

func (s *state) has(name string) bool {
	return slices.ContainsFunc(s.items, func(item value.Value) bool {
		given, _, ok := argument(item)
		return ok && given == name
	})
}

// requisite is the entry by which another state names this one.
func (s *state) requisite() *value.Dict { return newArgument(s.module, value.Str(s.owner.id)) }

// high is the declarations of a run: Salt's high data.
type high struct {
	declarations []*declaration
	byID         map[string]*declaration
	extensions   []*declaration
	excludes     []value.Value
	faults       []error
	log          *slog.Logger
	// incomplete means that a file is missing or broken, so an ID that cannot be found may be in it.
	incomplete bool

	// byArgument lists the states that have, or once had, an argument with a value. It is built on first use.
	byArgument map[argumentKey][]*state
	repeats    repeats
	spent      int
}

const (
	// maxValues bounds a compiled run, since `names`, `use` and `sls:` requisites multiply what the files hold.
	maxValues = 10_000_000
	// valuesPerLink is what a chunk or a requisite costs besides its arguments.
	valuesPerLink = 5
)

// spend counts values that a declaration adds to the run or makes it compare, and reports whether they fit.
func (h *high) spend(d *declaration, values int) bool {
	if h.spent <= maxValues && h.spent+values > maxValues {
		h.report(d.fault("with state '%s' the run has more than %d values in its arguments and requisites, which is the limit", d.id, maxValues))
	}
	h.spent = min(h.spent+values, maxValues+1)
	return h.spent <= maxValues
}

func (h *high) report(fault error) { h.faults = append(h.faults, fault) }

func (h *high) declare(d *declaration) {
	if first := h.byID[d.id]; first != nil {
		h.report(d.fault("conflicting ID '%s': it is in SLS '%s:%s' (%s) and in SLS '%s:%s', and an ID must be unique in a run",
			d.id, first.file.env, first.file.name, first.at.place(), d.file.env, d.file.name))
		return
	}
	h.byID[d.id] = d
	h.declarations = append(h.declarations, d)
}

// read turns the body of an ID into states. Those in long form come first, as in Salt.
func (h *high) read(d *declaration, body value.Value) {
	if short, ok := value.AsString(body); ok && strings.Contains(short, ".") {
		module, function := splitFunction(short)
		d.add(module, append(make([]value.Value, 0, 2), value.Str(function)))
		return
	}
	modules, ok := body.(*value.Dict)
	if !ok {
		h.report(d.fault("ID '%s' in SLS '%s' is not a dictionary; write module.function, with its arguments as a list below it", d.id, d.file.name))
		return
	}
	if !h.spend(d, modules.Len()*modules.Len()) {
		return
	}
	var long, dotted []*state
	for _, entry := range modules.Entries() {
		key := value.String(entry.Key)
		if strings.HasPrefix(key, "__") {
			continue
		}
		items, ok := h.readItems(d, key, entry.Value)
		if !ok {
			continue
		}
		switch module, function := splitFunction(key); {
		case module != key:
			dotted = append(dotted, &state{owner: d, module: module, items: append(items, value.Str(function))})
		case slices.ContainsFunc(dotted, func(s *state) bool { return s.module == module }):
			h.log.Warn("a second declaration of a module under one ID is ignored, as in Salt", "id", d.id, "module", module, "at", d.at.place())
		default:
			long = append(long, &state{owner: d, module: module, items: items})
		}
	}
	for _, s := range append(long, dotted...) {
		if d.state(s.module) != nil {
			h.report(d.fault("ID '%s' in SLS '%s' contains multiple state declarations of the same type (%s); give each its own ID", d.id, d.file.name, s.module))
			continue
		}
		d.states = append(d.states, s)
	}
}

func (h *high) readItems(d *declaration, key string, v value.Value) ([]value.Value, bool) {
	list, ok := v.(*value.List)
	switch {
	case value.IsNone(v):
		h.report(d.fault("ID '%s' in SLS '%s' has a trailing colon after %s; drop the colon, or list arguments below it", d.id, d.file.name, key))
	case !ok:
		h.report(d.fault("state '%s' in SLS '%s' is not formed as a list; start each argument of %s with '- '", d.id, d.file.name, key))
	default:
		// YAML aliases may share the list. The room is for the function and the order.
		return append(make([]value.Value, 0, len(list.Items)+2), list.Items...), true
	}
	return nil, false
}

func splitFunction(dotted string) (module, function string) {
	module, rest, _ := strings.Cut(dotted, ".")
	function, _, _ = strings.Cut(rest, ".")
	return module, function
}

// dict returns the declarations as state.show_sls prints them.
func (h *high) dict() *value.Dict {
	all := value.NewDict(len(h.declarations))
	for _, d := range h.declarations {
		body := d.dict()
		if from := d.file.includedFrom; len(from) > 0 {
			body.Set("__sls_included_from__", value.Strs(from))
		}
		all.Set(d.id, body)
	}
	if len(h.extensions) > 0 {
		extensions := value.NewList()
		for _, d := range h.extensions {
			extensions.Items = append(extensions.Items, newArgument(d.id, d.dict()))
		}
		all.Set("__extend__", extensions)
	}
	if h.excludes != nil {
		all.Set("__exclude__", value.NewList(h.excludes...))
	}
	return all
}

func (d *declaration) dict() *value.Dict {
	body := value.NewDict(len(d.states) + 2)
	for _, s := range d.states {
		body.Set(s.module, value.NewList(s.items...))
	}
	body.Set("__sls__", value.Str(d.file.name))
	body.Set("__env__", value.Str(d.file.env))
	return body
}
