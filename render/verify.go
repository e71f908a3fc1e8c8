package render

import (
	"strings"

	"github.com/brine/brine/render/value"
)

// verifier makes Salt's checks of the declarations' form.
type verifier struct {
	*high
	// requires holds the last requisite list of each ID seen so far, to find two states that need each other.
	requires map[string]requisiteList
}

type requisiteList struct {
	module  string
	targets map[string]string // name to module
}

func (h *high) verify() {
	v := verifier{h, map[string]requisiteList{}}
	for _, d := range h.declarations {
		for _, s := range d.states {
			v.state(s)
		}
	}
}

func (v verifier) state(s *state) {
	d := s.owner
	functions := make([]string, 0, 1)
	for _, item := range s.items {
		switch item := item.(type) {
		case value.Str:
			functions = append(functions, string(item))
		case *value.Dict:
			v.argument(s, item)
		}
	}
	for _, function := range functions {
		if strings.Contains(strings.TrimSpace(function), " ") {
			v.report(d.fault("the function \"%s\" in state '%s' in SLS '%s' has whitespace; if it is an argument, it lacks a ':'", function, d.id, d.file.name))
			return
		}
	}
	switch {
	case len(functions) > 1:
		v.report(d.fault("too many functions declared in state '%s' in SLS '%s': %s; an argument needs a ':' and a value", d.id, d.file.name, strings.Join(functions, ", ")))
	case len(functions) == 0 && s.module != "require" && s.module != "watch":
		v.report(d.fault("no function declared in state '%s' in SLS '%s'; write %s.FUNCTION", d.id, d.file.name, s.module))
	}
}

func (v verifier) argument(s *state, item *value.Dict) {
	d := s.owner
	name, given, ok := argument(item)
	list, isList := given.(*value.List)
	switch name {
	case "names", "require", "watch", "prereq", "onchanges":
		if !isList {
			v.report(d.fault("the '%s' argument in state '%s' in SLS '%s' needs to be formed as a list", name, d.id, d.file.name))
		} else if name != "names" {
			v.requisites(s, name, list)
			if item.Len() > 1 {
				v.report(d.fault("multiple dictionaries defined in argument '%s' of state '%s' in SLS '%s'; start each argument with '- '", name, d.id, d.file.name))
			}
		}
	}
	if !ok {
		v.report(d.fault("state '%s' in SLS '%s' has an empty argument", d.id, d.file.name))
	}
}

func (v verifier) requisites(s *state, kind string, list *value.List) {
	d := s.owner
	own := requisiteList{s.module, make(map[string]string, len(list.Items))}
	v.requires[d.id] = own
	for _, item := range list.Items {
		module, target, ok := argument(item)
		if _, bare := item.(value.Str); bare {
			module, target, ok = "id", item, true
		}
		switch {
		case !ok || !value.Hashable(target):
			v.report(d.fault("the requisite %s in state '%s' in SLS '%s' is neither an ID nor 'module: name'", value.Repr(item), d.id, d.file.name))
		case strings.Contains(module, "."):
			v.report(dottedRequisite(d, kind, module))
		default:
			name := value.String(target)
			own.targets[name] = module
			if other, seen := v.requires[name]; seen && other.module == module && other.targets[d.id] == s.module {
				v.report(d.fault("a recursive requisite was found in SLS '%s': '%s' and '%s' need each other", d.file.name, d.id, name))
			}
		}
	}
}

func dottedRequisite(d *declaration, kind, dotted string) error {
	module, _ := splitFunction(dotted)
	return d.fault("invalid requisite type '%s' under %s in state '%s' in SLS '%s'; it takes the module alone, as in '%s'", dotted, kind, d.id, d.file.name, module)
}
