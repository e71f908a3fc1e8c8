package builtins

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/brine/brine/render/jinja/internal/py"
	"github.com/brine/brine/render/value"
)

const anyVersion = 0

func addNetwork(t py.Table) {
	for version, names := range map[int][2]string{anyVersion: {"is_ip", "ipaddr"}, 4: {"is_ipv4", "ipv4"}, 6: {"is_ipv6", "ipv6"}} {
		t.Add(names[0], "options?", func(c py.Call) value.Value {
			return value.Bool(addresses(c, []value.Value{c.Self}, version) != nil)
		})
		t.Add(names[1], "options?", func(c py.Call) value.Value {
			return eachAddress(c, version, func(_ py.Call, a address) value.Value { return value.Str(a.String()) })
		})
	}
	describe := func(name string, description func(py.Call, address) value.Value) {
		t.Add(name, "options? version?", func(c py.Call) value.Value {
			if described := eachAddress(c, c.Int(1, anyVersion), description); described.Truth() {
				return described
			}
			return value.None
		})
	}
	describe("ip_host", func(_ py.Call, a address) value.Value { return value.Str(a.Prefix().String()) })
	describe("network_hosts", hosts)
	describe("network_size", func(_ py.Call, a address) value.Value {
		return value.FromBig(new(big.Int).Lsh(big.NewInt(1), uint(a.BitLen()-a.Prefix().Bits())))
	})
	t.Add("ipwrap", "", func(c py.Call) value.Value {
		if items, ok := value.AsItems(c.Self); ok {
			return value.NewList(mapItems(items, bracketed)...)
		}
		return bracketed(c.Self)
	})
	t.Add("filter_by_networks", "networks", filterByNetworks)
	t.Add("gen_mac", "", func(c py.Call) value.Value {
		tail := randomBytes(c, 3)
		return value.Str(fmt.Sprintf("%s:%02X:%02X:%02X", c.String(c.Self), tail[0], tail[1], tail[2]))
	})
	t.Add("mac_str_to_bytes", "", macBytes)
}

// addresses returns the items that are addresses of this version and suit the options. IPv4 comes first.
func addresses(c py.Call, items []value.Value, version int) []address {
	var found []address
	options := c.StrOr(0, "")
	for _, item := range items {
		c.Spend(py.ItemCost + len(options))
		if a, ok := parseAddress(py.Defined(item)); ok && (version == anyVersion || version == a.version()) && a.satisfies(options) {
			found = append(found, a)
		}
	}
	slices.SortStableFunc(found, func(a, b address) int { return a.version() - b.version() })
	return found
}

// eachAddress describes the subject if it is one address, and each of its addresses if it is a list.
func eachAddress(c py.Call, version int, description func(py.Call, address) value.Value) value.Value {
	if isString(c.Self) {
		if found := addresses(c, []value.Value{c.Self}, version); found != nil {
			return description(c, found[0])
		}
	}
	if _, isList := value.AsItems(c.Self); !isList && !is[*py.Iterator](c.Self) {
		return value.None
	}
	described := &value.List{}
	for _, a := range addresses(c, c.Items(c.Self), version) {
		described.Items = append(described.Items, description(c, a))
	}
	return described
}

func hosts(c py.Call, a address) value.Value {
	network := a.Prefix().Masked()
	py.CheckItems(1 << min(a.BitLen()-network.Bits(), 30))
	var all []value.Value
	for ip := network.Addr(); network.Contains(ip); ip = ip.Next() {
		c.Spend(py.ItemCost)
		all = append(all, value.Str(ip.String()))
	}
	switch {
	case len(all) <= 2:
	case a.Is4():
		all = all[1 : len(all)-1]
	default:
		all = all[1:]
	}
	return value.NewList(all...)
}

func bracketed(v value.Value) value.Value {
	if a, ok := parseAddress(v); ok && a.Is6() {
		return value.Str("[" + a.String() + "]")
	}
	return v
}

func filterByNetworks(c py.Call) value.Value {
	if !c.Has(0) {
		return c.Self
	}
	parse := func(v value.Value) address {
		a, ok := parseAddress(v)
		if !ok {
			panic(c.Errorf("%s is not an address or a network", c.Repr(v)))
		}
		return a
	}
	networks := mapItems(c.Items(c.Args[0]), parse)
	within := func(ips value.Value) value.Value {
		kept := &value.List{}
		for _, item := range c.Items(ips) {
			c.Spend(py.ItemCost * len(networks))
			ip := parse(item).WithZone("")
			for _, network := range networks {
				if network.Prefix().Contains(ip) {
					kept.Items = append(kept.Items, item)
				}
			}
		}
		return kept
	}
	byInterface, ok := c.Self.(*value.Dict)
	if !ok {
		return within(c.Self)
	}
	filtered := value.NewDict(byInterface.Len())
	for name, ips := range byInterface.All() {
		filtered.SetKey(name, within(ips))
	}
	return filtered
}

func macBytes(c py.Call) value.Value {
	digits := c.Text()
	if len(digits) == len("00:00:00:00:00:00") {
		digits = strings.ReplaceAll(digits, digits[2:3], "")
	}
	mac, err := hex.DecodeString(digits)
	if err != nil || len(mac) != 6 {
		panic(c.Errorf("invalid MAC address"))
	}
	return value.Bytes(mac)
}
