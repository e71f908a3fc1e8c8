package netinfo

import (
	"encoding/binary"
	"encoding/hex"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Route is an entry of the kernel's main routing table.
type Route struct {
	Destination netip.Prefix
	// Gateway is the unspecified address for a route on the link itself.
	Gateway   netip.Addr
	Interface string
}

// The kernel's tables, below the root of the file system.
const (
	RouteTable4 = "proc/net/route"
	RouteTable6 = "proc/net/ipv6_route"
)

// ParseRoutes reads the text of RouteTable4 or RouteTable6.
func ParseRoutes(table string) (routes []Route) {
	for line := range strings.Lines(table) {
		var route Route
		switch fields := strings.Fields(line); {
		case len(fields) == 11:
			length, _ := net.IPMask(hexAddress(fields[7]).AsSlice()).Size()
			route = Route{netip.PrefixFrom(hexAddress(fields[1]), length), hexAddress(fields[2]), fields[0]}
		case len(fields) == 10 && fields[9] != "lo": // lo holds local addresses, and the route that rejects
			length, _ := strconv.ParseUint(fields[1], 16, 8)
			route = Route{netip.PrefixFrom(hexAddress(fields[0]), int(length)), hexAddress(fields[4]), fields[9]}
		}
		if route.Destination.IsValid() {
			routes = append(routes, route)
		}
	}
	return routes
}

// hexAddress reads an address as the kernel prints it, which for IPv4 is a native-endian number.
func hexAddress(text string) netip.Addr {
	octets, _ := hex.DecodeString(text)
	if len(octets) == net.IPv4len {
		binary.NativeEndian.PutUint32(octets, binary.BigEndian.Uint32(octets))
	}
	address, _ := netip.AddrFromSlice(octets)
	return address
}

// IsDefault reports whether the route leads everywhere.
func (r Route) IsDefault() bool { return r.Destination.Bits() == 0 }
