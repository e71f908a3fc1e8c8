package pkg

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type dnf struct {
	host *host.Reader
	arch func() string
}

var dnfFacts = facts{
	findOwner:   "rpm --query --queryformat=%{name}: --file",
	listFiles:   "rpm --query --list",
	sources:     []string{"/etc/yum.repos.d/*", "/etc/dnf/dnf.conf", "/etc/dnf/vars/*"},
	index:       []string{"/var/cache/dnf/*/repodata/repomd.xml"},
	preferences: []string{versionLocks, "/etc/dnf/modules.d/*"},
	locks:       []string{"/var/lib/rpm/.rpm.lock"},
	pidFiles:    []string{"/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid"},
	extension:   ".rpm",
}

const versionLocks = "/etc/dnf/plugins/versionlock.list"

func (dnf) facts() *facts { return &dnfFacts }

// splitArch cuts the architecture from a name such as glibc.i686.
func (d dnf) splitArch(name string) (bare, arch string) {
	if i := strings.LastIndexByte(name, '.'); i > 0 && slices.Contains([]string{"noarch", "i686", "i386", d.arch()}, name[i+1:]) {
		return name[:i], name[i:]
	}
	return name, ""
}

func (d dnf) canonical(name string) string {
	if bare, arch := d.splitArch(name); arch == ".noarch" || arch == "."+d.arch() {
		return bare
	}
	return name
}

func (d dnf) database(ctx context.Context) (*database, error) {
	file := "/var/lib/rpm/rpmdb.sqlite"
	if !d.host.Exists(file) {
		file = "/var/lib/rpm/Packages"
	}
	return host.FileMemo(d.host, "rpm database", file, func() (*database, error) {
		var out strings.Builder
		_, err := d.host.Ask(ctx, host.Command{Args: []string{"rpm", "-qa", `--queryformat=%{NAME}.%{ARCH} %{EVR}[ %{PROVIDENAME}]\n`}, Stdout: &out})
		db := newDatabase()
		for line := range strings.Lines(out.String()) {
			if words := strings.Fields(line); len(words) > 1 && !strings.HasPrefix(line, "gpg-pubkey.") {
				name := d.canonical(words[0])
				db.installed[name] = d.sorted(append(db.installed[name], strings.TrimPrefix(words[1], "0:")))
				for _, provided := range words[2:] {
					db.provided[provided] = true
				}
			}
		}
		return db, err
	})
}

// sorted puts the oldest version first.
func (d dnf) sorted(list []string) []string {
	slices.SortFunc(list, func(a, b string) int { return system{manager: d}.order(a, b, false) })
	return slices.Compact(list)
}

// holds reads the versionlock plugin's entries, which look like NAME-EPOCH:VERSION-RELEASE.*
func (d dnf) holds(context.Context) (map[string]bool, error) {
	return kit.Parse(d.host, "holds", versionLocks, func(file *kit.File) map[string]bool {
		held := map[string]bool{}
		for _, line := range file.Lines {
			if head, _, ok := strings.Cut(line, ":"); ok && !strings.ContainsAny(head, "#!") {
				name, _ := splitRelease(head)
				held[name] = true
			}
		}
		return held
	})
}

func (d dnf) inspect(ctx context.Context, file io.Reader) (string, error) {
	return d.host.Ask(ctx, host.Command{Args: []string{"rpm", "-qp", "--nosignature", "--queryformat=%{EVR}", "-"}, Stdin: file})
}

// dnfCommand starts a command that asks nothing, and fails where dnf would wait for a lock without end.
func dnfCommand(r repositories, words ...string) []string {
	command := []string{"dnf", "-q", "-y", "--setopt=exit_on_lock=True"}
	if r.From != "" {
		r.Disable, r.Enable = "*", commas(r.From)
	}
	for _, flag := range [][2]string{{"--disablerepo=", string(r.Disable)}, {"--enablerepo=", string(r.Enable)}, {"--disableexcludes=", r.DisableExcludes}} {
		if flag[1] != "" {
			command = append(command, flag[0]+flag[1])
		}
	}
	return append(command, words...)
}

func (o *options) dnfCommand(verb string) []string {
	command := dnfCommand(o.repositories, verb)
	for _, option := range o.SetOpt {
		command = append(command, "--setopt="+option)
	}
	if o.Recommends != nil {
		command = append(command, "--setopt=install_weak_deps="+value.String(value.Bool(*o.Recommends)))
	}
	if o.SkipVerify {
		command = append(command, "--nogpgcheck")
	}
	return command
}

func (d dnf) refresh(ctx context.Context, r repositories) (value.Value, error) {
	_, err := d.host.Ask(ctx, host.Argv(dnfCommand(r, "makecache", "--refresh")...))
	return value.Bool(true), err
}

// query returns the versions of the packages that repoquery selects, oldest first.
func (d dnf) query(ctx context.Context, r repositories, selectors ...string) (versions, error) {
	out, err := d.host.Ask(ctx, host.Argv(append(dnfCommand(r, "repoquery", `--queryformat=%{name}.%{arch} %{evr}\n`), selectors...)...))
	found := versions{}
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) == 2 {
			name := d.canonical(words[0])
			found[name] = d.sorted(append(found[name], words[1]))
		}
	}
	return found, err
}

func (d dnf) offers(ctx context.Context, names []string, r repositories) (map[string]offer, error) {
	found, err := d.query(ctx, r, names...)
	offers := map[string]offer{}
	for name, list := range found {
		slices.Reverse(list)
		offers[name] = offer{candidate: list[0], versions: list}
	}
	return offers, err
}

func (d dnf) upgrades(ctx context.Context, o *options, _ bool) (map[string]string, error) {
	found, err := d.query(ctx, o.repositories, "--upgrades")
	held, heldErr := d.holds(ctx)
	upgrades := map[string]string{}
	for name, list := range found {
		if !held[name] {
			upgrades[name] = list[len(list)-1]
		}
	}
	return upgrades, cmp.Or(err, heldErr)
}

// install needs no command to downgrade: dnf installs exactly the version that it is given.
func (d dnf) install(targets []target, o *options) [][]string {
	words := map[bool][]string{}
	for _, t := range targets {
		words[t.again] = append(words[t.again], d.operand(t))
	}
	var commands [][]string
	if len(words[false]) > 0 {
		commands = append(commands, append(o.dnfCommand("install"), words[false]...))
	}
	if len(words[true]) > 0 {
		commands = append(commands, append(o.dnfCommand("reinstall"), words[true]...))
	}
	return commands
}

func (dnf) upgrade(o *options, _ bool) []string { return o.dnfCommand("upgrade") }

// remove has no way to purge: rpm keeps only the configuration files that were edited.
func (d dnf) remove(targets []target, _ bool) []string {
	command := dnfCommand(repositories{}, "remove")
	for _, t := range targets {
		command = append(command, d.operand(t))
	}
	return command
}

func (d dnf) operand(t target) string {
	if bare, arch := d.splitArch(t.name); t.path == "" && t.version != "" {
		return bare + "-" + t.version + arch
	}
	return cmp.Or(t.path, t.name)
}

func (dnf) hold(names []string, hold bool) []string {
	if hold {
		return append(dnfCommand(repositories{}, "versionlock", "add"), names...)
	}
	return append(dnfCommand(repositories{}, "versionlock", "delete"), names...)
}
