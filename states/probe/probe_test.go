package probe

import (
	"testing"

	"github.com/brine/brine/render/value"
)

func TestUsageKeepsSpacesInNames(t *testing.T) {
	got := parseUsage("Filesystem 1024-blocks Used Available Capacity Mounted on\n//nas/team share 100 40 60 40% /mnt/team share\n")
	want := "{'/mnt/team share': {'filesystem': '//nas/team share', '1K-blocks': '100', 'used': '40', 'available': '60', 'capacity': '40%'}}"
	if value.Repr(got) != want {
		t.Errorf("got %s", value.Repr(got))
	}
}
