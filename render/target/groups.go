package target

import (
	"fmt"
	"slices"
	"strings"
)

// maxWords is the length of the longest expression, with its node groups written out.
const maxWords = 100_000

// expander splits words into tokens, and writes node groups out.
type expander struct {
	*Target
	groups Groups
	tokens []string
	open   []string // the groups being written out
	// undefined means that a group does not exist. The whole expression then
	// matches nothing, so that `not N@typo` cannot select every node.
	undefined bool
}

func (e *expander) expand(words []string) error {
	for _, word := range words {
		for _, token := range tokenize(word) {
			if len(e.tokens) >= maxWords {
				return fmt.Errorf("it has more than %d words, counting those of node groups", maxWords)
			}
			if name, ok := strings.CutPrefix(token, "N@"); !ok || name == "" {
				e.tokens = append(e.tokens, token)
			} else if err := e.group(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *expander) group(name string) error {
	words, defined := e.groups[name]
	switch {
	case !defined:
		e.doubt("there is no node group '%s', so the target matches nothing", name)
		e.tokens, e.undefined = append(e.tokens, "*"), true
		return nil
	case slices.Contains(e.open, name):
		return fmt.Errorf("node group '%s' contains itself", name)
	case len(e.open) >= maxNesting:
		return fmt.Errorf("node groups are nested more than %d deep", maxNesting)
	case !slices.ContainsFunc(words, isExpression):
		e.tokens = append(e.tokens, plainGroup(words))
		return nil
	}
	// Salt brackets a group only if it is in another, or has another in it.
	if len(e.open) > 0 || slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "N@") }) {
		words = slices.Concat([]string{"("}, words, []string{")"})
	} else if e.splits(words) {
		e.doubt("node group '%s' is written out without parentheses, as in Salt; write ( N@%[1]s ) to treat it as a whole", name)
	}
	e.open = append(e.open, name)
	defer func() { e.open = e.open[:len(e.open)-1] }()
	return e.expand(words)
}

// splits reports whether the operator before a group would bind to only a part of it.
func (e *expander) splits(words []string) bool {
	if len(e.tokens) == 0 {
		return false
	}
	before := e.tokens[len(e.tokens)-1]
	return before == "not" && len(words) > 1 || before == "and" && slices.Contains(words, "or")
}

func isExpression(word string) bool { return isOperator(word) || strings.ContainsAny(word, "*@") }

// plainGroup turns a group of bare words into a list of IDs, or into a regular expression if they look like one.
func plainGroup(words []string) string {
	joined := strings.Join(words, ",")
	if strings.ContainsAny(joined, `()[]{}\?`) {
		return "E@" + joined
	}
	return "L@" + joined + ","
}
