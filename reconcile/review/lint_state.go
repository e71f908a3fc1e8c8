package review

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/catalog"
)

// lintDeclaration checks a state's function, arguments and requisites.
func (h *highstate) lintDeclaration(node *states.Node) []Finding {
	c, at := node.Chunk, placeOf(node.Chunk)
	found := h.lostRequisites(node)
	if err := h.renderer.CheckStateModule(c.Module, c.Env); err != nil {
		return append(found, fault(at, "%s", err).at(c.Module).certainly())
	}
	if node.Definition == nil {
		return append(found, fault(at, "%s", lacksState(c.Module, c.FullFunction())).at(c.FullFunction()).certainly())
	}
	found = append(found, h.lintArguments(node)...)
	for _, function := range calledBy(node) {
		if !h.renderer.HasFunction(function) {
			found = append(found, fault(at, "%s", lacksFunction(function)).at(function).certainly())
		}
	}
	if (c.FullFunction() == "cmd.run" || c.FullFunction() == "cmd.script") && !conditional(node) && !value.Truthy(c.Args.Get("stateful")) {
		found = append(found, warning(at, "%s has no guard, so it runs on every cycle; add unless, onlyif, creates or onchanges", c.FullFunction()))
	}
	return found
}

func lacksState(module, function string) string {
	var known []string
	hasModule := false
	for _, definition := range catalog.Registry().States {
		known = append(known, definition.Name)
		hasModule = hasModule || strings.HasPrefix(definition.Name, module+".")
	}
	if !hasModule {
		if _, slip := args.Closest(function, known, 1); !slip { // two edits would turn gem into npm
			return "brine has no state module '" + module + "', so " + function + " cannot run"
		}
	}
	return "brine has no state '" + function + "'" + suggest(function, known)
}

// lintArguments finds those that fail the state, and those that do nothing.
func (h *highstate) lintArguments(node *states.Node) []Finding {
	var found []Finding
	c, at := node.Chunk, placeOf(node.Chunk)
	for _, name := range node.Definition.Unsupported {
		if value.Truthy(c.Args.Get(name)) {
			found = append(found, fault(at, "brine does not support the argument '%s' of %s", name, c.FullFunction()).at(name+":").certainly())
		}
	}
	for _, name := range node.Unknown {
		if node.Definition.Strict || !node.TemplateReads(h.renderer, name) {
			found = append(found, unknownArgument(node, name))
		}
	}
	refused := slices.ContainsFunc(found, func(f Finding) bool { return f.Severity == Fault })
	if node.Fault != nil && !refused && !holdsPlaceholder(c.Args) {
		found = append(found, fault(at, "%s: %s", c.FullFunction(), node.Fault))
	}
	return found
}

// unknownArgument is a fault if it fails the state or is a slip of the pen. Otherwise it only does nothing.
func unknownArgument(node *states.Node, name string) Finding {
	known := slices.Concat(states.GlobalArguments, strings.Fields("require require_in watch watch_in onchanges onchanges_in onfail listen listen_in prereq"))
	for _, param := range args.Describe(node.Definition.New()) {
		known = append(append(known, param.Name), param.Aliases...)
	}
	f := fault(placeOf(node.Chunk), "%s has no argument '%s'", node.Definition.Name, name).at(name + ":").certainly()
	hint := suggest(name, known)
	if f.Message += hint; hint == "" && !node.Definition.Strict {
		f.Severity, f.Message = Warning, f.Message+", so it is ignored"
	}
	return f
}

// calledBy lists the execution functions that module.run, a guard or a slot names.
func calledBy(node *states.Node) []string {
	var names []string
	if caller, ok := node.State.(interface{ Calls() []string }); ok {
		names = caller.Calls()
	}
	for key, argument := range node.Chunk.Args.All() {
		items, isList := value.AsItems(argument)
		if !isList {
			items = []value.Value{argument}
		}
		for _, item := range items {
			text, _ := value.AsString(item)
			if slot, ok := strings.CutPrefix(text, "__slot__:salt:"); ok {
				name, _, _ := strings.Cut(slot, "(")
				names = append(names, strings.TrimSpace(name))
			} else if guard, ok := item.(*value.Dict); ok && guard.Has("fun") && (key == value.Str("unless") || key == value.Str("onlyif")) {
				names = append(names, value.String(guard.Get("fun")))
			}
		}
	}
	return names
}

func (h *highstate) lostRequisites(node *states.Node) []Finding {
	if len(h.faults) > 0 {
		return nil // the target may be in a file that did not render
	}
	var found []Finding
	for _, lost := range node.Lost {
		if strings.Contains(lost.Target, placeholderMark) {
			continue
		}
		written := strings.TrimPrefix(lost.Module+": ", "id: ") + lost.Target
		found = append(found, fault(placeOf(node.Chunk), "the requisite '%s' under %s names no state%s", written, lost.Kind, h.hintFor(lost)).at(lost.Target))
	}
	return found
}

func (h *highstate) hintFor(lost states.Reference) string {
	var known []string
	for _, node := range h.graph.Nodes {
		switch c := node.Chunk; {
		case lost.Module == "sls":
			known = append(known, c.SLS)
		case c.ID == lost.Target || c.Name == lost.Target:
			return "; did you mean '" + c.Module + ": " + lost.Target + "'?"
		case lost.Module == "id" || lost.Module == c.Module:
			known = append(known, c.ID, c.Name)
		}
	}
	return suggest(lost.Target, known)
}

// gated reports whether a state runs only when a requisite calls for it.
func gated(node *states.Node) bool {
	return slices.ContainsFunc(node.Requisites, func(edge states.Edge) bool {
		return edge.Kind == states.Prereq || strings.HasPrefix(edge.Kind, states.OnChanges) || strings.HasPrefix(edge.Kind, states.OnFail)
	})
}

// conditional reports whether a guard or a requisite may keep a state from running.
func conditional(node *states.Node) bool {
	lostGate := func(lost states.Reference) bool { return lost.Kind != states.Require && lost.Kind != states.Watch }
	return gated(node) || slices.ContainsFunc(node.Lost, lostGate) ||
		slices.ContainsFunc([]string{"unless", "onlyif", "creates"}, node.Chunk.Args.Has)
}
