package pkg

import (
	"slices"
	"testing"

	"github.com/brine/brine/render/value"
)

func TestAnEmptyNameInPkgsIsLeftOut(t *testing.T) {
	var listed packages
	if err := listed.DecodeArg(value.Strs([]string{"", "libpq-dev"})); err != nil || !slices.Equal(listed.names(), []string{"libpq-dev"}) {
		t.Errorf("got %v, %v", listed, err)
	}
}
