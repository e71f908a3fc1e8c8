package kmod

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type set map[string]bool

// canonical is the kernel's spelling, in which a dash is an underscore.
func canonical(name string) string { return strings.ReplaceAll(name, "-", "_") }

// nameIn returns the module that a line of lsmod or of the boot list starts with.
func nameIn(line string) string {
	for name := range strings.FieldsSeq(line) {
		return canonical(name)
	}
	return ""
}

func namesIn(lines []string) set {
	names := set{}
	for _, line := range lines {
		if name := nameIn(line); name != "" && name[0] != '#' {
			names[name] = true
		}
	}
	return names
}

// kernel is where each module stands.
type kernel struct {
	loaded, builtin, atBoot set
	bootList                *kit.File
}

func survey(ctx context.Context, r *host.Reader) (kernel, error) {
	return host.Memo(r, "kernel modules", func() (now kernel, err error) {
		if _, err := kit.Program(r, "lsmod"); err != nil {
			return now, err
		}
		table, err := r.Ask(ctx, host.Argv("lsmod"))
		if err != nil {
			return now, err
		}
		_, table, _ = strings.Cut(table, "\n")
		now.loaded = namesIn(kit.Split(table))
		if now.bootList, err = kit.Read(r, bootListPath(r)); err != nil {
			return now, err
		}
		now.atBoot = namesIn(now.bootList.Lines)
		now.builtin, err = builtin(r)
		return now, err
	})
}

func bootListPath(r *host.Reader) string {
	if _, ok := r.LookPath("systemctl"); ok {
		return "/etc/modules-load.d/salt_managed.conf"
	}
	return "/etc/modules"
}

func builtin(r *host.Reader) (set, error) {
	release, err := r.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		return nil, err
	}
	return kit.Parse(r, "modules", "/lib/modules/"+strings.TrimSpace(string(release))+"/modules.builtin", func(file *kit.File) set {
		names := set{}
		for _, line := range file.Lines {
			names[canonical(strings.TrimSuffix(path.Base(line), ".ko"))] = true
		}
		return names
	})
}

// run runs a program, and returns the modules that came or went meanwhile.
func run(ctx context.Context, w *host.Writer, argv ...string) (affected set, after kernel, err error) {
	before, err := survey(ctx, w.Reader)
	if err == nil {
		err = kit.Run(argv...)(ctx, w)
	}
	if err != nil {
		return nil, before, err
	}
	after, err = survey(ctx, w.Reader)
	affected = set{}
	maps.Copy(affected, before.loaded)
	maps.Copy(affected, after.loaded)
	maps.DeleteFunc(affected, func(name string, _ bool) bool { return before.loaded[name] == after.loaded[name] })
	return affected, after, err
}

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

func (m *module) load(ctx context.Context, w *host.Writer, name string) ([]string, error) {
	affected, now, err := run(ctx, w, "modprobe", name)
	if err != nil && strings.Contains(err.Error(), " not found in directory ") {
		return nil, errors.New("Kernel module " + name + " is unavailable")
	}
	if key := canonical(name); err == nil && m.Persist && !now.atBoot[key] {
		affected[key] = true
		lines := now.bootList.With(name, func(line string) bool { return canonical(strings.Trim(line, "# \t\r")) == key })
		err = now.bootList.Create(lines)(ctx, w)
	}
	if err != nil {
		err = fmt.Errorf("Failed to load kernel module %[1]s: Error loading module %[1]s: %[2]w", name, err)
	}
	return affected.sorted(), err
}

func (a *absent) remove(ctx context.Context, w *host.Writer, name string) ([]string, error) {
	key, affected := canonical(name), set{}
	now, err := survey(ctx, w.Reader)
	if now.loaded[key] {
		affected, now, err = run(ctx, w, "rmmod", name)
	}
	if err == nil && a.Persist && now.atBoot[key] {
		affected[key] = true
		err = now.bootList.Save(a.withoutModule(now.bootList, key))(ctx, w)
	}
	if err != nil {
		err = fmt.Errorf("Failed to remove kernel module %[1]s: Error removing module %[1]s: %[2]w", name, err)
	}
	return affected.sorted(), err
}

func (a *absent) withoutModule(list *kit.File, key string) []string {
	if !a.Comment {
		return list.Without(func(line string) bool { return nameIn(line) == key })
	}
	lines := slices.Clone(list.Lines)
	for i, line := range lines {
		if nameIn(line) == key {
			lines[i] = "#" + line
		}
	}
	return lines
}
