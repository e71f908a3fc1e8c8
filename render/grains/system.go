package grains

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
)

func (m *machine) kernelFacts(f facts) {
	k := m.kernel()
	f.text("kernel", k.name)
	f.text("kernelrelease", k.release)
	f.text("kernelversion", k.version)
	f.text("cpuarch", k.arch)
	f.text("nodename", k.host)
	f.text("localhost", k.host)
}

// salt gives what a packaged Salt reports of itself, because formulas branch on it.
func (m *machine) salt(f facts) {
	f.text("saltversion", SaltVersion)
	f.Set("saltversioninfo", value.NewList(value.Int(3007), value.Int(1)))
	f.text("saltpath", "/opt/saltstack/salt/lib/python3.10/site-packages/salt")
	f.Set("pythonversion", value.NewList(value.Int(3), value.Int(10), value.Int(14), value.Str("final"), value.Int(0)))
	f.text("pythonexecutable", "/usr/bin/python3")
	f.text("master", "salt")
	f.text("ps", "ps -efHww")
	sum := sha256.Sum256([]byte(m.id))
	f.number("server_id", int(binary.BigEndian.Uint32(sum[len(sum)-4:])&math.MaxInt32))
}

func (m *machine) initSystem() string {
	first, _, _ := strings.Cut(m.read("proc/1/cmdline"), "\x00")
	switch program := path.Base(first); {
	case m.has("run/systemd/system"):
		return "systemd"
	case program == "dumb-init", program == "tini", program == "runit", program == "supervisord":
		return program
	case program == "my_init":
		return "runit"
	case program == "init":
		content := strings.ToLower(m.read("sbin/init"))
		for _, system := range []string{"upstart", "sysvinit", "systemd"} {
			if strings.Contains(content, system) {
				return system
			}
		}
	}
	return "unknown"
}

// systemd starts a process, as no file has the features.
func (m *machine) systemd(f facts) {
	heading, features, _ := strings.Cut(m.run("systemctl", "--version"), "\n")
	if words := strings.Fields(heading); len(words) > 1 {
		systemd := f.nested("systemd")
		systemd.text("version", words[1])
		systemd.text("features", strings.TrimSpace(features))
	}
}

func (m *machine) selinux(f facts) {
	if !m.has("usr/sbin/selinuxenabled", "sbin/selinuxenabled") {
		return
	}
	mode := map[string]string{"0": "Permissive", "1": "Enforcing"}[m.read("sys/fs/selinux/enforce")]
	selinux := f.nested("selinux")
	selinux.flag("enabled", mode != "")
	selinux.text("enforced", cmp.Or(mode, "Disabled"))
}

func (m *machine) storageFeatures(f facts) {
	f.flag("zfs_support", m.has("sys/module/zfs"))
	f.flag("transactional", m.has("usr/sbin/transactional-update"))
}

func (m *machine) identity(f facts) {
	f.ifAny("machine_id", cmp.Or(m.read("etc/machine-id"), m.read("var/lib/dbus/machine-id")))
	f.ifAny("serialnumber", m.read(dmi+"product_serial"))
	f.ifAny("uuid", strings.ToLower(m.read(dmi+"product_uuid")))
	parameters := &value.List{}
	for word := range strings.FieldsSeq(m.read("proc/cmdline")) {
		name, text, found := strings.Cut(word, "=")
		setting := value.None
		if found {
			setting = value.Str(strings.Trim(text, `"`))
		}
		parameters.Items = append(parameters.Items, value.NewTuple(value.Str(name), setting))
	}
	f.Set("kernelparams", parameters)
}

func process(f facts) {
	f.number("pid", os.Getpid())
	f.number("uid", os.Geteuid())
	f.number("gid", os.Getegid())
	if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err == nil {
		f.text("username", account.Username)
	}
	if group, err := user.LookupGroupId(strconv.Itoa(os.Getegid())); err == nil {
		f.text("groupname", group.Name)
	}
	if folder, err := os.Getwd(); err == nil {
		f.text("cwd", folder)
	}
	f.text("path", os.Getenv("PATH"))
	f.list("systempath", filepath.SplitList(os.Getenv("PATH")))
	f.text("shell", cmp.Or(os.Getenv("SHELL"), "/bin/sh"))

	language, encoding, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")), ".")
	if language == "" || language == "C" {
		language = "en_US"
	}
	zone, _ := time.Now().Zone()
	locale := f.nested("locale_info")
	locale.text("defaultlanguage", language)
	locale.text("defaultencoding", cmp.Or(encoding, "UTF-8"))
	locale.text("detectedencoding", "utf-8")
	locale.text("timezone", zone)
}
