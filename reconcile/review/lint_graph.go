package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// cycles finds the states that wait for themselves.
func cycles(graph *states.Graph) []Finding {
	var found []Finding
	var trail []*states.Node
	onTrail, seen := map[*states.Node]int{}, make(map[*states.Node]bool, len(graph.Nodes))
	reported := map[*states.Node]bool{}
	var visit func(*states.Node)
	visit = func(node *states.Node) {
		if start, again := onTrail[node]; again && !reported[node] {
			reported[node] = true // one knot has many loops
			var ids []string
			for _, member := range trail[start:] {
				ids = append(ids, member.Chunk.ID)
			}
			found = append(found, fault(placeOf(node.Chunk), "the requisites form a cycle: %s -> %s", strings.Join(ids, " -> "), node.Chunk.ID))
		}
		if seen[node] {
			return
		}
		seen[node], onTrail[node], trail = true, len(trail), append(trail, node)
		for _, first := range awaited(node) {
			visit(first)
		}
		delete(onTrail, node)
		trail = trail[:len(trail)-1]
	}
	for _, node := range graph.Nodes {
		visit(node)
	}
	return found
}

// awaited lists the states that must run before node. A prereq's target is only
// previewed, but what that target requires has to run first.
func awaited(node *states.Node) []*states.Node {
	var first []*states.Node
	for _, edge := range node.Requisites {
		switch edge.Kind {
		case states.Listen:
		case states.Prereq:
			for _, next := range edge.Node.Requisites {
				if !slices.Contains([]string{states.Listen, states.Prereq, states.Prerequired}, next.Kind) {
					first = append(first, next.Node)
				}
			}
		default:
			first = append(first, edge.Node)
		}
	}
	return first
}

// claims holds what the states want at each path.
type claims map[string][]claim

type claim struct {
	node *states.Node
	kind string
	// content is nil if the state leaves it alone.
	content *content
}

const linkKind = "a link"

// kindOf says what a function puts at its path, or is "" if it does not own one.
func kindOf(function string) string {
	switch function {
	case "file.managed", "file.serialize":
		return "a file"
	case "file.directory", "file.recurse":
		return "a folder"
	case "file.symlink":
		return linkKind
	case "file.absent":
		return "nothing"
	}
	return ""
}

// stake records what a state wants, and returns its quarrels with earlier ones.
func (all claims) stake(node *states.Node, contents []content) []Finding {
	c := node.Chunk
	own := claim{node: node, kind: kindOf(c.FullFunction())}
	if own.kind == "" || len(node.Resources) == 0 || conditional(node) {
		return nil
	}
	if keepsExisting(node) || value.Truthy(c.Args.Get("merge_if_exists")) {
		contents = nil
	}
	var found []Finding
	for i := range contents {
		if c.Function == "recurse" {
			found = append(found, all.add(contents[i].path, claim{node, kindOf("file.managed"), &contents[i]})...)
		} else {
			own.content = &contents[i]
		}
	}
	return append(found, all.add(node.Resources[0].Name, own)...)
}

// keepsExisting reports whether a state writes its content only where the file is absent.
func keepsExisting(node *states.Node) bool {
	replace := node.Chunk.Args.Get("replace")
	return replace != nil && !replace.Truth()
}

func (all claims) add(path string, next claim) []Finding {
	for _, earlier := range all[path] {
		if quarrel := next.against(earlier); quarrel != "" {
			other := earlier.node.Chunk
			return []Finding{fault(placeOf(next.node.Chunk), "'%s' and '%s' (%s) manage %s differently, and undo each other on every run: %s",
				next.node.Chunk.ID, other.ID, placeOf(other), path, quarrel)}
		}
	}
	if len(all[path]) < maxClaims {
		all[path] = append(all[path], next)
	}
	return nil
}

// maxClaims bounds the agreeing states that a further one is compared with.
const maxClaims = 16

// against says how two claims on a path disagree, or is "".
func (c claim) against(other claim) string {
	followsLink := (c.kind == linkKind) != (other.kind == linkKind) && !c.node.Definition.Removes && !other.node.Definition.Removes
	switch {
	case followsLink:
		return ""
	case c.kind != other.kind:
		return fmt.Sprintf("one wants %s there, and the other %s", c.kind, other.kind)
	case c.content != nil && other.content != nil && c.content.text != other.content.text:
		return "their contents differ"
	}
	for _, name := range []string{"user", "group", "mode", "target"} {
		own, theirs := c.node.Chunk.Args.Get(name), other.node.Chunk.Args.Get(name)
		if !value.IsNone(own) && !value.IsNone(theirs) && strings.TrimLeft(value.String(own), "0") != strings.TrimLeft(value.String(theirs), "0") {
			return fmt.Sprintf("%s is %s and %s", name, value.String(own), value.String(theirs))
		}
	}
	return ""
}
