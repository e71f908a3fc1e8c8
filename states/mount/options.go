package mount

import (
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

// unlisted are options that the kernel does not show, so that only the table can hold them.
var unlisted = []string{
	"defaults", "auto", "noauto", "user", "users", "nouser", "owner", "group", "nofail", "nobootwait", "_netdev",
	"bind", "rbind", "loop", "offset", "sizelimit", "remount", "comment", "async",
	"shared", "rshared", "private", "rprivate", "slave", "rslave",
	"actimeo", "bg", "fg", "intr", "nointr", "soft", "retry", "port", "password", "credentials", "secretfile",
	"delay_connect", "reconnect", "nonempty", "transform_symlinks", "direct-io-mode", "backup-volfile-servers",
}

// opposites are in force unless the kernel shows their other form.
var opposites = [...][2]string{
	{"exec", "noexec"}, {"suid", "nosuid"}, {"dev", "nodev"}, {"atime", "noatime"}, {"diratime", "nodiratime"}, {"strictatime", "relatime"},
}

// quirks is the arguments that say how a filesystem shows its options.
type quirks struct {
	Hidden          []string    `arg:"hidden_opts" doc:"Options that the kernel does not show, which must not cause a remount."`
	Invisible       []string    `arg:"extra_mount_invisible_options" doc:"The same as hidden_opts."`
	InvisibleKeys   []string    `arg:"extra_mount_invisible_keys" doc:"Likewise, for KEY=value options by their key."`
	InvisibleByType *value.Dict `arg:"extra_mount_ignore_fs_keys" doc:"Likewise, as a list of keys for each type of filesystem."`
	Translations    *value.Dict `arg:"extra_mount_translate_options" doc:"Each option that the kernel shows in another form, with that form."`
}

func (q *quirks) hides(fstype, option string) bool {
	key, _, _ := strings.Cut(option, "=")
	byType, _ := value.AsItems(q.InvisibleByType.Get(fstype))
	return slices.Contains(unlisted, key) || strings.HasPrefix(strings.ToLower(key), "x-") ||
		slices.Contains(kit.Commas(slices.Concat(q.Hidden, q.Invisible)...), option) || slices.Contains(q.InvisibleKeys, key) ||
		slices.Contains(byType, value.Value(value.Str(key))) || key == "size" && (fstype == "ramfs" || strings.HasSuffix(option, "%"))
}

// inForce reports whether a mount has an option, as far as the kernel tells.
func (q *quirks) inForce(r *host.Reader, current *active, option string) bool {
	if translated := q.Translations.Get(option); translated != nil {
		option = value.String(translated)
	}
	for _, pair := range opposites {
		if option == pair[0] {
			return !slices.Contains(current.options, pair[1])
		}
	}
	wanted := canonical(r, option)
	key, _, _ := strings.Cut(wanted, "=")
	if slices.Contains([]string{"uid=0", "gid=0", "mode=1777"}, wanted) && // tmpfs omits its defaults
		!slices.ContainsFunc(current.options, func(shown string) bool { return strings.HasPrefix(shown, key+"=") }) {
		return true
	}
	return slices.ContainsFunc(current.options, func(shown string) bool {
		return canonical(r, shown) == wanted || key == "vers" && strings.HasPrefix(shown, wanted+".") // NFS picks the minor version
	})
}

// stale lists the options that a remount would change: wanted ones that are not
// in force, and those in force that the table had and the state has dropped.
func (q *quirks) stale(r *host.Reader, current *active, wanted entry, old *entry) []string {
	var stale, keys []string
	for _, option := range wanted.options() {
		key, _, _ := strings.Cut(option, "=")
		if keys = append(keys, key); !q.hides(wanted[typeField], option) && !q.inForce(r, current, option) {
			stale = append(stale, option)
		}
	}
	if old != nil {
		for _, option := range old.options() {
			if key, _, _ := strings.Cut(option, "="); option != "rw" && !slices.Contains(keys, key) && slices.Contains(current.options, option) {
				stale = append(stale, option)
			}
		}
	}
	slices.Sort(stale)
	return stale
}

// canonical gives one spelling to an option that has several.
func canonical(r *host.Reader, option string) string {
	key, text, _ := strings.Cut(option, "=")
	switch key {
	case "tcp", "udp":
		return "proto=" + key
	case "nfsvers":
		return "vers=" + text
	case "mode":
		return "mode=" + strings.TrimLeft(text, "0")
	case "size", "nr_inodes":
		return key + "=" + expand(text, key == "size")
	case "uid":
		if user, _ := r.User(text); user != nil {
			return "uid=" + strconv.Itoa(user.UID)
		}
	case "gid":
		if group, _ := r.Group(text); group != nil {
			return "gid=" + strconv.Itoa(group.GID)
		}
	}
	return option
}

// expand multiplies out a suffix such as m. The kernel rounds a size up to whole pages.
func expand(text string, paged bool) string {
	const page = 4096
	digits := strings.TrimRight(strings.ToLower(text), "kmgt")
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return text
	}
	if suffix := strings.ToLower(text)[len(digits):]; suffix != "" {
		n <<= 10 * (1 + strings.IndexByte("kmgt", suffix[0]))
	}
	if paged {
		n = (n + page - 1) / page * page
	}
	return strconv.FormatInt(n, 10)
}
