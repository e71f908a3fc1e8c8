package grains

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type serialArgs struct {
	Zone   string `arg:"zone" doc:"The zone."`
	Update bool   `arg:"update" doc:"Advance the serial, and keep it in a grain."`
}

// zoneSerial counts from the day's first serial, YYYYMMDD01, and never goes back.
func zoneSerial(ctx context.Context, c states.Caller, a *serialArgs) (value.Value, error) {
	name := strings.TrimSuffix("dnsserial_"+a.Zone, "_")
	next := time.Now().Format("20060102") + "01"
	if kept := c.Render.Grains().Get(name); value.Truthy(kept) {
		if !a.Update {
			return kept, nil
		}
		last, err := strconv.Atoi(value.String(kept))
		if err != nil {
			return nil, err
		}
		if value.String(kept) >= next {
			next = strconv.Itoa(last + 1)
		}
	}
	if !a.Update {
		return value.Str(next), nil
	}
	_, err := setAll(ctx, c, &setvals{Grains: kit.Texts(name, next)})
	return value.Str(next), err
}
