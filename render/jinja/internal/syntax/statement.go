package syntax

import (
	"slices"
	"strings"
)

// tag parses one tag, up to its last closing delimiter, and adds it to body.
func (p *parser) tag(body []Statement, line int, ends []string) []Statement {
	name := p.name()
	if name == "profile" { // only times its body in Salt, and opens no scope
		p.expect("as")
		body = append(body, Statement{line, &Do{p.expression()}})
		body = append(body, p.body("endprofile")...)
		p.next()
		return body
	}
	node := p.statement(name)
	if node == nil && len(ends) > 0 {
		fail(line, "unknown tag '%s' where '%s' was expected", name, strings.Join(ends, "' or '"))
	} else if node == nil {
		fail(line, "unknown tag '%s'", name)
	}
	return append(body, Statement{line, node})
}

func (p *parser) statement(name string) Node {
	switch name {
	case "if":
		return p.ifTag()
	case "for":
		return p.forTag()
	case "break", "continue":
		return &Jump{Break: name == "break"}
	case "set":
		return p.setTag()
	case "do":
		return &Do{p.tuple(p.expression)}
	case "print":
		return &Print{p.expression()}
	case "with":
		return p.withTag()
	case "autoescape":
		return p.autoescapeTag()
	case "filter":
		capture := &Capture{}
		filtered := p.filters(p.filter(capture))
		capture.Body = p.closedScope("endfilter")
		return &Print{filtered}
	case "macro":
		return p.macroTag()
	case "call":
		return p.callTag()
	case "block":
		return p.blockTag()
	case "extends":
		return &Extends{p.expression()}
	case "include":
		return p.includeTag()
	case "from":
		return p.fromTag()
	case "import":
		return p.importTag()
	case "import_yaml", "import_json", "import_text":
		set := p.importTag()
		return &Set{Target: set.Target, Value: &Filter{Of: set.Value, Name: "load" + strings.TrimPrefix(name, "import")}}
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		return &Set{Target: p.assign(p.target()), Value: &Filter{Of: &Capture{p.closedScope("endload")}, Name: name}}
	}
	return nil
}

func (p *parser) ifTag() Node {
	node := &If{}
	for tag := "if"; tag != "endif"; tag = p.name() {
		branch := Branch{Line: p.line()}
		if tag == "else" {
			branch.Body = p.body("endif")
		} else {
			branch.Test = p.tuple(p.or)
			branch.Body = p.body("elif", "else", "endif")
		}
		node.Branches = append(node.Branches, branch)
	}
	return node
}

func (p *parser) forTag() Node {
	node := &For{Target: p.target()}
	p.expect("in")
	node.Items = p.tuple(p.or)
	if p.accept("if") {
		node.Test = p.expression()
	}
	node.Recursive = p.accept("recursive")
	node.Body = p.scope("else", "endfor")
	if p.name() == "else" {
		node.Else = p.closedScope("endfor")
	}
	return node
}

func (p *parser) target() Expr {
	return p.tuple(func() Expr {
		defer p.restore(p.depth)
		p.deeper()
		if p.accept("(") {
			inner := p.target()
			p.expect(")")
			return inner
		}
		name := p.name()
		target, ok := named(name).(*Name)
		if !ok {
			p.fail("cannot assign to '%s'", name)
		}
		if p.accept(".") {
			return &Attr{target, p.name()}
		}
		return target
	})
}

// Names appends the variables that target binds.
func Names(names []string, target Expr) []string {
	switch target := target.(type) {
	case *Name:
		return append(names, target.Name)
	case *Tuple:
		for _, item := range target.Items {
			names = Names(names, item)
		}
	}
	return names
}

// assign makes target's variables belong to the innermost scope.
func (p *parser) assign(target Expr) Expr {
	p.assigned = Names(p.assigned, target)
	return target
}

func (p *parser) setTag() Node {
	node := &Set{Target: p.assign(p.target())}
	if p.accept("=") {
		node.Value = p.tuple(p.expression)
		return node
	}
	capture := &Capture{}
	node.Value = p.filters(capture)
	if !p.atTagEnd() && !p.is(":") {
		p.unexpected("'='")
	}
	capture.Body = p.closedScope("endset")
	return node
}

func (p *parser) withTag() Node {
	node := &With{}
	for !p.atTagEnd() {
		if node.Targets != nil {
			p.expect(",")
		}
		node.Targets = append(node.Targets, p.target())
		p.expect("=")
		node.Values = append(node.Values, p.expression())
	}
	node.Body = p.closedScope("endwith")
	return node
}

func (p *parser) autoescapeTag() Node {
	setting, ok := p.expression().(*Literal)
	if !ok {
		p.fail("autoescape takes true or false")
	}
	return &Autoescape{On: setting.Value.Truth(), Body: p.closedScope("endautoescape")}
}

func (p *parser) macroTag() Node {
	macro := &Macro{Name: p.name()}
	p.signature(macro)
	macro.Body = p.closedScope("endmacro")
	return &Set{Target: p.assign(&Name{macro.Name}), Value: macro}
}

func (p *parser) signature(macro *Macro) {
	p.expect("(")
	p.commas(")", func() {
		p.deeper() // bounds the search for a repeated name
		name := p.name()
		if slices.Contains(macro.Params, name) {
			p.fail("the argument '%s' is repeated", name)
		}
		var preset Expr
		if p.accept("=") {
			preset = p.expression()
		} else if n := len(macro.Defaults); n > 0 && macro.Defaults[n-1] != nil {
			p.fail("the argument '%s' needs a default, as the one before it has one", name)
		}
		macro.Params, macro.Defaults = append(macro.Params, name), append(macro.Defaults, preset)
	})
	p.depth -= len(macro.Params)
}

func (p *parser) callTag() Node {
	caller := &Macro{Name: "caller"}
	if p.is("(") {
		p.signature(caller)
	}
	call, ok := p.expression().(*Call)
	if !ok {
		p.fail("a call block needs a call, such as name()")
	}
	caller.Body = p.closedScope("endcall")
	call.Args.Names = append(call.Args.Names, "caller")
	call.Args.Keywords = append(call.Args.Keywords, caller)
	return &Print{call}
}

func (p *parser) blockTag() Node {
	block := &Block{Name: p.name(), Scoped: p.accept("scoped"), Required: p.accept("required")}
	block.Body = p.closedScope("endblock")
	p.accept(block.Name)
	return block
}

func (p *parser) seesContext() bool {
	return (p.is("with") || p.is("without")) && p.sees(1, "context")
}

// context parses an optional `with context` or `without context`.
func (p *parser) context(preset bool) bool {
	if !p.seesContext() {
		return preset
	}
	with := p.is("with")
	p.at += 2
	return with
}

func (p *parser) includeTag() Node {
	node := &Include{Path: p.expression()}
	if node.IgnoreMissing = p.accept("ignore"); node.IgnoreMissing {
		p.expect("missing")
	}
	node.WithContext = p.context(true)
	return node
}

func (p *parser) importTag() *Set {
	module := &Module{Path: p.expression()}
	p.expect("as")
	target := p.assign(&Name{p.name()})
	module.WithContext = p.context(false)
	return &Set{Target: target, Value: module, Private: true}
}

func (p *parser) fromTag() Node {
	node := &From{Module: &Module{Path: p.expression()}}
	p.expect("import")
	for more := true; more && !p.seesContext(); more = p.accept(",") {
		name := p.name()
		if strings.HasPrefix(name, "_") {
			p.fail("'%s' cannot be imported, as it starts with an underscore", name)
		}
		alias := name
		if p.accept("as") {
			alias = p.name()
		}
		node.Names, node.Aliases = append(node.Names, name), append(node.Aliases, alias)
	}
	p.assigned = append(p.assigned, node.Aliases...)
	node.Module.WithContext = p.context(false)
	return node
}
