package mask

import (
	"context"
	"log/slog"
)

// Logger returns a logger that masks each message and value, and then passes it to log.
func (s *Set) Logger(log *slog.Logger) *slog.Logger { return slog.New(handler{log.Handler(), s}) }

type handler struct {
	slog.Handler
	secrets *Set
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	if h.secrets.Empty() {
		return h.Handler.Handle(ctx, record)
	}
	masked := slog.NewRecord(record.Time, record.Level, h.secrets.Text(record.Message), record.PC)
	for attr := range record.Attrs {
		masked.AddAttrs(h.mask(attr))
	}
	return h.Handler.Handle(ctx, masked)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	masked := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		masked[i] = h.mask(attr)
	}
	return handler{h.Handler.WithAttrs(masked), h.secrets}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.secrets}
}

func (h handler) mask(attr slog.Attr) slog.Attr {
	switch v := attr.Value.Resolve(); v.Kind() {
	case slog.KindString, slog.KindAny, slog.KindGroup:
		if text := v.String(); h.secrets.Holds(text) {
			return slog.String(attr.Key, h.secrets.Text(text))
		}
	default: // counts and times are brine's own
	}
	return attr
}
