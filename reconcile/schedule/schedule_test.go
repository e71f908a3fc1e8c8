package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2030, 3, 1, 12, 0, 10, 0, time.UTC)

func parse(t *testing.T, spec string) Schedule {
	t.Helper()
	s, err := Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNext(t *testing.T) {
	for _, c := range []struct {
		spec, next string
		splay      time.Duration
	}{
		{"*/5 * * * *", "2030-03-01T12:05:00Z", time.Minute},
		{"@every 30s", "2030-03-01T12:00:30Z", 6 * time.Second},
		{" @daily\t", "2030-03-02T00:00:00Z", 24 * time.Hour / 5},
		{"0,10 3 * * *", "2030-03-02T03:00:00Z", 2 * time.Minute},
	} {
		s := parse(t, c.spec)
		elsewhere := noon.In(time.FixedZone("", 5*3600))
		if got := s.Next(elsewhere).Format(time.RFC3339); got != c.next || s.DefaultSplay() != c.splay {
			t.Errorf("%q: next at %s with splay %s, want %s with %s", c.spec, got, s.DefaultSplay(), c.next, c.splay)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for spec, want := range map[string]string{
		"":            "five cron fields",
		"* * * * * *": "five cron fields",
		"@reboot":     "five cron fields",
		"CRON_TZ=UTC": "in UTC",
		"0 0 30 2 *":  "never comes",
		", * * * *":   "never comes",
		"@every 0s":   "at least 1s",
		"@every -5m":  "at least 1s",
		"@every 1d":   "not a duration",
	} {
		if _, err := Parse(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", spec, err, want)
		}
	}
}

func TestSplaySpreadsNodesAndKeepsThePeriod(t *testing.T) {
	base := parse(t, "*/5 * * * *")
	seconds := map[int]bool{}
	for i := range 600 {
		s := base.Splayed(fmt.Sprint("web", i), time.Minute)
		first := s.Next(noon.Add(time.Minute))
		if first.Minute() != 5 {
			t.Fatalf("web%d runs at %s, outside its splay", i, first)
		}
		if gap := s.Next(first).Sub(first); gap != 5*time.Minute {
			t.Fatalf("web%d runs again after %s", i, gap)
		}
		seconds[first.Second()] = true
	}
	if len(seconds) < 55 {
		t.Errorf("600 nodes use only %d of 60 seconds", len(seconds))
	}
}
