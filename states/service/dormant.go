package service

import (
	"context"
	"errors"
	"slices"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

// ask is look for a function that changes nothing. Where no init system runs, as while
// an image is built, files still say which services exist and which will start at boot.
func (n *named) ask(ctx context.Context, c states.Caller, pattern string) (status, error) {
	_, now, err := n.look(ctx, c, pattern)
	if !errors.Is(err, errNoInit) {
		return now, err
	}
	if now, err = (sysV{c.Host.Reader}).status(ctx, n.Name, pattern); now.exists || err != nil {
		return now, err
	}
	id := unitName(n.Name)
	now.exists = hasUnitFile(c.Host.Reader, id)
	now.boot, err = systemd{host: c.Host.Reader}.boot(ctx, unit{"Id": id})
	return now, err
}

func hasUnitFile(h *host.Reader, id string) bool {
	return slices.ContainsFunc([]string{"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"}, func(prefix string) bool {
		return h.Exists(prefix + "/systemd/system/" + id)
	})
}
