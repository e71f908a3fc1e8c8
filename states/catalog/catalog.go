// Package catalog lists the modules that brine ships.
package catalog

import (
	"slices"
	"sync"

	"github.com/brine/brine/states"
)

// Registry returns every state and function.
var Registry = sync.OnceValue(func() *states.Registry {
	return states.NewRegistry(slices.Concat(core(), files(), packages(), system(), software())...)
})
