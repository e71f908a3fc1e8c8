package review

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/args"
)

// Report is what lint found.
type Report struct {
	// Nodes counts those that were checked.
	Nodes int `json:"nodes"`
	// ThisMachine says that the repository lists no nodes, so this machine's grains were used.
	ThisMachine bool      `json:"this_machine"`
	Faults      int       `json:"faults"`
	Warnings    int       `json:"warnings"`
	Findings    []Finding `json:"findings"`
}

// Lint checks the working tree for every node of the scope.
func (r *Repository) Lint(ctx context.Context, scope Scope) (*Report, error) {
	tree, err := r.revision(ctx, WorkTree, scope)
	if err != nil {
		return nil, err
	}
	all := findings{}
	listed, err := inventory.Load(tree.FS)
	for _, bad := range render.Faults(err) {
		file, message, _ := strings.Cut(bad.Message, ": ")
		all.add("", fault(render.Place{File: file}, "%s", message))
	}
	nodes, err := scope.choose(listed)
	if err != nil {
		return nil, err
	}
	err = eachNode(ctx, nodes, func(node inventory.Node) []Finding { return tree.lint(ctx, node) },
		func(node inventory.Node, found []Finding) {
			for _, f := range found {
				all.add(node.ID, f)
			}
		})
	if err != nil {
		return nil, err
	}
	tree.lintFiles(ctx, all, nodes, len(nodes) == len(listed))
	result := &Report{Nodes: len(nodes), ThisMachine: len(listed) == 0, Findings: all.sorted(tree)}
	for _, f := range result.Findings {
		if f.Severity == Fault {
			result.Faults++
		} else {
			result.Warnings++
		}
	}
	return result, nil
}

// lint checks a node. If its templates ask the machine questions, it tries both answers.
func (r *revision) lint(ctx context.Context, node inventory.Node) []Finding {
	first := r.compile(ctx, node, present)
	found := first.lint(ctx, node)
	if !first.machine.questioned {
		return found
	}
	others := r.compile(ctx, node, absent).lint(ctx, node)
	return slices.Concat(doubtUnless(found, others), doubtUnless(others, found))
}

// doubtUnless returns found, doubting each that others lacks.
func doubtUnless(found, others []Finding) []Finding {
	confirmed := make(map[findingKey]bool, len(others))
	for _, f := range others {
		confirmed[f.key()] = true
	}
	found = slices.Clone(found)
	for i, f := range found {
		if !confirmed[f.key()] {
			found[i] = f.doubted()
		}
	}
	return found
}

func (h *highstate) lint(ctx context.Context, node inventory.Node) []Finding {
	var found []Finding
	for _, failure := range h.faults {
		f := h.renderFault(failure)
		if node.File == "" && failure.File != "" && errors.Is(failure, render.ErrNoMatch) {
			f = warning(f.Place(), "no target selects this machine, so no state was checked; name a node with --node, or add %s/", inventory.Folder)
		}
		found = append(found, f)
	}
	claims := claims{}
	for _, state := range h.graph.Nodes {
		found = append(found, h.lintDeclaration(state)...)
		contents, err := h.contents(ctx, state)
		found = append(found, h.contentFaults(state.Chunk, err)...)
		found = append(found, claims.stake(state, contents)...)
	}
	return slices.Concat(found, cycles(h.graph), h.remarks, h.secrets.unreadable(node))
}

var lackedFunction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Jinja variable 'salt(?:\.(\w+))?(?: object)?' has no attribute '([\w.]+)'`)
})

// renderFault words a fault of the renderer.
func (h *highstate) renderFault(failure *render.Error) Finding {
	f := fault(render.Place{File: failure.File, Line: failure.Line}, "%s", failure.Message)
	if match := lackedFunction().FindStringSubmatch(failure.Message); match != nil {
		return fault(f.Place(), "%s", lacksFunction(strings.TrimPrefix(match[1]+"."+match[2], "."))).certainly()
	}
	switch {
	case failure.Commit != h.revision.Commit:
		f.Message += " (on another branch, at " + report.Short(failure.Commit) + ")"
	case h.invented(failure):
		f.Message = "the rest of this file cannot be checked without a machine: " + f.Message
		return f.doubted()
	}
	return f
}

// contentFaults places the faults of a state's sources and templates.
func (h *highstate) contentFaults(c *render.Chunk, err error) []Finding {
	var found []Finding
	for _, failure := range render.Faults(err) {
		switch {
		case failure.File != "" && h.revision.has(failure.File):
			found = append(found, h.renderFault(failure))
		case !holdsPlaceholder(c.Args.Get("source")) && !strings.Contains(failure.Message, placeholderMark):
			message := strings.TrimPrefix(failure.Message, "Unable to manage file: ")
			found = append(found, fault(placeOf(c), "%s: %s", c.FullFunction(), message).at(cmp.Or(contentArgument(c), "salt://")))
		}
	}
	return found
}

func contentArgument(c *render.Chunk) string {
	for _, name := range []string{"source", "contents", "contents_pillar", "contents_grains", "dataset_pillar"} {
		if c.Args.Has(name) {
			return name + ":"
		}
	}
	return ""
}

func lacksFunction(name string) string {
	var known []string
	for _, function := range offlineFunctions() {
		known = append(known, function.Name)
	}
	return "brine has no function '" + name + "'" + suggest(name, known)
}

// suggest returns a hint at what a misspelt word meant, or "".
func suggest(word string, known []string) string {
	const edits = 2
	if meant, near := args.Closest(word, known, min(edits, len(word)/3)); near && meant != word {
		return "; did you mean '" + meant + "'?"
	}
	return ""
}
