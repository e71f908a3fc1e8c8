package pkg

import (
	"maps"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/kit"
)

// versions maps packages to their versions. rpm allows several, as of a kernel.
type versions map[string][]string

func (v versions) text(name string) string { return strings.Join(v[name], ",") }

// changesSince returns the old and new version of each package that differs.
func (v versions) changesSince(old versions) *value.Dict {
	differing := map[string]bool{}
	for _, side := range []versions{old, v} {
		for name := range side {
			if !slices.Equal(old[name], v[name]) {
				differing[name] = true
			}
		}
	}
	changes := value.NewDict(len(differing))
	for _, name := range slices.Sorted(maps.Keys(differing)) {
		changes.Set(name, oldAndNew(old.text(name), v.text(name)))
	}
	return changes
}

func oldAndNew(from, to string) *value.Dict { return kit.Texts("old", from, "new", to) }

// database is what the machine has. Its names are canonical.
type database struct {
	installed versions
	// broken packages are unpacked or half set up.
	broken versions
	// leftover packages are removed, but for their configuration files.
	leftover versions
	held     map[string]bool
	// provided holds the other names that installed packages answer to.
	provided map[string]bool
}

func newDatabase() *database {
	return &database{installed: versions{}, broken: versions{}, leftover: versions{}, held: map[string]bool{}, provided: map[string]bool{}}
}

// present returns the packages that have programs on the machine.
func (d *database) present() versions {
	all := maps.Clone(d.installed)
	maps.Copy(all, d.broken)
	return all
}
