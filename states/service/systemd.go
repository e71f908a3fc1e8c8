package service

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type systemd struct {
	host  *host.Reader
	graph *states.Graph
}

// unit holds a unit's properties, as `systemctl show` names them.
type unit map[string]string

const properties = "--property=Id,LoadState,ActiveState,UnitFileState,NeedDaemonReload,KillMode,MainPID"

func unitName(name string) string {
	switch path.Ext(name) {
	case ".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope":
		return name
	}
	return name + ".service"
}

func (s systemd) status(ctx context.Context, name, _ string) (status, error) {
	u, err := s.unit(ctx, name)
	if err != nil {
		return status{}, err
	}
	now := status{
		exists:    u["LoadState"] != "not-found",
		running:   slices.Contains([]string{"active", "reloading", "refreshing"}, u["ActiveState"]),
		unsettled: u["ActiveState"] == "activating" || u["ActiveState"] == "deactivating",
		stale:     u["NeedDaemonReload"] == "yes",
		own:       s.endsBrine(u),
	}
	if !now.exists {
		// A unit whose file is gone runs on, and one whose file is new may be unknown so far.
		now.stale = s.host.Exists("/etc/systemd/system/"+u["Id"]) || s.host.Exists(script(u["Id"]))
		now.exists = now.stale || now.running
	}
	now.boot, err = s.boot(ctx, u)
	return now, err
}

func (s systemd) endsBrine(u unit) bool {
	if u["Id"] != s.host.OwnUnit() {
		return false
	}
	// cron and sshd leave their children alone when they stop.
	self, _ := s.host.Readlink("/proc/self")
	return u["KillMode"] != "process" || u["MainPID"] == self
}

// boot reads the links themselves, since systemd repeats what it saw at its last reload.
func (s systemd) boot(ctx context.Context, u unit) (bootSetting, error) {
	switch state := u["UnitFileState"]; {
	case (state == "generated" || state == "") && s.host.Exists(script(u["Id"])):
		return sysV{s.host}.boot(ctx, strings.TrimSuffix(u["Id"], ".service"))
	case slices.Contains([]string{"static", "indirect", "generated", "transient", "enabled-runtime"}, state):
		return bootFixed, nil
	}
	linked, err := host.Memo(s.host, "enabled units", s.linkedUnits)
	if linked[u["Id"]] {
		return bootOn, err
	}
	return bootOff, err
}

// linkedUnits lists the units that enabling has linked to: as a dependency of another, or by an alias.
func (s systemd) linkedUnits() (map[string]bool, error) {
	const folder = "/etc/systemd/system/"
	entries, err := s.host.ReadDir(folder)
	if host.IsAbsent(err) {
		return nil, nil
	}
	linked := map[string]bool{}
	for _, entry := range entries {
		switch path.Ext(entry.Name()) {
		case ".wants", ".requires", ".upholds":
			links, _ := s.host.ReadDir(folder + entry.Name()) // systemd too skips one that is no folder
			for _, link := range links {
				linked[link.Name()] = true
			}
		default:
			if target, err := s.host.Readlink(folder + entry.Name()); err == nil && path.Base(target) != entry.Name() {
				linked[path.Base(target)] = true
			}
		}
	}
	return linked, err
}

// survey is what systemd has said since the machine last changed.
type survey struct {
	mu    sync.Mutex
	units map[string]unit
}

// unit asks about a unit together with the run's later ones. The first question
// takes them all. After a change they start small and grow, so that a run which
// starts many services does not ask about all of them after each.
func (s systemd) unit(ctx context.Context, name string) (unit, error) {
	known, _ := host.Memo(s.host, "units", func() (*survey, error) { return &survey{units: map[string]unit{}}, nil })
	known.mu.Lock()
	defer known.mu.Unlock()
	name = unitName(name)
	if u, ok := known.units[name]; ok {
		return u, nil
	}
	batch := []string{name}
	if s.graph != nil {
		limit := 4 * len(known.units)
		managed := host.Once(s.host, "managed units", func() []string {
			limit = len(s.graph.Nodes)
			return s.managedUnits()
		})
		later := managed[slices.Index(managed, name)+1:]
		batch = append(batch, later[:min(limit, len(later))]...)
	}
	units, err := s.show(ctx, batch)
	for i, u := range units {
		known.units[batch[i]] = u
	}
	return known.units[name], err
}

func (s systemd) managedUnits() []string {
	var names []string
	for _, name := range s.graph.Managed(states.KindService) {
		// systemctl refuses a whole question for one bad name, such as a template's.
		if (&named{name}).Validate() == nil && !strings.Contains(unitName(name), "@.") {
			names = append(names, unitName(name))
		}
	}
	return names
}

func (s systemd) show(ctx context.Context, names []string) ([]unit, error) {
	out, err := s.host.Ask(ctx, host.Argv(append([]string{"systemctl", "show", properties, "--"}, names...)...))
	if err != nil {
		return nil, err
	}
	var units []unit
	for block := range strings.SplitSeq(strings.TrimSpace(out), "\n\n") {
		u := unit{}
		for line := range strings.SplitSeq(block, "\n") {
			key, text, _ := strings.Cut(line, "=")
			u[key] = text
		}
		units = append(units, u)
	}
	if len(units) != len(names) || units[0]["Id"] == "" {
		return nil, fmt.Errorf("systemctl did not describe the %d units that it was asked about", len(names))
	}
	return units, nil
}

func (s systemd) control(ctx context.Context, w *host.Writer, order, name string, noBlock bool) error {
	now, err := s.catchUp(ctx, w, name)
	if err != nil {
		return err
	}
	if now.own && order != "start" && order != "reload" {
		w.Defer(host.Argv("systemctl", order, "--no-block", "--", unitName(name)))
		return nil
	}
	if !now.running && order != "stop" {
		// A unit that hit its start limit stays down until this. It fails for one that is not loaded.
		_ = systemctl(ctx, w, "reset-failed", "--", unitName(name))
	}
	if noBlock {
		return systemctl(ctx, w, order, "--no-block", "--", unitName(name))
	}
	return systemctl(ctx, w, order, "--", unitName(name))
}

func (s systemd) setBoot(ctx context.Context, w *host.Writer, name string, enable bool) error {
	if _, err := s.catchUp(ctx, w, name); err != nil {
		return err
	}
	u, err := s.unit(ctx, name)
	if err != nil {
		return err
	}
	// By its Id, because systemctl refuses to enable an alias.
	return systemctl(ctx, w, either(enable, "enable", "disable"), "--", u["Id"])
}

// catchUp has systemd read the unit's files again if they changed.
func (s systemd) catchUp(ctx context.Context, w *host.Writer, name string) (status, error) {
	now, err := s.status(ctx, name, "")
	if err == nil && now.stale {
		err = systemctl(ctx, w, "daemon-reload")
	}
	return now, err
}

func (s systemd) list(ctx context.Context) ([]string, error) {
	out, err := s.host.Ask(ctx, host.Argv("systemctl", "list-unit-files", "--no-legend", "--full"))
	var names []string
	for line := range strings.Lines(out) {
		if name, _, _ := strings.Cut(line, " "); !strings.Contains(name, "@.") {
			names = append(names, strings.TrimSuffix(name, ".service"))
		}
	}
	slices.Sort(names)
	return names, err
}

// systemctl's own complaint makes the best comment.
func systemctl(ctx context.Context, w *host.Writer, args ...string) error {
	return kit.Run(append([]string{"systemctl", "--no-ask-password"}, args...)...)(ctx, w)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
