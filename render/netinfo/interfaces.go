// Package netinfo reads a machine's network settings, for grains and for the network
// functions. It starts no process, and every name lookup has a deadline.
package netinfo

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/brine/brine/render/value"
)

// Interface is a network interface.
type Interface struct {
	Name string
	// Hardware is the MAC address, or "" if the link has none.
	Hardware string
	Up       bool
	// Addresses each keep the length of their network's prefix.
	Addresses []netip.Prefix
}

// Interfaces lists this machine's interfaces.
func Interfaces() ([]Interface, error) {
	links, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing network interfaces: %w", err)
	}
	interfaces := make([]Interface, len(links))
	for i, link := range links {
		found := Interface{Name: link.Name, Hardware: link.HardwareAddr.String(), Up: link.Flags&net.FlagUp != 0}
		if link.Flags&net.FlagLoopback != 0 {
			found.Hardware = "00:00:00:00:00:00"
		}
		addresses, err := link.Addrs()
		if err != nil {
			return nil, fmt.Errorf("listing the addresses of %s: %w", link.Name, err)
		}
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				found.Addresses = append(found.Addresses, prefix)
			}
		}
		interfaces[i] = found
	}
	return interfaces, nil
}

// Family is a version of IP.
type Family int

// The families.
const (
	AnyFamily Family = 0
	IPv4      Family = 4
	IPv6      Family = 6
)

// Has reports whether address is of the family.
func (f Family) Has(address netip.Addr) bool { return f == AnyFamily || address.Is4() == (f == IPv4) }

// Prefixes returns the interface's addresses of one family, with their prefix lengths.
func (i Interface) Prefixes(family Family) []netip.Prefix {
	return slices.DeleteFunc(slices.Clone(i.Addresses), func(p netip.Prefix) bool { return !family.Has(p.Addr()) })
}

// IPs returns the interface's addresses of one family.
func (i Interface) IPs(family Family) (addresses []netip.Addr) {
	for _, prefix := range i.Prefixes(family) {
		addresses = append(addresses, prefix.Addr())
	}
	return addresses
}

// Sorted puts addresses in order, each once.
func Sorted(addresses []netip.Addr) []netip.Addr {
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

// List returns addresses or networks as a list of text.
func List[T fmt.Stringer](items []T) *value.List {
	list := &value.List{}
	for _, item := range items {
		list.Items = append(list.Items, value.Str(item.String()))
	}
	return list
}

// Netmask returns the mask of a network, such as 255.255.255.0.
func Netmask(network netip.Prefix) netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(network.Bits(), network.Addr().BitLen()))
	return mask
}

// Broadcast returns the last address of a network.
func Broadcast(network netip.Prefix) netip.Addr {
	octets := network.Addr().AsSlice()
	for i, mask := range Netmask(network).AsSlice() {
		octets[i] |= ^mask
	}
	last, _ := netip.AddrFromSlice(octets)
	return last
}
