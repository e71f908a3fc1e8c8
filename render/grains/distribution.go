package grains

import (
	"cmp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/value"
)

// release is a distribution as Salt names it.
type release struct {
	os, family, fullName, version, codename string
}

func (m *machine) distribution(f facts) {
	file := m.settings("etc/os-release", "=")
	if len(file) == 0 {
		file = m.settings("usr/lib/os-release", "=")
	}
	r := m.release(file)
	f.text("os", r.os)
	f.text("os_family", r.family)
	f.text("osfullname", r.fullName)
	f.text("oscodename", r.codename)
	f.text("osrelease", r.version)
	f.text("osarch", packageArch(r.family, m.kernel().arch))
	r.versionFacts(f)

	lsb := m.settings("etc/lsb-release", "=")
	f.ifAny("lsb_distrib_id", cmp.Or(lsb["DISTRIB_ID"], file["NAME"]))
	f.ifAny("lsb_distrib_release", cmp.Or(lsb["DISTRIB_RELEASE"], file["VERSION_ID"]))
	f.ifAny("lsb_distrib_codename", cmp.Or(lsb["DISTRIB_CODENAME"], r.codename))
	f.ifAny("lsb_distrib_description", lsb["DISTRIB_DESCRIPTION"])
}

func (m *machine) release(file map[string]string) release {
	r := release{fullName: cmp.Or(file["NAME"], "Linux"), version: file["VERSION_ID"], codename: file["PRETTY_NAME"]}
	r.os = osName(file["ID"], r.fullName)
	r.family = cmp.Or(family(file["ID"]+" "+file["ID_LIKE"]), r.os)
	_, nickname, _ := strings.Cut(strings.TrimSuffix(file["VERSION"], ")"), "(")
	switch {
	case r.family == "Debian":
		r.codename = cmp.Or(file["VERSION_CODENAME"], nickname)
	case r.os == "RedHat", r.os == "Rocky", r.os == "AlmaLinux":
		r.codename = nickname
	case r.os == "CentOS":
		// Only this file has the minor version.
		_, rest, _ := strings.Cut(m.read("etc/centos-release"), "release ")
		full, _, _ := strings.Cut(rest, " ")
		r.version = cmp.Or(full, r.version)
	case strings.HasPrefix(r.fullName, "openSUSE "):
		r.fullName = strings.TrimPrefix(r.fullName, "openSUSE ")
	}
	return r
}

func osName(id, fullName string) string {
	switch id {
	case "rhel":
		return "RedHat"
	case "ol":
		return "OEL"
	case "sles", "sles_sap", "sled", "opensuse", "opensuse-leap", "opensuse-tumbleweed":
		return "SUSE"
	case "amzn":
		return "Amazon"
	case "linuxmint":
		return "Mint"
	case "pop":
		return "Pop"
	case "almalinux", "cloudlinux":
		return fullName
	case "alinux":
		return "Alinux"
	}
	return strings.Join(slices.DeleteFunc(strings.Fields(fullName), func(word string) bool {
		return fullName != "Linux" && (word == "Linux" || word == "GNU/Linux")
	}), " ")
}

// family reads a distribution's ID, followed by those of the ones that it is like.
func family(ids string) string {
	for id := range strings.FieldsSeq(ids) {
		switch id {
		case "debian", "ubuntu":
			return "Debian"
		case "rhel", "fedora", "centos", "amzn", "photon":
			return "RedHat"
		case "suse", "sles", "opensuse":
			return "Suse"
		case "arch":
			return "Arch"
		}
	}
	return ""
}

func (r release) versionFacts(f facts) {
	if r.version == "" {
		return
	}
	var parts []value.Value
	for part := range strings.SplitSeq(r.version, ".") {
		if n, err := strconv.Atoi(part); err == nil {
			parts = append(parts, value.Int(n))
		} else {
			parts = append(parts, value.Str(part))
		}
	}
	f.Set("osrelease_info", value.NewTuple(parts...))
	if major, ok := parts[0].(value.Int); ok {
		f.Set("osmajorrelease", major)
	}
	name, version := r.fullName, value.String(parts[0])
	switch r.os {
	case "Debian", "Raspbian":
		name = r.os
	case "Ubuntu", "Pop":
		version = r.version
	}
	f.text("osfinger", name+"-"+version)
}

// packageArch is the package manager's name for the architecture. Debian's comes from what
// brine was built for, because a 32-bit system may run on a 64-bit kernel.
func packageArch(family, kernelArch string) string {
	if family != "Debian" {
		return kernelArch
	}
	debian := map[string]string{"386": "i386", "arm": "armhf", "ppc64le": "ppc64el", "mips64le": "mips64el"}
	return cmp.Or(debian[runtime.GOARCH], runtime.GOARCH)
}
