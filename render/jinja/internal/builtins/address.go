package builtins

import (
	"encoding/binary"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brine/brine/render/value"
)

// address is an IP address, with the length of its network if one was written.
type address struct {
	netip.Addr
	bits int // negative if none was
}

// parseAddress reads 10.0.0.1, 10.0.0.1/8, 10.0.0.1/255.0.0.0, their IPv6 forms, or an int.
func parseAddress(v value.Value) (address, bool) {
	if n, ok := v.(value.Int); ok && n >= 0 && n <= math.MaxUint32 {
		return address{netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(n)))), -1}, true
	}
	text, _ := value.AsString(v)
	host, mask, masked := strings.Cut(text, "/")
	ip, err := netip.ParseAddr(host)
	if err != nil || !masked {
		return address{ip, -1}, err == nil
	}
	if bits, err := strconv.ParseUint(mask, 10, 8); err == nil {
		return address{ip, int(bits)}, int(bits) <= ip.BitLen()
	}
	dotted := net.IPMask(net.ParseIP(mask).To4())
	if _, size := dotted.Size(); size == 0 { // perhaps the mask of the hosts
		for i := range dotted {
			dotted[i] ^= 0xff
		}
	}
	bits, size := dotted.Size()
	return address{ip, bits}, size == ip.BitLen()
}

func (a address) String() string {
	if a.bits < 0 {
		return a.Addr.String()
	}
	return a.Addr.String() + "/" + strconv.Itoa(a.bits)
}

func (a address) version() int {
	if a.Is4() {
		return 4
	}
	return 6
}

// prefix is a with its network's length, which is the whole address if none was written.
func (a address) prefix() netip.Prefix {
	if a.bits < 0 {
		return netip.PrefixFrom(a.Addr, a.BitLen())
	}
	return netip.PrefixFrom(a.Addr, a.bits)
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

// satisfies reports whether a is of every kind in a list such as "private, multicast".
func (a address) satisfies(options string) bool {
	for option := range strings.SplitSeq(options, ",") {
		kind, wanted := strings.TrimSpace(option), true
		if kind == "global" || kind == "public" {
			kind, wanted = "private", false
		}
		ranges, known := blocks()[kind]
		if known && slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(a.Unmap().WithZone("")) }) != wanted {
			return false
		}
	}
	return true
}
