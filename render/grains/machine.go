package grains

import (
	"context"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/value"
)

// commandTime bounds each of the few programs that are asked.
const commandTime = 5 * time.Second

// machine is what grains are detected from. What cannot be read gives no grain, or an empty one.
type machine struct {
	id         string
	root       fs.FS
	kernel     func() kernel
	interfaces func() ([]netinfo.Interface, error)
	resolver   netinfo.Resolver
	// run returns what a program prints, or "" if it is missing.
	run func(program string, arguments ...string) string
}

type kernel struct{ name, host, release, version, arch string }

func thisMachine(id string) *machine {
	return &machine{
		id: id, root: os.DirFS("/"), kernel: uname, run: run,
		interfaces: sync.OnceValues(netinfo.Interfaces), resolver: net.DefaultResolver,
	}
}

func uname() kernel {
	var u unix.Utsname
	_ = unix.Uname(&u) // fails only for a bad pointer
	text := unix.ByteSliceToString
	return kernel{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Version[:]), text(u.Machine[:])}
}

func run(program string, arguments ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), commandTime)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments...)
	command.WaitDelay = time.Second
	output, _ := command.Output()
	return string(output)
}

// stability says whether a group is the same from one run to the next.
type stability bool

const (
	stable   stability = true
	volatile stability = false
)

func (m *machine) groups() []group {
	of := func(s stability, names string, detect func(facts)) group {
		return group{strings.Fields(names), s, sync.OnceValue(func() *value.Dict {
			found := facts{&value.Dict{}}
			detect(found)
			return found.Dict
		})}
	}
	fqdn := sync.OnceValue(func() string { return netinfo.Canonical(context.Background(), m.resolver, m.kernel().host) })
	return []group{
		of(stable, "os os_family osfullname oscodename osrelease osrelease_info osmajorrelease osfinger osarch "+
			"lsb_distrib_id lsb_distrib_release lsb_distrib_codename lsb_distrib_description", m.distribution),
		of(stable, "kernel kernelrelease kernelversion cpuarch nodename localhost", m.kernelFacts),
		of(stable, "saltversion saltversioninfo saltpath pythonversion pythonexecutable master ps server_id", m.salt),
		of(stable, "fqdn host domain", func(f facts) { f.names(fqdn()) }),
		of(stable, "fqdn_ip4 fqdn_ip6", func(f facts) { m.fqdnAddresses(f, fqdn()) }),
		of(stable, "ipv4 ipv6 ip_interfaces ip4_interfaces ip6_interfaces hwaddr_interfaces", m.addresses),
		of(stable, "ip_gw ip4_gw ip6_gw", m.gateways),
		of(stable, "dns", m.dns),
		of(stable, "init", func(f facts) { f.text("init", m.initSystem()) }),
		of(stable, "systemd", m.systemd),
		of(stable, "selinux", m.selinux),
		of(stable, "virtual virtual_subtype", m.virtual),
		of(stable, "num_cpus cpu_model cpu_flags", m.cpu),
		of(stable, "mem_total swap_total", m.memory),
		of(stable, "disks ssds", m.disks),
		of(stable, "manufacturer productname biosvendor biosversion biosreleasedate boardname efi efi-secure-boot", m.firmware),
		of(stable, "zfs_support transactional", m.storageFeatures),
		// These identify the machine, may hold a secret, or depend on how brine was started.
		of(volatile, "machine_id serialnumber uuid kernelparams", m.identity),
		of(volatile, "fqdns", m.reverseNames),
		of(volatile, "pid uid gid username groupname cwd path systempath shell locale_info", process),
	}
}

// read returns a file's text without the white space around it, or "".
func (m *machine) read(name string) string {
	content, _ := fs.ReadFile(m.root, name)
	return strings.TrimSpace(string(content))
}

func (m *machine) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := fs.Stat(m.root, name)
		return err == nil
	})
}

// settings reads lines of a key, a separator and a value that may be quoted. The first of a key counts.
func (m *machine) settings(name, separator string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(m.read(name)) {
		key, text, ok := strings.Cut(line, separator)
		if key = strings.TrimSpace(key); ok && found[key] == "" {
			found[key] = strings.Trim(strings.TrimSpace(text), `"'`)
		}
	}
	return found
}

// facts collects the grains of a group.
type facts struct{ *value.Dict }

func (f facts) text(name, text string)           { f.Set(name, value.Str(text)) }
func (f facts) number(name string, n int)        { f.Set(name, value.Int(n)) }
func (f facts) flag(name string, set bool)       { f.Set(name, value.Bool(set)) }
func (f facts) list(name string, texts []string) { f.Set(name, value.Strs(texts)) }

// ifAny leaves the grain out if text is empty.
func (f facts) ifAny(name, text string) {
	if text != "" {
		f.text(name, text)
	}
}

// nested adds a grain that is a dict.
func (f facts) nested(name string) facts {
	inner := facts{&value.Dict{}}
	f.Set(name, inner.Dict)
	return inner
}
