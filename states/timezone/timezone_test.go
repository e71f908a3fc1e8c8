package timezone

import (
	"strings"
	"testing"

	"github.com/brine/brine/states/rig"
)

func TestAnswersFollowTheMachinesZone(t *testing.T) {
	m := rig.Throwaway(t)
	m.Sh("ln -sf /usr/share/zoneinfo/Asia/Tokyo /etc/localtime")
	for function, want := range map[string]string{"get_zone": `"Asia/Tokyo"`, "get_zonecode": `"JST"`, "get_offset": `"+0900"`} {
		if got := m.Call("timezone." + function); !strings.Contains(got.Stdout, want) {
			t.Errorf("%s: got %s%s, want %s", function, got.Stdout, got.Stderr, want)
		}
	}
}
