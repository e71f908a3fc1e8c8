// Package service runs, stops, enables and masks services, under systemd or
// with SysV init scripts.
package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// Module returns the service states and functions.
func Module() states.Module {
	ignored := []string{"timeout", "full_restart"}
	unsupported := []string{"beacon", "root"}
	return states.Module{
		States: []states.Definition{
			{
				Name: "service.running", Doc: "Keeps a service running. A watched change restarts or reloads it.",
				New: func() states.State { return &running{} }, Ignored: ignored, Unsupported: unsupported,
			},
			{
				Name: "service.dead", Doc: "Keeps a service stopped.",
				New: func() states.State { return &dead{} }, Ignored: ignored, Unsupported: unsupported, Removes: true,
			},
			{
				Name: "service.enabled", Doc: "Has a service start at boot.",
				New: func() states.State { return &atBoot{enable: true} }, Unsupported: unsupported, Edits: true,
			},
			{
				Name: "service.disabled", Doc: "Keeps a service from starting at boot.",
				New: func() states.State { return &atBoot{} }, Unsupported: unsupported, Removes: true,
			},
			{
				Name: "service.masked", Doc: "Keeps a systemd unit from being started at all.",
				New: func() states.State { return &masking{mask: true} }, Strict: true, Removes: true,
			},
			{
				Name: "service.unmasked", Doc: "Lifts the mask from a systemd unit.",
				New: func() states.State { return &masking{} }, Strict: true, Edits: true,
			},
		},
		Functions: functions(),
	}
}

// named is the argument that every state and function here has.
type named struct {
	Name string `arg:"name,required" doc:"The service. Under systemd, any unit; .service may be left out."`
}

func (n *named) Manages() []states.Resource { return []states.Resource{n.resource()} }

func (n *named) resource() states.Resource {
	return states.Resource{Kind: states.KindService, Name: strings.TrimSuffix(n.Name, ".service")}
}

// maxName leaves room for a suffix within systemd's limit.
const maxName = 240

func (n *named) Validate() error {
	if n.Name == "" || n.Name[0] == '-' || len(n.Name) > maxName || strings.ContainsAny(n.Name, "/*?[\x00\r\n") {
		return fmt.Errorf("%q is not the name of a service: give one name, with no path or wildcard", n.Name)
	}
	return nil
}

func (n *named) unavailable() *states.Missing {
	return &states.Missing{Resource: n.resource(), Message: "The named service " + n.Name + " is not available"}
}

// awaited plans for a service that does not exist, and is to be started or enabled.
func (n *named) awaited(done string) states.Plan {
	return kit.OnTrust("Service "+n.Name+" not present; if created in this state run, it would have been "+done, n.unavailable())
}

// bootSetting is whether a service starts at boot.
type bootSetting int

const (
	bootOff bootSetting = iota
	bootOn
	// bootFixed is a unit that enabling and disabling do not affect, such as a static one.
	bootFixed
)

func (b bootSetting) satisfies(enable bool) bool { return b == bootFixed || (b == bootOn) == enable }

// status is what an init system knows of a service.
type status struct {
	exists, running bool
	// unsettled is a service on its way up or down, as one that keeps crashing is.
	unsettled bool
	// stale says that systemd has yet to read the unit's files as they are now.
	stale bool
	// own is a service whose stop would end this run.
	own  bool
	boot bootSetting
}

// initSystem is systemd or SysV init.
type initSystem interface {
	// status looks at a service. pattern, if any, finds its process where the init system may not.
	status(ctx context.Context, name, pattern string) (status, error)
	// control gives an order: start, stop, restart, reload or force-reload.
	control(ctx context.Context, w *host.Writer, order, name string, noBlock bool) error
	setBoot(ctx context.Context, w *host.Writer, name string, enable bool) error
	list(ctx context.Context) ([]string, error)
}

var (
	errNoInit = errors.New("no init system answers: systemd is installed but not running, as in a container or a chroot")
	// errRefused is an init script's failure, of which it says no more.
	errRefused = errors.New("the init script failed")
)

// detect returns the running init system. graph, which may be nil, lists the services to ask about together.
func detect(h *host.Reader, graph *states.Graph) (initSystem, error) {
	if h.Systemd() {
		return systemd{h, graph}, nil
	}
	// /run/initctl is where a running SysV init listens.
	if _, installed := h.LookPath("systemctl"); installed && !h.Exists("/run/initctl") {
		return nil, errNoInit
	}
	return sysV{h}, nil
}

// look returns the init system and what it knows of a service.
func look(ctx context.Context, env *states.Env, name, pattern string) (initSystem, status, error) {
	system, err := detect(env.Host, env.Graph)
	if err != nil {
		return nil, status{}, err
	}
	now, err := system.status(ctx, name, pattern)
	return system, now, err
}
