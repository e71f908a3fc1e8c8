package pkg

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brine/brine/states/rig"
)

// pairOf draws two versions that share a start, since most others differ at once.
func pairOf(t *rapid.T, start, end string) (a, b string) {
	shared := rapid.StringMatching(start).Draw(t, "start")
	return shared + rapid.StringMatching(end).Draw(t, "a"), shared + rapid.StringMatching(end).Draw(t, "b")
}

func TestOrderAgreesWithDpkg(t *testing.T) {
	rig.NeedPrograms(t, "dpkg")
	rapid.Check(t, func(t *rapid.T) {
		a, b := pairOf(t, `([01]:)?[0-2][01a.+~]{0,3}`, `[019aZ.+~]{0,3}(-[01a~]{1,2})?`)
		relation := []string{"lt", "eq", "gt"}[system{manager: apt{}}.order(a, b, false)+1]
		if out, err := exec.Command("dpkg", "--compare-versions", a, relation, b).CombinedOutput(); err != nil {
			t.Fatalf("dpkg denies %s %s %s: %v %s", a, relation, b, err, out)
		}
	})
}

func TestOrderAgreesWithRPM(t *testing.T) {
	rig.NeedPrograms(t, "rpm")
	rapid.Check(t, func(t *rapid.T) {
		a, b := pairOf(t, `([01]:)?[0-2][01a._~^]{0,3}`, `[019aZ._~^]{0,3}-[01a~]{1,2}`)
		out, err := exec.Command("rpm", "--eval", "%{lua:print(rpm.vercmp('"+a+"', '"+b+"'))}").Output()
		if got := (system{manager: dnf{}}).order(a, b, false); err != nil || strings.TrimSpace(string(out)) != strconv.Itoa(got) {
			t.Fatalf("%s against %s is %d, and rpm says %s (%v)", a, b, got, out, err)
		}
	})
}

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		manager         manager
		version, wanted string
		meets           bool
	}{
		{apt{}, "1.0-1", "1.0-1", true},
		{apt{}, "1.0-1", "1.0", false},
		{dnf{}, "1.0-1", "1.0", true},
		{apt{}, "2:1.0-1", "1.0-1", true},
		{apt{}, "2:1.0-1", "1:1.0-1", false},
		{apt{}, "2:1.0-1", "1.*", true},
		{apt{}, "2:1.0-1", ">3", true},
		{apt{}, "1.5", ">= 1.5, <2", true},
		{apt{}, "2.0", ">=1.5,<<2", false},
		{apt{}, "1.5", "!=1.5", false},
		{apt{}, "1.6", "!=1.5", true},
		{apt{}, "1.5", "<=1.5", true},
		{apt{}, "1.5", ">1.5", false},
	} {
		wanted, err := parseConditions(c.wanted)
		if got := (system{manager: c.manager}).meets([]string{c.version}, wanted, nil); err != nil || got != c.meets {
			t.Errorf("%T: %s meets %q: got %v (%v)", c.manager, c.version, c.wanted, got, err)
		}
	}
	for _, bad := range []string{"=>1", "1,", "1 2", "1.0-", "-1", "1/stable"} {
		if _, err := parseConditions(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
