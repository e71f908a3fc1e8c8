package target

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxNesting is the deepest that parentheses, `not` and node groups may nest.
const maxNesting = 200

// parser reads a compound expression. `not` binds tightest, then `and`, then `or`.
type parser struct {
	*Target
	tokens []string
	depth  int
}

func (t *Target) compound(words []string, groups Groups) (test, error) {
	e := expander{Target: t, groups: groups}
	if err := e.expand(words); err != nil {
		return nil, err
	}
	p := parser{Target: t, tokens: e.tokens}
	whole, err := p.or()
	switch {
	case err != nil:
		return nil, err
	case p.next(")"):
		return nil, errors.New("a ')' has no '('")
	case len(p.tokens) > 0:
		return nil, fmt.Errorf("'%s' needs an 'and' or an 'or' before it", p.tokens[0])
	case e.undefined:
		return never, nil
	}
	return whole, nil
}

func isOperator(word string) bool {
	return word == "and" || word == "or" || word == "not" || word == "(" || word == ")"
}

func (p *parser) at(token string) bool { return len(p.tokens) > 0 && p.tokens[0] == token }

func (p *parser) next(token string) bool {
	found := p.at(token)
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) or() (test, error) {
	return chain(true, p.and, func() bool { return p.next("or") })
}

// and also takes "a not b", which means "a and not b".
func (p *parser) and() (test, error) {
	return chain(false, p.operand, func() bool { return p.next("and") || p.at("not") })
}

// chain reads operands while more follow. The first that gives decisive settles the result.
func chain(decisive bool, operand func() (test, error), more func() bool) (test, error) {
	var tests []test
	for len(tests) == 0 || more() {
		each, err := operand()
		if err != nil {
			return nil, err
		}
		tests = append(tests, each)
	}
	return func(n *Node) (bool, error) {
		for _, each := range tests {
			if matched, err := each(n); matched == decisive || err != nil {
				return matched, err
			}
		}
		return !decisive, nil
	}, nil
}

func (p *parser) operand() (test, error) {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxNesting:
		return nil, fmt.Errorf("it is nested more than %d deep", maxNesting)
	case len(p.tokens) == 0:
		return nil, errors.New("it ends where a target should follow")
	case p.next("not"):
		inner, err := p.operand()
		return func(n *Node) (bool, error) {
			matched, err := inner(n)
			return !matched && err == nil, err
		}, err
	case p.next("("):
		inner, err := p.or()
		if err == nil && !p.next(")") {
			err = errors.New("a '(' has no ')', or two targets in it have no 'and' or 'or' between them")
		}
		return inner, err
	case isOperator(p.tokens[0]):
		return nil, fmt.Errorf("'%s' stands where a target should", p.tokens[0])
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	return p.simple(splitPrefix(word))
}

// splitPrefix reads a word such as G@os:Debian. Grains and pillar take a delimiter of their own, as in G|@os|Debian.
func splitPrefix(word string) (matcher, expr, delimiter string) {
	const letters, delimited = "GPIJLSER", 4
	matchers := [...]string{"grain", "grain_pcre", "pillar", "pillar_pcre", "list", "ipcidr", "pcre", "range"}
	i := strings.IndexByte(letters, word[0])
	if i < 0 {
		return "glob", word, ""
	}
	rest := word[1:]
	_, size := utf8.DecodeRuneInString(rest)
	if expr, ok := strings.CutPrefix(rest[size:], "@"); ok && i < delimited && expr != "" {
		return matchers[i], expr, rest[:size]
	}
	if expr, ok := strings.CutPrefix(rest, "@"); ok && expr != "" {
		return matchers[i], expr, ""
	}
	return "glob", word, ""
}

// tokenize splits from a word the parentheses that group targets, and leaves
// those that belong to a regular expression, as in (E@(db|web)1).
func tokenize(word string) []string {
	var tokens []string
	if operator, _, found := strings.Cut(word, "("); found && isOperator(operator) {
		tokens, word = append(tokens, operator), word[len(operator):]
	}
	partner := pairParentheses(word)
	start, end := 0, len(word)
	for start < end {
		switch {
		case word[start] == '(' && partner[start] == unpaired:
			start++
		case word[end-1] == ')' && partner[end-1] == unpaired:
			end--
		case partner[start] == end:
			start, end = start+1, end-1
		default:
			tokens = append(tokens, strings.Split(word[:start], "")...)
			return append(append(tokens, word[start:end]), strings.Split(word[end:], "")...)
		}
	}
	return append(tokens, strings.Split(word, "")...)
}

const unpaired = -1

// pairParentheses gives, at each '(', the offset after its ')', and unpaired at a parenthesis that stands alone.
func pairParentheses(word string) []int {
	partner := make([]int, len(word))
	var open []int
	inClass := false
	for i := 0; i < len(word); i++ {
		switch c := word[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			partner[i], open = unpaired, append(open, i)
		case c == ')' && len(open) == 0:
			partner[i] = unpaired
		case c == ')':
			partner[open[len(open)-1]], open = i+1, open[:len(open)-1]
		}
	}
	return partner
}
