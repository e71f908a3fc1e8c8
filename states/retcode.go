package states

import (
	"context"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

type commandFailedKey struct{}

// CallCommand calls a function, and also says whether it is one of cmd's whose
// command failed. The answer does not show that: cmd.run returns only output.
func CallCommand(ctx context.Context, renderer *render.Renderer, name string, given value.Args) (answer value.Value, failed bool, err error) {
	if strings.HasPrefix(name, "cmd.") {
		ctx = context.WithValue(ctx, commandFailedKey{}, &failed)
	}
	answer, err = renderer.Call(ctx, name, given)
	return answer, failed, err
}

// NoteCommandFailed tells the CallCommand that ctx came through, if any.
func NoteCommandFailed(ctx context.Context) {
	if failed, ok := ctx.Value(commandFailedKey{}).(*bool); ok {
		*failed = true
	}
}
