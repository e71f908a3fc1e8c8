package states

import (
	"cmp"
	"path"
	"slices"

	"github.com/brine/brine/render/value"
)

// promises is what a preview's pending states would bring into being.
type promises struct {
	resources map[Resource]bool
	// parents holds the folders above the promised paths.
	parents map[string]bool
	nodes   map[*Node]bool
	// packages says that one would be installed, which can bring anything.
	packages bool
}

func (p *promises) add(node *Node) {
	if node.Definition == nil || node.Definition.Removes {
		return
	}
	if p.nodes == nil {
		p.resources, p.parents, p.nodes = map[Resource]bool{}, map[string]bool{}, map[*Node]bool{}
	}
	p.nodes[node] = true
	for _, resource := range node.Resources {
		p.resources[resource] = true
		switch resource.Kind {
		case KindPackage:
			p.packages = true
		case KindUser:
			p.resources[Resource{KindGroup, resource.Name}] = true
			home, _ := value.AsString(node.Chunk.Args.Get("home"))
			p.resources[Resource{KindPath, path.Clean(cmp.Or(home, "/home/"+resource.Name))}] = true
		case KindPath:
			for folder := path.Dir(resource.Name); !p.parents[folder]; folder = path.Dir(folder) {
				p.parents[folder] = true
			}
		default:
		}
	}
}

// covers reports whether a pending state could supply what node misses. One
// that node depends on is trusted to, since a command may do anything.
func (p *promises) covers(node *Node, missing Resource) bool {
	if p.packages || p.resources[missing] || slices.ContainsFunc(node.Requisites, func(e Edge) bool { return p.nodes[e.Node] }) {
		return true
	}
	if missing.Kind != KindPath {
		return false
	}
	name := path.Clean(missing.Name)
	for above := name; above != path.Dir(above); above = path.Dir(above) {
		if p.resources[Resource{KindPath, above}] {
			return true
		}
	}
	return p.parents[name]
}
