package syntax

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxSource  = 8 << 20
	maxTokens  = 2_000_000
	maxLine    = 32 << 10
	maxNesting = 500
)

// Error is a fault in a template's source.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// fail unwinds to Parse.
func fail(line int, format string, a ...any) {
	panic(&Error{line, fmt.Sprintf(format, a...)})
}

// Parse reads a template whose lines end in \n.
func Parse(source string, o Options) (root Scope, err *Error) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(*Error); !ok {
				panic(r)
			}
		}
	}()
	if len(source) > maxSource {
		fail(1, "the template is larger than %d MB", maxSource>>20)
	}
	p := parser{tokens: lex(source, o), newline: o.NewlineSequence}
	return p.scope(), nil
}

type parser struct {
	tokens   []token
	at       int
	depth    int
	newline  string
	assigned []string // in the innermost scope
}

func (p *parser) peek() token { return p.tokens[p.at] }
func (p *parser) line() int   { return int(p.peek().line) }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endOfFile {
		p.at++
	}
	return t
}

func (p *parser) fail(format string, a ...any) { fail(p.line(), format, a...) }

func (p *parser) unexpected(want string) {
	switch t := p.peek(); t.kind {
	case quoted:
		p.fail("expected %s, got a string", want)
	case endOfFile:
		p.fail("expected %s, got the end of the template", want)
	default:
		p.fail("expected %s, got '%s'", want, t.text)
	}
}

// sees reports whether the token that lies ahead by offset is this keyword or operator.
func (p *parser) sees(offset int, s string) bool {
	t := p.tokens[min(p.at+offset, len(p.tokens)-1)]
	return t.text == s && (t.kind == word || t.kind == operator)
}

func (p *parser) is(s string) bool { return p.sees(0, s) }

func (p *parser) accept(s string) bool {
	found := p.is(s)
	if found {
		p.at++
	}
	return found
}

// acceptAny returns the one of choices that comes next, or "".
func (p *parser) acceptAny(choices ...string) string {
	if t := p.peek(); t.kind == operator && slices.Contains(choices, t.text) {
		return p.next().text
	}
	return ""
}

func (p *parser) expect(s string) {
	if !p.accept(s) {
		p.unexpected("'" + s + "'")
	}
}

func (p *parser) name() string {
	if p.peek().kind != word {
		p.unexpected("a name")
	}
	return p.next().text
}

func (p *parser) atTagEnd() bool { return p.peek().kind == tagEnd }

func (p *parser) endTag() {
	if !p.atTagEnd() {
		p.unexpected("the end of the tag")
	}
	p.at++
}

// deeper counts one more level of the tree. The caller restores depth.
func (p *parser) deeper() {
	if p.depth++; p.depth > maxNesting {
		p.fail("the template nests more than %d levels deep", maxNesting)
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

// commas parses items up to a closing bracket, allowing a final comma.
func (p *parser) commas(closing string, item func()) {
	for !p.accept(closing) {
		item()
		if !p.is(closing) && !p.accept(",") {
			p.unexpected("',' or '" + closing + "'")
		}
	}
}

func (p *parser) newlines(s string) string {
	if p.newline == "" {
		return s
	}
	return strings.ReplaceAll(s, "\n", p.newline)
}

func (p *parser) scope(ends ...string) Scope {
	outer := p.assigned
	p.assigned = nil
	s := Scope{Body: p.body(ends...)}
	s.Assigned, p.assigned = p.assigned, outer
	return s
}

// closedScope parses a scope and the name of the tag that closes it.
func (p *parser) closedScope(end string) Scope {
	s := p.scope(end)
	p.next()
	return s
}

// body finishes the open tag, and parses up to the name of one of the tags in ends.
// With no ends it parses the whole template.
func (p *parser) body(ends ...string) []Statement {
	defer p.restore(p.depth)
	p.deeper()
	opened := p.line()
	if len(ends) > 0 {
		p.accept(":")
		p.endTag()
	}
	var body []Statement
	for {
		t := p.next()
		switch line := int(t.line); t.kind {
		case endOfFile:
			if len(ends) > 0 {
				fail(opened, "this tag is never closed: add '%s'", ends[len(ends)-1])
			}
			return body
		case text:
			if t.text != "" {
				body = append(body, Statement{line, &Text{p.newlines(t.text)}})
			}
		case printStart:
			body = append(body, Statement{line, &Print{p.tuple(p.expression)}})
			p.endTag()
		default:
			if slices.ContainsFunc(ends, p.is) {
				return body
			}
			body = p.tag(body, line, ends)
			p.endTag()
		}
	}
}
