package grains

import (
	"cmp"
	"io/fs"
	"strconv"
	"strings"
)

const dmi = "sys/class/dmi/id/"

func (m *machine) cpu(f facts) {
	info := m.settings("proc/cpuinfo", ":")
	f.number("num_cpus", strings.Count("\n"+m.read("proc/cpuinfo"), "\nprocessor"))
	f.text("cpu_model", cmp.Or(info["model name"], info["Processor"], info["cpu"], "Unknown"))
	f.list("cpu_flags", strings.Fields(cmp.Or(info["flags"], info["Features"])))
}

func (m *machine) memory(f facts) {
	info := m.settings("proc/meminfo", ":")
	mebibytes := func(key string) int {
		kibibytes, _ := strconv.Atoi(strings.TrimSuffix(info[key], " kB"))
		return kibibytes / 1024
	}
	f.number("mem_total", mebibytes("MemTotal"))
	f.number("swap_total", mebibytes("SwapTotal"))
}

func (m *machine) disks(f facts) {
	var disks, solid []string
	devices, _ := fs.ReadDir(m.root, "sys/block")
	for _, device := range devices {
		folder := "sys/block/" + device.Name()
		if !m.has(folder + "/device") {
			continue // a loop, a RAM disk or a mapping
		}
		if m.read(folder+"/queue/rotational") == "0" {
			solid = append(solid, device.Name())
		} else {
			disks = append(disks, device.Name())
		}
	}
	f.list("disks", disks)
	f.list("ssds", solid)
}

func (m *machine) firmware(f facts) {
	f.ifAny("manufacturer", m.read(dmi+"sys_vendor"))
	f.ifAny("productname", m.read(dmi+"product_name"))
	f.ifAny("biosvendor", m.read(dmi+"bios_vendor"))
	f.ifAny("biosversion", m.read(dmi+"bios_version"))
	f.ifAny("biosreleasedate", m.read(dmi+"bios_date"))
	f.ifAny("boardname", m.read(dmi+"board_name"))
	f.flag("efi", m.has("sys/firmware/efi"))
	switches, _ := fs.Glob(m.root, "sys/firmware/efi/efivars/SecureBoot-*")
	f.flag("efi-secure-boot", len(switches) == 1 && strings.HasSuffix(m.read(switches[0]), "\x01"))
}

func (m *machine) virtual(f facts) {
	kind, subtype := m.container()
	if kind == "" {
		kind, subtype = m.hypervisor()
	}
	f.text("virtual", kind)
	f.ifAny("virtual_subtype", subtype)
}

func (m *machine) container() (kind, subtype string) {
	_, manager, _ := strings.Cut("\x00"+m.read("proc/1/environ"), "\x00container=")
	manager, _, _ = strings.Cut(manager, "\x00")
	switch manager = cmp.Or(m.read("run/systemd/container"), manager); {
	case manager == "docker", m.has(".dockerenv"):
		return "container", "Docker"
	case manager == "podman", m.has("run/.containerenv"):
		return "container", "Podman"
	case strings.HasPrefix(manager, "lxc"):
		return "container", "LXC"
	case manager != "":
		return "container", ""
	case m.has("proc/vz") && !m.has("proc/bc"):
		return "openvzve", ""
	}
	return "", ""
}

func (m *machine) hypervisor() (kind, subtype string) {
	if m.read("sys/hypervisor/type") == "xen" {
		if strings.Contains(m.read("proc/xen/capabilities"), "control_d") {
			return "xen", "Xen Dom0"
		}
		return "xen", "Xen PV DomU"
	}
	maker := m.read(dmi+"sys_vendor") + " " + m.read(dmi+"product_name")
	for _, known := range [][3]string{
		{"Amazon EC2", "Nitro", "Amazon EC2"}, {"Google Compute Engine", "gce"}, {"VMware", "VMware"}, {"VirtualBox", "VirtualBox"},
		{"Microsoft Corporation Virtual Machine", "VirtualPC"}, {"Parallels", "Parallels"}, {"BHYVE", "bhyve"},
	} {
		if strings.Contains(maker, known[0]) {
			return known[1], known[2]
		}
	}
	if strings.Contains(maker, "QEMU") || strings.Contains(maker, "KVM") ||
		strings.Contains(m.read("sys/devices/system/clocksource/clocksource0/available_clocksource"), "kvm-clock") {
		return "kvm", ""
	}
	return "physical", ""
}
