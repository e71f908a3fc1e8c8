package syntax

import (
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
)

// tuple parses one item, or several with commas between them.
func (p *parser) tuple(item func() Expr) Expr {
	first := item()
	if !p.is(",") {
		return first
	}
	items := []Expr{first}
	for p.accept(",") && !p.atTagEnd() && !p.is(")") && !p.is("in") {
		items = append(items, item())
	}
	return &Tuple{items}
}

func (p *parser) expression() Expr {
	defer p.restore(p.depth)
	p.deeper()
	e := p.or()
	for p.accept("if") {
		p.deeper()
		c := &Conditional{Then: e, Test: p.or()}
		if p.accept("else") {
			c.Else = p.expression()
		}
		e = c
	}
	return e
}

// chain parses operands joined by operators that group to the left.
func (p *parser) chain(operand func(*parser) Expr, operators ...string) Expr {
	depth := p.depth
	e := operand(p)
	for slices.ContainsFunc(operators, p.is) {
		p.deeper()
		e = &Binary{Op: p.next().text, Left: e, Right: operand(p)}
	}
	p.depth = depth
	return e
}

func (p *parser) or() Expr      { return p.chain((*parser).and, "or") }
func (p *parser) and() Expr     { return p.chain((*parser).not, "and") }
func (p *parser) sum() Expr     { return p.chain((*parser).concat, "+", "-") }
func (p *parser) product() Expr { return p.chain((*parser).power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.chain((*parser).filtered, "**") }

func (p *parser) not() Expr {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.restore(p.depth)
	p.deeper()
	return &Unary{"not", p.not()}
}

func (p *parser) comparison() Expr {
	first := p.sum()
	op := p.comparator()
	if op == "" {
		return first
	}
	c := &Compare{Operands: []Expr{first}}
	for ; op != ""; op = p.comparator() {
		c.Ops, c.Operands = append(c.Ops, op), append(c.Operands, p.sum())
	}
	return c
}

func (p *parser) comparator() string {
	if p.accept("in") {
		return "in"
	}
	if p.is("not") && p.sees(1, "in") {
		p.at += 2
		return "not in"
	}
	return p.acceptAny("==", "!=", "<", "<=", ">", ">=")
}

func (p *parser) concat() Expr {
	first := p.product()
	if !p.is("~") {
		return first
	}
	parts := []Expr{first}
	for p.accept("~") {
		parts = append(parts, p.product())
	}
	return &Concat{parts}
}

func (p *parser) filtered() Expr {
	defer p.restore(p.depth)
	for e := p.signed(); ; p.deeper() {
		switch {
		case p.accept("|"):
			e = p.filter(e)
		case p.accept("is"):
			e = p.test(e)
		case p.is("("):
			e = &Call{e, p.arguments()}
		default:
			return e
		}
	}
}

func (p *parser) signed() Expr {
	if op := p.acceptAny("-", "+"); op != "" {
		p.deeper()
		return &Unary{op, p.signed()}
	}
	return p.postfix(p.primary())
}

func (p *parser) postfix(e Expr) Expr {
	for ; ; p.deeper() {
		switch {
		case p.accept("."):
			if p.peek().kind == number {
				e = &Item{e, p.primary()}
			} else {
				e = &Attr{e, p.name()}
			}
		case p.accept("["):
			e = p.subscript(e)
			p.expect("]")
		case p.is("("):
			e = &Call{e, p.arguments()}
		default:
			return e
		}
	}
}

func (p *parser) subscript(of Expr) Expr {
	bound := func() Expr {
		if p.is(":") || p.is("]") {
			return &Literal{value.None}
		}
		return p.expression()
	}
	if p.is("]") {
		return &Item{of, &Tuple{}}
	}
	var start Expr = &Literal{value.None}
	if !p.is(":") {
		if start = p.tuple(p.expression); !p.is(":") {
			return &Item{of, start}
		}
	}
	p.expect(":")
	s := &Slice{Of: of, Start: start, Stop: bound(), Step: &Literal{value.None}}
	if p.accept(":") {
		s.Step = bound()
	}
	return s
}

func (p *parser) primary() Expr {
	switch t := p.peek(); {
	case t.kind == word:
		return named(p.next().text)
	case t.kind == number:
		return &Literal{p.number(p.next())}
	case t.kind == quoted:
		var joined strings.Builder
		for p.peek().kind == quoted {
			joined.WriteString(p.unescape(p.newlines(p.next().text)))
		}
		return &Literal{value.Str(joined.String())}
	case p.accept("("):
		if p.accept(")") {
			return &Tuple{}
		}
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.accept("["):
		list := &List{}
		p.commas("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case p.accept("{"):
		dict := &Dict{}
		p.commas("}", func() {
			dict.Keys = append(dict.Keys, p.expression())
			p.expect(":")
			dict.Values = append(dict.Values, p.expression())
		})
		return dict
	}
	p.unexpected("an expression")
	return nil
}

func named(name string) Expr {
	switch name {
	case "true", "True":
		return &Literal{value.Bool(true)}
	case "false", "False":
		return &Literal{value.Bool(false)}
	case "none", "None":
		return &Literal{value.None}
	}
	return &Name{name}
}

func (p *parser) arguments() Args {
	var a Args
	p.expect("(")
	p.commas(")", func() {
		switch {
		case a.StarStar != nil:
			p.fail("nothing may follow a ** argument")
		case p.accept("**"):
			a.StarStar = p.expression()
		case a.Star == nil && p.accept("*"):
			a.Star = p.expression()
		case p.peek().kind == word && p.sees(1, "="):
			a.Names = append(a.Names, p.name())
			p.next()
			a.Keywords = append(a.Keywords, p.expression())
		case a.Star != nil || a.Names != nil:
			p.fail("a positional argument follows a keyword or * argument")
		default:
			a.Positional = append(a.Positional, p.expression())
		}
	})
	return a
}

func (p *parser) filter(of Expr) *Filter {
	f := &Filter{Of: of, Line: p.line(), Name: p.name()}
	for p.accept(".") {
		p.deeper()
		f.Name += "." + p.name()
	}
	if p.is("(") {
		f.Args = p.arguments()
	}
	return f
}

// filters parses any number of |name(args).
func (p *parser) filters(of Expr) Expr {
	defer p.restore(p.depth)
	for p.accept("|") {
		p.deeper()
		of = p.filter(of)
	}
	return of
}

func (p *parser) test(of Expr) Expr {
	negated := p.accept("not")
	bare := !p.sees(1, "(")
	test := p.filter(of)
	test.IsTest = true
	if bare && p.startsArgument() {
		test.Args.Positional = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{"not", test}
	}
	return test
}

// startsArgument reports whether a test is followed by an argument without brackets.
func (p *parser) startsArgument() bool {
	switch p.peek().kind {
	case word:
		if p.is("is") {
			p.fail("tests cannot be chained with 'is'")
		}
		return !p.is("else") && !p.is("or") && !p.is("and")
	case number, quoted:
		return true
	default:
		return p.is("[") || p.is("{")
	}
}
