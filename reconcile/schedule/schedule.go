// Package schedule says when a node runs: a cron expression in UTC or a fixed
// interval, shifted by an offset that each node keeps for good.
package schedule

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const (
	minInterval = time.Second
	// splayShare is the part of the period over which nodes spread by default.
	splayShare = 5
	// periodSamples is how many gaps of a cron expression are searched for the shortest.
	periodSamples = 64
)

// Schedule is a series of times.
type Schedule struct {
	times cron.Schedule
	// period is the shortest gap between two of them.
	period time.Duration
	offset time.Duration
}

// interval counts from a fixed origin, so that restarts neither starve nor bunch the runs.
type interval time.Duration

func (i interval) Next(after time.Time) time.Time {
	return after.Truncate(time.Duration(i)).Add(time.Duration(i))
}

// Parse reads five cron fields, a name such as "@hourly", or "@every 30s".
func Parse(spec string) (Schedule, error) {
	spec = strings.Join(strings.Fields(spec), " ")
	if text, ok := strings.CutPrefix(spec, "@every "); ok {
		return parseInterval(text)
	}
	// The parser panics on some forms of this prefix, and local time skips and repeats runs.
	if strings.HasPrefix(spec, "TZ=") || strings.HasPrefix(spec, "CRON_TZ=") {
		return Schedule{}, errors.New("schedules are in UTC: remove the time zone")
	}
	times, err := cron.ParseStandard(spec)
	if err != nil {
		return Schedule{}, fmt.Errorf(`%w; write five cron fields, such as "*/5 * * * *", or "@every 30s"`, err)
	}
	at := times.Next(time.Unix(0, 0).UTC())
	if at.IsZero() {
		return Schedule{}, errors.New("it names a date that never comes")
	}
	s := Schedule{times: times}
	for range periodSamples {
		next := times.Next(at)
		if gap := next.Sub(at); s.period == 0 || gap > 0 && gap < s.period {
			s.period = gap
		}
		at = next
	}
	return s, nil
}

func parseInterval(text string) (Schedule, error) {
	period, err := time.ParseDuration(text)
	if err != nil {
		return Schedule{}, fmt.Errorf("%q is not a duration, such as 30s, 5m or 24h", text)
	}
	if period < minInterval {
		return Schedule{}, fmt.Errorf("the interval must be at least %s", minInterval)
	}
	return Schedule{times: interval(period), period: period}, nil
}

// DefaultSplay is the limit of a node's offset when the config sets none.
func (s Schedule) DefaultSplay() time.Duration { return s.period / splayShare }

// Splayed shifts the schedule by less than limit, by an amount that depends only on the node.
func (s Schedule) Splayed(node string, limit time.Duration) Schedule {
	if limit > 0 {
		sum := sha256.Sum256([]byte("splay\x00" + node))
		s.offset = time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(limit))
	}
	return s
}

// Next returns the first time that is later than after.
func (s Schedule) Next(after time.Time) time.Time {
	return s.times.Next(after.UTC().Add(-s.offset)).Add(s.offset)
}
