package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"
)

// Snapshot describes all that has changed on a machine since it started: each
// path written, and under names in brackets what the kernel and systemd hold.
type Snapshot map[string]string

// Snapshot looks at the machine, less the ignored paths and all below them.
func (m *Machine) Snapshot(ignored ...string) Snapshot {
	m.t.Helper()
	s := Snapshot{"[mounts]": m.Sh("cat /proc/mounts"), "[hostname]": m.Sh("uname -n")}
	mounted := []string{"/tmp", "/run"}
	if m.systemd {
		s["[services]"] = m.Sh("systemctl show --property=Id,ActiveState,InvocationID,NeedDaemonReload --state=active '*.service' | sort")
		// systemd writes to these when it pleases.
		mounted, ignored = mounted[:1], append(slices.Clip(ignored), "/var/log", "/var/lib/systemd")
	}
	must(m.t, s.add(os.DirFS(m.upper), "/", ignored))
	for _, folder := range mounted {
		must(m.t, s.add(os.DirFS(fmt.Sprintf("/proc/%d/root%s", m.pid, folder)), folder, ignored))
	}
	return s
}

func (s Snapshot) add(files fs.FS, mountPoint string, ignored []string) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		name = path.Join(mountPoint, name)
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist) && name != mountPoint:
			return nil
		case err != nil:
			return err
		case slices.Contains(ignored, name) && entry.IsDir():
			return fs.SkipDir
		case slices.Contains(ignored, name), entry.IsDir() && copiedUpOnly(name, ignored):
			return nil
		}
		stat := info.Sys().(*syscall.Stat_t)
		s[name] = fmt.Sprintf("%s %d:%d", info.Mode(), stat.Uid, stat.Gid)
		// A folder's times move with its entries, which are listed themselves.
		if !entry.IsDir() {
			s[name] += fmt.Sprintf(" inode %d, changed %d", stat.Ino, stat.Ctim.Nano())
		}
		return nil
	})
}

// copiedUpOnly reports whether a folder may be in the upper layer just to hold an ignored path.
func copiedUpOnly(folder string, ignored []string) bool {
	return slices.ContainsFunc(ignored, func(name string) bool {
		for name != "/" && name != folder {
			name = path.Dir(name)
		}
		return name == folder
	})
}

// Differences lists the names that differ between two snapshots.
func (s Snapshot) Differences(other Snapshot) []string {
	all := maps.Clone(s)
	maps.Copy(all, other)
	maps.DeleteFunc(all, func(name, _ string) bool { return s[name] == other[name] })
	return slices.Sorted(maps.Keys(all))
}
