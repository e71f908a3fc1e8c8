package network

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

func interfaceFunctions() []states.Function {
	hardware := func(link netinfo.Interface) value.Value { return value.Str(link.Hardware) }
	return []states.Function{
		onInterfaces("network.interfaces", "Describes every interface, by name.", noArgs{},
			func(links []netinfo.Interface, _ *noArgs) (value.Value, error) {
				described := &value.Dict{}
				for _, link := range links {
					described.Set(link.Name, describe(link))
				}
				return described, nil
			}),
		onInterface("network.interface", "Describes the IPv4 addresses of an interface.", func(link netinfo.Interface) value.Value {
			if addresses := describe(link).Get("inet"); addresses != nil {
				return addresses
			}
			return value.Bool(false)
		}),
		onInterface("network.interface_ip", "Returns the first IPv4 address of an interface.", func(link netinfo.Interface) value.Value {
			if addresses := link.IPs(netinfo.IPv4); len(addresses) > 0 {
				return text(addresses[0])
			}
			return value.Str("")
		}),
		onInterfaces("network.ifacestartswith", "Lists the interface of each IPv4 address that starts with some text.", prefixArgs{}, startingWith),
		onInterface("network.hw_addr", "Returns the MAC address of an interface.", hardware),
		onInterface("network.hwaddr", "Another name for network.hw_addr.", hardware),
		networkList("network.subnets", netinfo.IPv4), networkList("network.subnets6", netinfo.IPv6),
		networkList("network.ip_networks", netinfo.IPv4), networkList("network.ip_networks6", netinfo.IPv6),
	}
}

type prefixArgs struct {
	Start string `arg:"cidr,required" doc:"The text, such as 10.0."`
}

func startingWith(links []netinfo.Interface, a *prefixArgs) (value.Value, error) {
	var names []string
	for _, link := range links {
		for _, address := range link.IPs(netinfo.IPv4) {
			if strings.HasPrefix(address.String(), a.Start) {
				names = append(names, link.Name)
			}
		}
	}
	return value.Strs(names), nil
}

func onInterfaces[A any](name, doc string, defaults A, answer func([]netinfo.Interface, *A) (value.Value, error)) states.Function {
	return states.Func(name, doc, defaults, func(_ context.Context, _ states.Caller, a *A) (value.Value, error) {
		links, err := netinfo.Interfaces()
		if err != nil {
			return nil, err
		}
		return answer(links, a)
	})
}

type interfaceArgs struct {
	Name string `arg:"iface,required" doc:"The interface."`
}

// onInterface answers for an unknown interface with Salt's complaint, and logs it. Trees
// ask about interfaces that only some nodes have, for defaults that the others never use.
func onInterface(name, doc string, answer func(netinfo.Interface) value.Value) states.Function {
	return states.Func(name, doc, interfaceArgs{}, func(_ context.Context, c states.Caller, a *interfaceArgs) (value.Value, error) {
		links, err := netinfo.Interfaces()
		if err != nil {
			return nil, err
		}
		var names []string
		for _, link := range links {
			if link.Name == a.Name {
				return answer(link), nil
			}
			names = append(names, link.Name)
		}
		complaint := fmt.Sprintf(`Interface "%s" not in available interfaces: "%s"`, a.Name, strings.Join(names, `", "`))
		c.Render.Log().Error(complaint, "function", name)
		return value.Str(complaint), nil
	})
}

func describe(link netinfo.Interface) *value.Dict {
	described := value.DictOf(value.Pair("up", value.Bool(link.Up)))
	if link.Hardware != "" {
		described.Set("hwaddr", value.Str(link.Hardware))
	}
	var inet, inet6 value.List
	for _, prefix := range link.Prefixes(netinfo.IPv4) {
		broadcast := value.None
		if !prefix.Addr().IsLoopback() && prefix.Bits() < 31 {
			broadcast = text(netinfo.Broadcast(prefix))
		}
		inet.Items = append(inet.Items, value.DictOf(
			value.Pair("address", text(prefix.Addr())), value.Pair("netmask", text(netinfo.Netmask(prefix))),
			value.Pair("broadcast", broadcast), value.Pair("label", value.Str(link.Name))))
		described.Set("inet", &inet)
	}
	for _, prefix := range link.Prefixes(netinfo.IPv6) {
		inet6.Items = append(inet6.Items, value.DictOf(
			value.Pair("address", text(prefix.Addr())), value.Pair("prefixlen", value.Str(strconv.Itoa(prefix.Bits()))),
			value.Pair("scope", scope(prefix.Addr()))))
		described.Set("inet6", &inet6)
	}
	return described
}

func scope(address netip.Addr) value.Str {
	switch {
	case address.IsLoopback():
		return "host"
	case address.IsLinkLocalUnicast():
		return "link"
	}
	return "global"
}

type networkListArgs struct {
	Interfaces []string `arg:"interface|interfaces" doc:"Only these interfaces: names or globs."`
	Loopback   bool     `arg:"include_loopback" doc:"Include loopback networks."`
}

func networkList(name string, family netinfo.Family) states.Function {
	doc := fmt.Sprintf("Lists the IPv%d networks that the machine is on.", family)
	return onInterfaces(name, doc, networkListArgs{}, func(links []netinfo.Interface, a *networkListArgs) (value.Value, error) {
		var networks []netip.Prefix
		for _, link := range links {
			if len(a.Interfaces) > 0 && !slices.ContainsFunc(a.Interfaces, func(glob string) bool { return regex.Glob(glob, link.Name) }) {
				continue
			}
			for _, prefix := range link.Prefixes(family) {
				if a.Loopback || !prefix.Addr().IsLoopback() {
					networks = append(networks, prefix.Masked())
				}
			}
		}
		slices.SortFunc(networks, netip.Prefix.Compare)
		return netinfo.List(slices.Compact(networks)), nil
	})
}
