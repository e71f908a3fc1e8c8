// Package target decides whether an expression of a top file selects a node.
// It has Salt's matchers, compound expressions and node groups.
package target

import (
	"fmt"
	"strings"

	"github.com/brine/brine/render/grains"
	"github.com/brine/brine/render/value"
)

// Node is what a target is matched against.
type Node struct {
	ID     string
	Grains *grains.Grains
	// Pillar is called only by the pillar matchers.
	Pillar func() (*value.Dict, error)
}

// Groups are node groups by name, each as the words of a compound expression.
type Groups map[string][]string

// Target is a checked expression.
type Target struct {
	// Doubts say why the expression, though Salt accepts it, may not select what its author meant.
	Doubts []string
	test   test
}

type test func(*Node) (bool, error)

func never(*Node) (bool, error) { return false, nil }

// Compile checks an expression for a matcher such as "grain". An empty matcher means compound.
func Compile(expr, matcher string, groups Groups) (*Target, error) {
	t := &Target{}
	var err error
	switch matcher {
	case "", "compound":
		t.test, err = t.compound(strings.Fields(expr), groups)
	case "nodegroup":
		t.test, err = t.compound([]string{"N@" + expr}, groups)
	default:
		t.test, err = t.simple(matcher, expr, "")
	}
	if err != nil {
		return nil, fmt.Errorf("invalid target '%s': %w", expr, err)
	}
	return t, nil
}

// Match reports whether the target selects node.
func (t *Target) Match(node *Node) (bool, error) { return t.test(node) }

func (t *Target) doubt(format string, args ...any) {
	t.Doubts = append(t.Doubts, fmt.Sprintf(format, args...))
}
