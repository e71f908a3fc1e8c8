package grains

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/value"
)

// directory is a resolver that knows one host.
type directory struct{ asked *bool }

func (d directory) LookupCNAME(_ context.Context, host string) (string, error) {
	*d.asked = true
	return host + ".example.test.", nil
}

func (directory) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("2001:db8::5"), netip.MustParseAddr("::ffff:192.0.2.5")}, nil
}

func (directory) LookupAddr(context.Context, string) ([]string, error) {
	return []string{"web1", "web1.example.test."}, nil
}

// fixture returns a machine with these files, and a flag that looking up its name sets.
func fixture(files map[string]string) (*machine, *bool) {
	root := fstest.MapFS{}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	asked := new(bool)
	return &machine{
		id: "minion1", root: root, resolver: directory{asked},
		kernel: func() kernel { return kernel{name: "Linux", host: "web1", arch: "x86_64"} },
		run:    func(string, ...string) string { return "systemd 252 (252.3-1)\n+PAM -IDN\n" },
		interfaces: func() ([]netinfo.Interface, error) {
			return []netinfo.Interface{
				{Name: "eth0", Hardware: "02:00:00:00:00:01", Addresses: []netip.Prefix{netip.MustParsePrefix("192.0.2.5/24"), netip.MustParsePrefix("fe80::1/64")}},
				{Name: "lo", Addresses: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/8")}},
			}, nil
		},
	}, asked
}

func printed(g *Grains, names string) string {
	var texts []string
	for name := range strings.FieldsSeq(names) {
		texts = append(texts, value.String(g.Get(name)))
	}
	return strings.Join(texts, "|")
}

func TestDistributions(t *testing.T) {
	for name, want := range map[string]string{
		"debian": "Debian|Debian|Debian GNU/Linux|(12,)|Debian-12|bookworm",
		"ubuntu": "Ubuntu|Debian|Ubuntu|(24, 4)|Ubuntu-24.04|noble",
		"rhel":   "RedHat|RedHat|Red Hat Enterprise Linux|(9, 4)|Red Hat Enterprise Linux-9|Plow",
		"rocky":  "Rocky|RedHat|Rocky Linux|(9, 4)|Rocky Linux-9|Blue Onyx",
		"alma":   "AlmaLinux|RedHat|AlmaLinux|(8, 10)|AlmaLinux-8|Cerulean Leopard",
		"stream": "CentOS Stream|RedHat|CentOS Stream|(9,)|CentOS Stream-9|CentOS Stream 9",
		"oracle": "OEL|RedHat|Oracle Linux Server|(9, 4)|Oracle Linux Server-9|Oracle Linux Server 9.4",
		"fedora": "Fedora|RedHat|Fedora Linux|(40,)|Fedora Linux-40|Fedora Linux 40 (Server Edition)",
		"amazon": "Amazon|RedHat|Amazon Linux|(2023,)|Amazon Linux-2023|Amazon Linux 2023.5.20240805",
		"sles":   "SUSE|Suse|SLES|(15, 5)|SLES-15|SUSE Linux Enterprise Server 15 SP5",
		"leap":   "SUSE|Suse|Leap|(15, 6)|Leap-15|openSUSE Leap 15.6",
		"arch":   "Arch|Arch|Arch Linux|None|None|Arch Linux",
		"alpine": "Alpine|Alpine|Alpine Linux|(3, 20, 2)|Alpine Linux-3|Alpine Linux v3.20",
	} {
		text, err := os.ReadFile("testdata/" + name + ".os-release")
		if err != nil {
			t.Fatal(err)
		}
		m, _ := fixture(map[string]string{"etc/os-release": string(text)})
		if got := printed(m.detect(), "os os_family osfullname osrelease_info osfinger oscodename"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func server() (*machine, *bool) {
	return fixture(map[string]string{
		"etc/os-release":     "NAME=\"CentOS Linux\"\nID=centos\nVERSION_ID=7\n",
		"etc/centos-release": "CentOS Linux release 7.9.2009 (Core)\n",
		"etc/machine-id":     "abc\n",
		"etc/resolv.conf":    "search old\nsearch a b # c\nnameserver 192.0.2.1\nnameserver 2001:db8::1\n",
		"proc/cpuinfo":       "processor\t: 0\nmodel name\t: Chip\nflags\t: a b\n\nprocessor\t: 1\n",
		"proc/meminfo":       "MemTotal:  2097152 kB\nSwapTotal: 0 kB\n",
		"proc/cmdline":       "quiet root=/dev/a\n",
		"proc/net/route": "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT\n" +
			"eth0 000200C0 00000000 0001 0 0 0 00FFFFFF 0 0 0\neth0 00000000 010200C0 0003 0 0 0 00000000 0 0 0\n",
		"run/systemd/system/x": "", "usr/sbin/selinuxenabled": "", "sys/fs/selinux/enforce": "1",
		"sys/block/sda/device": "", "sys/block/sda/queue/rotational": "0", "sys/block/loop0/queue/rotational": "0",
		dmi + "sys_vendor": "QEMU\n",
	})
}

func TestDetection(t *testing.T) {
	m, _ := server()
	g := m.detect()
	for names, want := range map[string]string{
		"osrelease osmajorrelease osarch":         "7.9.2009|7|x86_64",
		"fqdn host domain fqdn_ip4 fqdns":         "web1.example.test|web1|example.test|['192.0.2.5']|['web1.example.test']",
		"ipv4 ip6_interfaces ip4_gw ip6_gw ip_gw": "['127.0.0.1', '192.0.2.5']|{'eth0': ['fe80::1'], 'lo': []}|192.0.2.1|False|True",
		"num_cpus cpu_model mem_total ssds disks": "2|Chip|2048|['sda']|[]",
		"init virtual server_id kernelparams":     "systemd|kvm|156412900|[('quiet', None), ('root', '/dev/a')]",
		"systemd selinux":                         "{'version': '252', 'features': '+PAM -IDN'}|{'enabled': True, 'enforced': 'Enforcing'}",
		"dns": "{'nameservers': ['192.0.2.1', '2001:db8::1'], 'ip4_nameservers': ['192.0.2.1'], 'ip6_nameservers': ['2001:db8::1'], " +
			"'sortlist': [], 'domain': '', 'search': ['a', 'b'], 'options': []}",
	} {
		if got := printed(g, names); got != want {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
	for name, v := range g.All().All() {
		if g.Get(value.String(name)) != v {
			t.Errorf("All has %s, which its group does not list", name)
		}
	}
	if stable := g.Stable(); !stable.Has("os") || stable.Has("pid") || stable.Has("machine_id") {
		t.Errorf("the stable grains are %s", value.Repr(stable))
	}
}

func TestOverridesWinAndSpareTheLookup(t *testing.T) {
	m, asked := server()
	g := m.detect(value.DictOf(value.Pair("fqdn", value.Str("a"))), value.DictOf(value.Pair("fqdn", value.Str("b"))))
	g.Set("role", value.Str("web"))
	g.Delete("os")
	if got := printed(g, "fqdn role os os_family absent"); got != "b|web|None|RedHat|None" || *asked {
		t.Errorf("got %s; looked a name up: %t", got, *asked)
	}
	if g.All().Has("os") {
		t.Error("a deleted grain is listed")
	}
}

func TestParse(t *testing.T) {
	if got, err := Parse([]byte("\ufeffa: |\r\n  b")); err != nil || value.Repr(got) != `{'a': 'b\n'}` {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
	if _, err := Parse([]byte("- a")); err == nil {
		t.Error("a list was taken as grains")
	}
	if got, err := ReadFile(filepath.Join(t.TempDir(), "absent")); err != nil || got.Len() != 0 {
		t.Errorf("a missing file gave %v, %v", got, err)
	}
}
