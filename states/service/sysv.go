package service

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/states/host"
)

// sysV drives the scripts in /etc/init.d, with Debian's tools.
type sysV struct{ host *host.Reader }

func script(name string) string { return "/etc/init.d/" + strings.TrimSuffix(name, ".service") }

func (s sysV) status(ctx context.Context, name, pattern string) (status, error) {
	if info, _ := s.host.Stat(script(name)); !info.IsRegular() {
		return status{}, nil
	}
	question := host.Argv("service", name, "status")
	if pattern != "" {
		question = host.Argv("pgrep", "--full", "--", pattern)
	}
	out, err := s.host.Query(ctx, question)
	if err != nil {
		return status{}, err
	}
	boot, err := s.boot(ctx, name)
	return status{exists: true, running: out.Code == 0, boot: boot}, err
}

func (s sysV) boot(ctx context.Context, name string) (bootSetting, error) {
	level := host.Once(s.host, "runlevel", func() string {
		out, _ := s.host.Ask(ctx, host.Argv("runlevel")) // a machine that cannot say is at Debian's default
		if levels := strings.Fields(out); len(levels) == 2 {
			return levels[1]
		}
		return "2"
	})
	links, err := host.Memo(s.host, "start links", func() ([]string, error) {
		return s.host.Glob("/etc/rc[S" + level + "].d/S[0-9][0-9]*")
	})
	if slices.ContainsFunc(links, func(link string) bool { return path.Base(link)[len("S00"):] == name }) {
		return bootOn, err
	}
	return bootOff, err
}

func (sysV) control(ctx context.Context, w *host.Writer, order, name string, _ bool) error {
	out, err := w.Run(ctx, host.Argv("service", name, order))
	if err == nil && out.Code != 0 {
		return errRefused
	}
	return err
}

func (sysV) setBoot(ctx context.Context, w *host.Writer, name string, enable bool) error {
	// A script with no links yet has none to switch.
	if _, err := w.Do(ctx, host.Argv("update-rc.d", name, "defaults")); err != nil {
		return err
	}
	_, err := w.Do(ctx, host.Argv("update-rc.d", name, either(enable, "enable", "disable")))
	return err
}

func (s sysV) list(context.Context) ([]string, error) {
	scripts, err := s.host.Glob(script("*"))
	var names []string
	for _, file := range scripts {
		if name := path.Base(file); name != "README" && name[0] != '.' {
			names = append(names, name)
		}
	}
	return names, err
}
