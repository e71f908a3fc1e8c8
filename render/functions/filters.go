package functions

import (
	"context"
	"errors"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

// evaluate returns the value of a Jinja expression, in which a, b and c are the operands.
// It serves the functions that Salt also offers as filters.
func evaluate(ctx context.Context, r *render.Renderer, expression string, operands ...value.Value) (value.Value, error) {
	result := &value.List{}
	vars := value.DictOf(value.Pair("result", result))
	for i, operand := range operands {
		vars.Set(string(rune('a'+i)), either(operand, value.None))
	}
	_, err := r.Template(ctx, render.Template{Name: "filter", Text: "{% do result.append(" + expression + ") %}", Vars: vars})
	if err != nil {
		return nil, errors.New(render.Faults(err)[0].Message)
	}
	return result.Items[0], nil
}
