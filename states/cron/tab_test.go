package cron

import (
	"slices"
	"testing"
)

// Whatever a state is given, its job is read back as exactly one job, which it then leaves alone.
func FuzzJobSettles(f *testing.F) {
	f.Add("/bin/true  --flag A=1", "random", "", "one\n\n# two\n", false)
	f.Add("echo SALT_CRON_IDENTIFIER:x", "5:10", "", "DISABLED#1 1 1 1 1 x", true)
	f.Add("/bin/true", "*", "@reboot", " * * * * * /bin/other", false)
	f.Fuzz(func(t *testing.T, command, minute, special, comment string, disabled bool) {
		state := present{
			naming: naming{Name: command, Special: special}, Comment: &comment, Commented: disabled,
			Minute: minute, Hour: "*", DayMonth: "*", Month: "*", DayWeek: "*",
		}
		if state.Validate() != nil {
			return
		}
		text := tab{jobs: []*job{state.job(&job{})}}.String()
		read := parseTab("root", text)
		if len(read.jobs) != 1 || len(read.variables)+len(read.stray) > 0 || !state.picks(read.jobs[0]) {
			t.Fatalf("%q is read as %+v", text, read)
		}
		if again := state.job(read.jobs[0]).render(); !slices.Equal(again, read.jobs[0].render()) {
			t.Errorf("%q would become %q", text, again)
		}
	})
}
