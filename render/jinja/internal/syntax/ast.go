// Package syntax turns Jinja source into a tree.
package syntax

import "github.com/brine/brine/render/value"

// Expr is an expression.
type Expr interface{ expr() }

type (
	// Literal is a constant.
	Literal struct{ Value value.Value }
	// Name is a variable.
	Name struct{ Name string }
	// List is [a, b].
	List struct{ Items []Expr }
	// Tuple is (a, b).
	Tuple struct{ Items []Expr }
	// Dict is {k: v}.
	Dict struct{ Keys, Values []Expr }
	// Attr is of.name.
	Attr struct {
		Of   Expr
		Name string
	}
	// Item is of[key].
	Item struct{ Of, Key Expr }
	// Slice is of[start:stop:step]. A bound left out is the literal None.
	Slice struct{ Of, Start, Stop, Step Expr }
	// Unary is -x, +x or not x.
	Unary struct {
		Op string
		Of Expr
	}
	// Binary is arithmetic, `and` or `or`.
	Binary struct {
		Op          string
		Left, Right Expr
	}
	// Concat is a ~ b ~ c.
	Concat struct{ Parts []Expr }
	// Compare is a chain such as a < b <= c. It has one more operand than operators.
	Compare struct {
		Ops      []string
		Operands []Expr
	}
	// Conditional is `then if test else otherwise`. Else may be nil.
	Conditional struct{ Test, Then, Else Expr }
	// Call is of(args).
	Call struct {
		Of   Expr
		Args Args
	}
	// Filter is `of|name(args)` or, with IsTest, `of is name(args)`.
	Filter struct {
		Of     Expr
		Name   string
		Args   Args
		IsTest bool
		Line   int
	}
	// Capture is the text that a body writes.
	Capture struct{ Body Scope }
	// Macro is a macro, or the body of a call block. A default may be nil.
	Macro struct {
		Name     string
		Params   []string
		Defaults []Expr
		Body     Scope
	}
	// Module is an imported template.
	Module struct {
		Path        Expr
		WithContext bool
	}
)

// Args are the arguments of a call, filter or test.
type Args struct {
	Positional []Expr
	Names      []string
	Keywords   []Expr
	Star       Expr
	StarStar   Expr
}

// Scope is a body with variables of its own.
type Scope struct {
	Body     []Statement
	Assigned []string // may repeat
}

// Statement is a piece of a template and the line it starts on.
type Statement struct {
	Line int
	Node Node
}

// Node is what a statement does.
type Node interface{ node() }

type (
	// Text is written as it stands.
	Text struct{ Text string }
	// Print writes a value.
	Print struct{ Value Expr }
	// Do evaluates a value for its effects.
	Do struct{ Value Expr }
	// If runs the body of its first true branch. An else branch has no test.
	If struct{ Branches []Branch }
	// For is a loop. Test may be nil.
	For struct {
		Target, Items, Test Expr
		Recursive           bool
		Body, Else          Scope
	}
	// Jump is break or continue.
	Jump struct{ Break bool }
	// Set assigns to a Name, a Tuple of targets or the Attr of a namespace.
	Set struct {
		Target, Value Expr
		Private       bool // importers of this template do not see it
	}
	// With runs a body with further variables.
	With struct {
		Targets, Values []Expr
		Body            Scope
	}
	// Autoescape runs a body with HTML escaping on or off.
	Autoescape struct {
		On   bool
		Body Scope
	}
	// From binds each of a module's Names to its alias.
	From struct {
		Module         *Module
		Names, Aliases []string
	}
	// Include writes another template's output.
	Include struct {
		Path                       Expr
		WithContext, IgnoreMissing bool
	}
	// Extends names the parent template.
	Extends struct{ Path Expr }
	// Block is a part that a child template may replace.
	Block struct {
		Name             string
		Scoped, Required bool
		Body             Scope
	}
)

// Branch is one arm of an If.
type Branch struct {
	Line int
	Test Expr
	Body []Statement
}

func (*Literal) expr()     {}
func (*Name) expr()        {}
func (*List) expr()        {}
func (*Tuple) expr()       {}
func (*Dict) expr()        {}
func (*Attr) expr()        {}
func (*Item) expr()        {}
func (*Slice) expr()       {}
func (*Unary) expr()       {}
func (*Binary) expr()      {}
func (*Concat) expr()      {}
func (*Compare) expr()     {}
func (*Conditional) expr() {}
func (*Call) expr()        {}
func (*Filter) expr()      {}
func (*Capture) expr()     {}
func (*Macro) expr()       {}
func (*Module) expr()      {}

func (*Text) node()       {}
func (*Print) node()      {}
func (*Do) node()         {}
func (*If) node()         {}
func (*For) node()        {}
func (*Jump) node()       {}
func (*Set) node()        {}
func (*With) node()       {}
func (*Autoescape) node() {}
func (*From) node()       {}
func (*Include) node()    {}
func (*Extends) node()    {}
func (*Block) node()      {}
