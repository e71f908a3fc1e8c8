package states

import (
	"context"
	"fmt"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
)

// Module is what one package adds to brine.
type Module struct {
	States    []Definition
	Functions []Function
}

// Definition is a state function, such as file.managed.
type Definition struct {
	Name string
	Doc  string
	// New returns the arguments, holding their defaults.
	New func() State
	// Unsupported lists arguments that Salt implements and brine does not. A
	// true value for one fails the state.
	Unsupported []string
	// Ignored lists Salt's arguments that make no difference here.
	Ignored []string
	// Strict refuses unknown arguments, as Salt does for a function with no **kwargs.
	Strict bool
	// Removes marks a state that wants its resources gone, so it leaves no orphan.
	Removes bool
	// Edits marks a state that owns only a part of its resources.
	Edits bool
	// Forwards marks a state that hands unknown arguments on, so none is a mistake.
	Forwards bool
	// Concurrent marks a state whose Do leaves the renderer alone, so that
	// `parallel` can run others meanwhile.
	Concurrent bool
}

// Function is an execution function that looks at the machine, or changes it.
type Function struct {
	Name string
	Doc  string
	// Params describes the arguments.
	Params func() []args.Param
	call   func(context.Context, Caller, value.Args) (value.Value, error)
}

// Caller is what a Function can reach.
type Caller struct {
	Host   *host.Writer
	Render *render.Renderer
}

// Func returns a Function whose arguments decode into a copy of defaults.
func Func[A any](name, doc string, defaults A, call func(context.Context, Caller, *A) (value.Value, error)) Function {
	return Function{
		Name: name, Doc: doc,
		Params: func() []args.Param { return args.Describe(&defaults) },
		call: func(ctx context.Context, caller Caller, given value.Args) (value.Value, error) {
			bound := defaults
			if err := args.Bind(&bound, given); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return call(ctx, caller, &bound)
		},
	}
}

// Registry is every state and function that brine has.
type Registry struct {
	Module
	byName map[string]*Definition
}

// NewRegistry joins modules.
func NewRegistry(modules ...Module) *Registry {
	r := &Registry{byName: map[string]*Definition{}}
	for _, module := range modules {
		r.States = append(r.States, module.States...)
		r.Functions = append(r.Functions, module.Functions...)
	}
	for i := range r.States {
		r.byName[r.States[i].Name] = &r.States[i]
	}
	return r
}

// Definition returns the state function of that name, or nil.
func (r *Registry) Definition(name string) *Definition { return r.byName[name] }

// Bind returns the functions in the form that a renderer takes, acting on machine.
func (r *Registry) Bind(machine *host.Writer) []render.Function {
	bound := make([]render.Function, len(r.Functions))
	for i, f := range r.Functions {
		bound[i] = render.Function{
			Name: f.Name, Doc: f.Doc, Params: f.Params,
			Call: func(ctx context.Context, renderer *render.Renderer, given value.Args) (value.Value, error) {
				return f.call(ctx, Caller{Host: machine, Render: renderer}, given)
			},
		}
	}
	return bound
}
