package kit

import (
	"context"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

// Option returns a setting from the minion's options, the grains or the pillar.
func Option(ctx context.Context, r *render.Renderer, name, fallback string) (string, error) {
	setting, err := r.Call(ctx, "config.get", value.Args{Positional: []value.Value{value.Str(name)}})
	if err != nil || !value.Truthy(setting) {
		return fallback, err
	}
	return value.String(setting), nil
}

// Family returns the os_family grain.
func Family(r *render.Renderer) string {
	family, _ := value.AsString(r.Grains().Get("os_family"))
	return family
}
