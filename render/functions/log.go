package functions

import (
	"context"
	"log/slog"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
)

type logArgs struct {
	Message value.Value `arg:"message,required" doc:"The message."`
}

func logFunctions() []render.Function {
	at := func(name string, level slog.Level) render.Function {
		return render.Func("log."+name, "Logs a message at the level "+level.String()+".", logArgs{},
			func(ctx context.Context, r *render.Renderer, a *logArgs) (value.Value, error) {
				if r.Log().Enabled(ctx, level) {
					r.Log().Log(ctx, level, value.String(a.Message))
				}
				return value.Bool(true), nil
			})
	}
	return []render.Function{
		at("debug", slog.LevelDebug), at("info", slog.LevelInfo), at("warning", slog.LevelWarn),
		at("error", slog.LevelError), at("critical", slog.LevelError), at("exception", slog.LevelError),
	}
}
