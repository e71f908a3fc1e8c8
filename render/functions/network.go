package functions

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

func networkFunctions() []render.Function {
	addresses4, addresses6 := addressList("network.ip_addrs", netinfo.IPv4), addressList("network.ip_addrs6", netinfo.IPv6)
	return []render.Function{
		addresses4, addresses6, alias("network.ipaddrs", addresses4), alias("network.ipaddrs6", addresses6),
		pure("network.calc_net", "Returns the network that an address is in.", calcNetArgs{}, func(a *calcNetArgs) (value.Value, error) {
			network, err := parseNetwork(strings.TrimSuffix(a.Address+"/"+a.Mask, "/"))
			return value.Str(network.String()), err
		}),
		pure("network.convert_cidr", "Returns the address, netmask and broadcast address of a network.", networkArgs{}, convertCIDR),
		pure("network.ip_in_subnet", "Reports whether a network holds an address, or one of several.", inSubnetArgs{},
			func(a *inSubnetArgs) (value.Value, error) { return a.holdsAny(a.Addresses), nil }),
		render.Func("network.in_subnet", "Reports whether the node has an address in a network.", networkArgs{},
			func(_ context.Context, r *render.Renderer, a *networkArgs) (value.Value, error) {
				return a.holdsAny(slices.DeleteFunc(nodeAddresses(r, ""), netip.Addr.IsLoopback)), nil
			}),
		onAddress("network.reverse_ip", "Returns the name of an address's PTR record.", reverseName),
		onAddress("network.is_loopback", "Reports whether an address is a loopback address.",
			func(a netip.Addr) value.Value { return value.Bool(a.IsLoopback()) }),
		onAddress("network.is_private", "Reports whether an address is reserved for use off the internet.",
			func(a netip.Addr) value.Value { return value.Bool(netinfo.IsPrivate(a)) }),
		onAddress("network.iphexval", "Returns an address in hex.",
			func(a netip.Addr) value.Value { return value.Str(fmt.Sprintf("%X", a.AsSlice())) }),
	}
}

type calcNetArgs struct {
	Address string `arg:"ip_addr,required" doc:"An address, with or without a prefix length."`
	Mask    string `arg:"netmask" doc:"A netmask or a prefix length."`
}

type networkArgs struct {
	Network string `arg:"cidr,required" doc:"The network."`
}

type inSubnetArgs struct {
	Addresses addresses `arg:"ip_addr,required" doc:"An address, or a list of them."`
	networkArgs
}

type addressArgs struct {
	Address string `arg:"ip_addr|ip,required" doc:"The address."`
}

type addresses []netip.Addr

// DecodeArg reads one address or a list. It keeps those that come before a bad one.
func (list *addresses) DecodeArg(v value.Value) error {
	for _, item := range value.Listed(v) {
		address, err := parseAddress(value.String(item))
		if err != nil {
			return err
		}
		*list = append(*list, address)
	}
	return nil
}

func parseAddress(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return address, fmt.Errorf("%q is not an IPv4 or IPv6 address", text)
	}
	return address.WithZone(""), nil
}

// parseNetwork reads an address with a prefix length, a netmask or neither.
func parseNetwork(text string) (netip.Prefix, error) {
	parsed, ok := netinfo.ParseAddress(text)
	if !ok {
		return netip.Prefix{}, fmt.Errorf("%q is not an IPv4 or IPv6 network", text)
	}
	return parsed.Prefix().Masked(), nil
}

// holdsAny is false for an invalid network, as in Salt.
func (a networkArgs) holdsAny(candidates []netip.Addr) value.Bool {
	network, err := parseNetwork(a.Network)
	return value.Bool(err == nil && slices.ContainsFunc(candidates, network.Contains))
}

func convertCIDR(a *networkArgs) (value.Value, error) {
	network, err := parseNetwork(a.Network)
	if err != nil {
		return nil, err
	}
	return value.DictOf(
		value.Pair("network", value.Str(network.Addr().String())),
		value.Pair("netmask", value.Str(netinfo.Netmask(network).String())),
		value.Pair("broadcast", value.Str(netinfo.Broadcast(network).String())),
	), nil
}

func onAddress(name, doc string, describe func(netip.Addr) value.Value) render.Function {
	return pure(name, doc, addressArgs{}, func(a *addressArgs) (value.Value, error) {
		address, err := parseAddress(a.Address)
		if err != nil {
			return nil, err
		}
		return describe(address), nil
	})
}

func reverseName(address netip.Addr) value.Value {
	labels, zone := strings.Split(address.String(), "."), ".in-addr.arpa"
	if address.Is6() {
		labels, zone = strings.Split(hex.EncodeToString(address.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(labels)
	return value.Str(strings.Join(labels, ".") + zone)
}

type addressListArgs struct {
	Interfaces []string `arg:"interface" doc:"Only these interfaces: names or globs, in a list or with commas."`
	Loopback   bool     `arg:"include_loopback" doc:"Include loopback addresses."`
	Network    string   `arg:"cidr" doc:"Only addresses in this network."`
	Kind       string   `arg:"type" doc:"Only public, or only private, addresses."`
}

// addressList answers from grains, so that lint and diff can do so for any node.
func addressList(name string, family netinfo.Family) render.Function {
	doc := fmt.Sprintf("Lists the node's IPv%d addresses.", family)
	return render.Func(name, doc, addressListArgs{}, func(_ context.Context, r *render.Renderer, a *addressListArgs) (value.Value, error) {
		return netinfo.List(slices.DeleteFunc(nodeAddresses(r, strings.Join(a.Interfaces, ",")), func(address netip.Addr) bool {
			switch {
			case !family.Has(address), address.IsLoopback() && !a.Loopback:
				return true
			case a.Network != "":
				return !bool(networkArgs{a.Network}.holdsAny([]netip.Addr{address}))
			}
			return a.Kind == "public" && netinfo.IsPrivate(address) || a.Kind == "private" && !netinfo.IsPrivate(address)
		})), nil
	})
}

// nodeAddresses returns the addresses of the interfaces that one of the globs names, or of all.
func nodeAddresses(r *render.Renderer, globs string) []netip.Addr {
	interfaces, _ := r.Grains().Get("ip_interfaces").(*value.Dict)
	var found addresses
	for name, list := range interfaces.All() {
		if slices.ContainsFunc(strings.Split(cmp.Or(globs, "*"), ","), func(glob string) bool {
			return regex.Glob(strings.TrimSpace(glob), value.String(name))
		}) {
			_ = found.DecodeArg(list) // a grain that someone overrode may hold anything
		}
	}
	return netinfo.Sorted(found)
}
