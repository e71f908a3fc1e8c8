package mount

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// active is a filesystem that is mounted.
type active struct {
	number, device, point, fstype string
	options                       []string
}

// mounts maps each mount point to what is uppermost on it.
func mounts(r *host.Reader) (map[string]*active, error) {
	return host.Memo(r, "mounts", func() (map[string]*active, error) {
		text, err := r.ReadFile("/proc/self/mountinfo")
		all := map[string]*active{}
		for _, line := range kit.Split(string(text)) {
			own, super, _ := strings.Cut(line, " - ")
			if a, b := strings.Split(own, " "), strings.Split(super, " "); len(a) >= 6 && len(b) >= 3 {
				// A mount is read-only if either it or its filesystem is.
				options := kit.Commas(a[5], unescape(b[2]))
				if slices.Contains(options, "ro") {
					options = slices.DeleteFunc(options, func(option string) bool { return option == "rw" })
				}
				all[unescape(a[4])] = &active{a[2], unescape(b[1]), unescape(a[4]), b[0], options}
			}
		}
		return all, err
	})
}

// mountedAt returns nil if nothing is mounted there.
func mountedAt(r *host.Reader, point string) (*active, error) {
	resolved, err := r.Resolve(cleanPoint(point))
	if err != nil {
		return nil, err
	}
	all, err := mounts(r)
	return all[resolved], err
}

// names lists what the mount's device is also known as.
func (a *active) names(r *host.Reader) []string {
	names := []string{a.device, realDevice(r, a.device)}
	if link, err := r.Readlink("/sys/dev/block/" + a.number); err == nil { // the table may only say /dev/root
		names = append(names, "/dev/"+filepath.Base(link))
	}
	if image, err := r.ReadFile("/sys/dev/block/" + a.number + "/loop/backing_file"); err == nil {
		names = append(names, strings.TrimSpace(string(image)))
	}
	return slices.Compact(names)
}

// isPath is false for a share, a tag, or a name such as tmpfs.
func isPath(device string) bool { return filepath.IsAbs(device) && !strings.HasPrefix(device, "//") }

func realDevice(r *host.Reader, device string) string {
	if !isPath(device) {
		return strings.TrimSuffix(device, "/") // the kernel drops the slash that ends a share's name
	}
	if resolved, err := r.Resolve(device); err == nil {
		return resolved
	}
	return device
}

// serves reports whether the mount shows the wanted device. It fails for a tag
// that no device has, so that a mistyped one unmounts nothing.
func (a *active) serves(ctx context.Context, r *host.Reader, wanted entry) (bool, error) {
	device := wanted[deviceField]
	switch {
	case wanted.bind():
		from, _ := r.Stat(device)
		to, err := r.Stat(a.point)
		return from.Device == to.Device && from.Inode == to.Inode, err
	case isTag(device):
		found, err := devicesOf(ctx, r, device)
		if err == nil && found == nil {
			err = fmt.Errorf("Unable to find a device with %s", device)
		}
		return slices.ContainsFunc(found, func(d blockDevice) bool { return slices.Contains(a.names(r), realDevice(r, d["DEVNAME"])) }), err
	}
	if _, source, ok := strings.Cut(device, "#"); ok { // the old form for FUSE, as in sshfs#host:/
		device = source
	}
	return slices.Contains(a.names(r), realDevice(r, device)), nil
}

// blockDevice is what blkid knows of one: DEVNAME, UUID, LABEL and so on.
type blockDevice map[string]string

func isTag(device string) bool {
	tag, _, found := strings.Cut(device, "=")
	return found && slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, strings.ToUpper(tag))
}

// devicesOf returns the devices that have a path, or a tag such as LABEL=data.
func devicesOf(ctx context.Context, r *host.Reader, name string) ([]blockDevice, error) {
	all, err := host.Memo(r, "blkid", func() (all []blockDevice, err error) {
		out, err := r.Query(ctx, host.Argv("blkid", "-o", "export"))
		for block := range strings.SplitSeq(out.Stdout, "\n\n") {
			device := blockDevice{}
			for _, line := range kit.Split(block) {
				tag, text, _ := strings.Cut(line, "=")
				device[tag] = unescape(text)
			}
			all = append(all, device)
		}
		return all, err
	})
	tag, text, _ := strings.Cut(name, "=")
	var found []blockDevice
	for _, device := range all {
		if isTag(name) && strings.EqualFold(device[strings.ToUpper(tag)], strings.Trim(text, `"`)) ||
			!isTag(name) && realDevice(r, device["DEVNAME"]) == realDevice(r, name) {
			found = append(found, device)
		}
	}
	return found, err
}
