package grains

import (
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/brine/brine/render/value"
)

// machine is what grains are detected from.
type machine struct{ id string }

func thisMachine(id string) *machine { return &machine{id: id} }

func (m *machine) groups() []group {
	return []group{{strings.Fields("kernel nodename kernelrelease kernelversion cpuarch"), sync.OnceValue(m.kernel)}}
}

func (m *machine) kernel() *value.Dict {
	var name unix.Utsname
	_ = unix.Uname(&name) // fails only for a bad pointer
	d := &value.Dict{}
	d.Set("kernel", value.Str(unix.ByteSliceToString(name.Sysname[:])))
	d.Set("nodename", value.Str(unix.ByteSliceToString(name.Nodename[:])))
	d.Set("kernelrelease", value.Str(unix.ByteSliceToString(name.Release[:])))
	d.Set("kernelversion", value.Str(unix.ByteSliceToString(name.Version[:])))
	d.Set("cpuarch", value.Str(unix.ByteSliceToString(name.Machine[:])))
	return d
}
