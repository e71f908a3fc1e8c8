package journal

import (
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/brine/brine/reconcile/report"
)

const (
	controlsFile = "controls.json"
	controlsLock = "controls.lock"
)

// Controls are an operator's standing orders.
type Controls struct {
	Pauses []report.Pause `json:"pauses,omitempty"`
	// Pin is the commit to stay on, if there is one.
	Pin string `json:"pin,omitempty"`
}

// Controls reads the orders that stand now.
func (f Folder) Controls() (Controls, error) {
	c, err := load[Controls](f, controlsFile)
	now := time.Now()
	c.Pauses = slices.DeleteFunc(c.Pauses, func(p report.Pause) bool { return !p.Until.After(now) })
	return c, err
}

// EditControls changes the orders durably. It does not wait for a run.
func (f Folder) EditControls(edit func(*Controls)) error {
	lock := flock.New(f.path(controlsLock))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	c, err := f.Controls()
	if err != nil {
		return err
	}
	edit(&c)
	return save(f, controlsFile, c, durable)
}
