package builtins

import (
	"encoding/binary"
	"math"
	"net/netip"
	"strings"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/value"
)

type address struct{ netinfo.Address }

// parseAddress reads an address from text, or an IPv4 one from an int.
func parseAddress(v value.Value) (address, bool) {
	text, _ := value.AsString(v)
	if n, ok := v.(value.Int); ok && n >= 0 && n <= math.MaxUint32 {
		text = netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(n)))).String()
	}
	parsed, ok := netinfo.ParseAddress(text)
	return address{parsed}, ok
}

func (a address) version() int {
	if a.Is4() {
		return 4
	}
	return 6
}

// satisfies reports whether a is of every kind in a list such as "private, multicast".
func (a address) satisfies(options string) bool {
	for option := range strings.SplitSeq(options, ",") {
		kind, wanted := strings.TrimSpace(option), true
		if kind == "global" || kind == "public" {
			kind, wanted = "private", false
		}
		if is, known := netinfo.IsKind(a.Addr, kind); known && is != wanted {
			return false
		}
	}
	return true
}
