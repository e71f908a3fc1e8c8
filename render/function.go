package render

import (
	"context"
	"fmt"

	"github.com/brine/brine/render/args"
	"github.com/brine/brine/render/value"
)

// Function is an execution function. One table of them serves templates,
// `brine call`, guards, slots and module.run.
type Function struct {
	Name string
	Doc  string
	// Params describes the arguments.
	Params func() []args.Param
	Call   func(ctx context.Context, r *Renderer, given value.Args) (value.Value, error)
}

// Func returns a Function whose arguments decode into a copy of defaults.
func Func[A any](name, doc string, defaults A, call func(context.Context, *Renderer, *A) (value.Value, error)) Function {
	return Function{
		Name: name, Doc: doc,
		Params: func() []args.Param { return args.Describe(&defaults) },
		Call: func(ctx context.Context, r *Renderer, given value.Args) (value.Value, error) {
			bound := defaults
			if err := args.Bind(&bound, given); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return call(ctx, r, &bound)
		},
	}
}

// Function returns the execution function of that name, or nil.
func (r *Renderer) Function(name string) *Function { return r.functions().byName[name] }
