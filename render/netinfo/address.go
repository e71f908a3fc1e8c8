package netinfo

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Address is an IP address, with the length of its network if one was written.
type Address struct {
	netip.Addr
	// Bits is negative if no length was written.
	Bits int
}

// ParseAddress reads 10.0.0.1, 10.0.0.1/8, 10.0.0.1/255.0.0.0, 10.0.0.1/0.255.255.255, or an IPv6 form.
func ParseAddress(text string) (Address, bool) {
	host, mask, masked := strings.Cut(text, "/")
	ip, err := netip.ParseAddr(host)
	if err != nil || !masked {
		return Address{ip, -1}, err == nil
	}
	if bits, err := strconv.ParseUint(mask, 10, 8); err == nil {
		return Address{ip, int(bits)}, int(bits) <= ip.BitLen()
	}
	dotted := net.IPMask(net.ParseIP(mask).To4())
	if _, size := dotted.Size(); size == 0 { // perhaps the mask of the hosts
		for i := range dotted {
			dotted[i] ^= 0xff
		}
	}
	bits, size := dotted.Size()
	return Address{ip, bits}, size == ip.BitLen()
}

func (a Address) String() string {
	if a.Bits < 0 {
		return a.Addr.String()
	}
	return a.Addr.String() + "/" + strconv.Itoa(a.Bits)
}

// Prefix is a with its network's length, which is the whole address if none was written.
func (a Address) Prefix() netip.Prefix {
	if a.Bits < 0 {
		return netip.PrefixFrom(a.Addr, a.BitLen())
	}
	return netip.PrefixFrom(a.Addr, a.Bits)
}

// blocks are IANA's special-purpose ranges, under the names of Salt's options.
var blocks = sync.OnceValue(func() map[string][]netip.Prefix {
	parsed := map[string][]netip.Prefix{}
	for names, prefixes := range map[string]string{
		"loopback lo":                        "127.0.0.0/8 ::1/128",
		"link-local linklocal link_local ll": "169.254.0.0/16 fe80::/10",
		"site-local site_local sl":           "fec0::/10",
		"multicast":                          "224.0.0.0/4 ff00::/8",
		"unspecified":                        "0.0.0.0/32 ::/128",
		"reserved":                           "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9",
		"private": `0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
			192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
			::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 3fff::/20 fc00::/7 fe80::/10`,
	} {
		for name := range strings.FieldsSeq(names) {
			for prefix := range strings.FieldsSeq(prefixes) {
				parsed[name] = append(parsed[name], netip.MustParsePrefix(prefix))
			}
		}
	}
	return parsed
})

// IsKind reports whether address is of a kind such as "multicast", and whether there is such a kind.
func IsKind(address netip.Addr, kind string) (is, known bool) {
	ranges, known := blocks()[kind]
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(address.Unmap().WithZone("")) }), known
}

// IsPrivate follows Python, which counts more than RFC 1918 does.
func IsPrivate(address netip.Addr) bool {
	private, _ := IsKind(address, "private")
	return private
}
