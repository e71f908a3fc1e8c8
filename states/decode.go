package states

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
)

// GlobalArguments lists the arguments that any state takes, besides requisites.
var GlobalArguments = []string{
	"name", "unless", "onlyif", "creates", "check_cmd", "cmd_opts_exclude", "retry", "failhard", "parallel", "order", "runas", "umask",
	"saltenv", "reload_modules", "force_reload_modules", "reload_grains", "reload_pillar", "fire_event", "aggregate", "onfail_stop", "runas_password",
}

// IsRequisite reports whether an argument is a requisite, in any of its forms.
func IsRequisite(name string) bool {
	name = strings.TrimSuffix(name, "_in")
	return name == "use" || slices.Contains(edgeKinds, name)
}

func isGlobal(name string) bool {
	return IsRequisite(name) || slices.Contains(GlobalArguments, name) || strings.HasPrefix(name, "__")
}

// decode builds the node's State from its arguments, or sets its Fault.
func (n *Node) decode(given *value.Dict) {
	if n.Definition == nil {
		n.Fault = notFound(n.Chunk)
		return
	}
	state := n.Definition.New()
	unknown, err := args.DecodeBeside(state, value.Args{Keywords: given}, isGlobal)
	if missing, ok := errors.AsType[args.MissingError](err); ok {
		err = fmt.Errorf("Missing parameter %s for state %s\n", missing.Name, n.Definition.Name)
	}
	if err == nil {
		err = n.sortUnknown(unknown, given)
	}
	if validator, ok := state.(Validator); ok && err == nil {
		err = validator.Validate()
	}
	if n.Fault = err; err != nil {
		return
	}
	n.State = state
	if manager, ok := state.(Manager); ok {
		n.Resources = manager.Manages()
	}
}

func notFound(c *render.Chunk) error {
	name := c.FullFunction()
	return fmt.Errorf("State '%s' was not found in SLS '%s'\nReason: '%s' is not available.\n", name, c.SLS, name)
}

func (n *Node) sortUnknown(names []string, given *value.Dict) error {
	d := n.Definition
	n.Unknown = nil
	for _, name := range names {
		switch {
		case slices.Contains(d.Unsupported, name):
			if value.Truthy(given.Get(name)) {
				return fmt.Errorf("brine does not support the argument '%s' of %s", name, d.Name)
			}
		case !d.Forwards && !slices.Contains(d.Ignored, name):
			n.Unknown = append(n.Unknown, name)
		}
	}
	if d.Strict && len(n.Unknown) > 0 {
		return fmt.Errorf("'%s' is an invalid keyword argument for '%s'", n.Unknown[0], d.Name)
	}
	return nil
}

// Check returns why the declaration cannot run, if anything tells without the machine.
func (n *Node) Check(renderer *render.Renderer) error {
	return cmp.Or(renderer.CheckStateModule(n.Chunk.Module, n.Chunk.Env), n.Fault, n.misspelling(renderer))
}

// misspelling returns an error for an unknown argument that is one slip from
// one whose loss would be unsafe, unless the state's template reads it.
func (n *Node) misspelling(renderer *render.Renderer) error {
	for _, name := range n.Unknown {
		meant, near := args.Closest(name, []string{"mode", "user", "group", "runas", "unless", "onlyif", "creates"}, 1)
		if near && meant != name && (isGlobal(meant) || args.Has(n.Definition.New(), meant)) && !n.TemplateReads(renderer, name) {
			return fmt.Errorf("%s has no argument '%s'. Did you mean '%s'?", n.Definition.Name, name, meant)
		}
	}
	return nil
}

// TemplateReads reports whether the state's template may read a variable. It
// says yes for a template that it cannot see the whole of.
func (n *Node) TemplateReads(renderer *render.Renderer, variable string) bool {
	given := n.Chunk.Args
	if !value.Truthy(given.Get("template")) {
		return false
	}
	if contents := given.Get("contents"); contents != nil {
		return tagsMention(value.String(contents), variable)
	}
	for _, url := range listOf(given.Get("source")) {
		source, err := renderer.Find(value.String(url), n.Chunk.Env)
		if err != nil {
			continue
		}
		text, err := source.Text()
		return err != nil || tagsMention(text, variable)
	}
	return true
}

func tagsMention(template, variable string) bool {
	notName := func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	for _, marks := range [][2]string{{"{{", "}}"}, {"{%", "%}"}} {
		for _, rest := range strings.Split(template, marks[0])[1:] {
			tag, _, _ := strings.Cut(rest, marks[1])
			for word := range strings.FieldsFuncSeq(tag, notName) {
				if word == variable || word == "include" || word == "extends" {
					return true
				}
			}
		}
	}
	return false
}

// listOf takes a lone value as a list of one.
func listOf(v value.Value) []value.Value {
	if items, ok := value.AsItems(v); ok || value.IsNone(v) {
		return items
	}
	return []value.Value{v}
}
