package catalog

import (
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/alias"
	"github.com/brine/brine/states/alternatives"
	"github.com/brine/brine/states/cron"
	"github.com/brine/brine/states/environ"
	"github.com/brine/brine/states/grains"
	"github.com/brine/brine/states/group"
	"github.com/brine/brine/states/hosts"
	"github.com/brine/brine/states/ini"
	"github.com/brine/brine/states/iptables"
	"github.com/brine/brine/states/kmod"
	"github.com/brine/brine/states/locale"
	"github.com/brine/brine/states/mount"
	"github.com/brine/brine/states/ssh"
	"github.com/brine/brine/states/sysctl"
	"github.com/brine/brine/states/timezone"
	"github.com/brine/brine/states/user"
)

func system() []states.Module {
	return []states.Module{
		user.Module(),
		group.Module(),
		ssh.Module(),
		cron.Module(),
		sysctl.Module(),
		hosts.Module(),
		timezone.Module(),
		locale.Module(),
		kmod.Module(),
		mount.Module(),
		alternatives.Module(),
		environ.Module(),
		grains.Module(),
		ini.Module(),
		iptables.Module(),
		alias.Module(),
	}
}
