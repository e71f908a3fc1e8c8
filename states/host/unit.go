package host

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Systemd reports whether systemd is the running init system.
func (r *Reader) Systemd() bool {
	return Once(r, "systemd", func() bool { return r.Exists("/run/systemd/system") })
}

// OwnUnit returns the systemd service that brine runs in, or "".
func (r *Reader) OwnUnit() string {
	return Once(r, "own unit", func() string {
		groups, _ := r.ReadFile("/proc/self/cgroup") // without it, there is no unit
		for line := range strings.Lines(string(groups)) {
			line = strings.TrimSpace(line)
			systemds := strings.HasPrefix(line, "0::") || strings.Contains(line, ":name=systemd:")
			if systemds && r.Systemd() && strings.Contains(line, "/system.slice/") && strings.HasSuffix(line, ".service") {
				return path.Base(line)
			}
		}
		return ""
	})
}

// deadlockPatience is how often a running command is checked for awaitsOwnUnit.
const deadlockPatience = time.Second

var errAwaitsBrine = errors.New("brine left this command running, since it waits for brine to stop")

// awaitsOwnUnit reports whether a process, or one below it, is a systemctl that
// waits for brine's unit to stop. brine would wait for it in turn.
func (r *Reader) awaitsOwnUnit(pid int) bool {
	unit := r.OwnUnit()
	if unit == "" {
		return false
	}
	line, _ := r.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // it may have just ended
	words := strings.Split(string(line), "\x00")
	ends := func(word string) bool { return word == "stop" || word == "--now" || strings.HasSuffix(word, "restart") }
	names := func(word string) bool { return word == unit || word+".service" == unit }
	if path.Base(words[0]) == "systemctl" {
		return slices.ContainsFunc(words, ends) && slices.ContainsFunc(words, names) && !slices.Contains(words, "--no-block")
	}
	children, _ := r.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	return slices.ContainsFunc(strings.Fields(string(children)), func(child string) bool {
		pid, err := strconv.Atoi(child)
		return err == nil && r.awaitsOwnUnit(pid)
	})
}

// Defer keeps a command that would end brine itself for RunDeferred.
func (w *Writer) Defer(c Command) {
	deferred := w.deferred()
	w.mu.Lock()
	defer w.mu.Unlock()
	*deferred = append(*deferred, c)
}

// RunDeferred runs what Defer kept. Call it last, once the run is recorded and printed.
func (w *Writer) RunDeferred(ctx context.Context) error {
	var failures []error
	for _, c := range *w.deferred() {
		// A command that stops brine's unit may be ended by that same stop.
		if out, err := w.Run(context.WithoutCancel(ctx), c); err != nil || out.Code > 0 {
			failures = append(failures, errors.Join(err, errors.New(strings.Join(c.Args, " ")+" failed: "+out.Stderr)))
		}
	}
	return errors.Join(failures...)
}

func (w *Writer) deferred() *[]Command {
	return Once(w.Reader, "deferred commands", func() *[]Command { return new([]Command) })
}
