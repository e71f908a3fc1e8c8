package grains

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/value"
)

func (f facts) names(fqdn string) {
	host, domain, _ := strings.Cut(fqdn, ".")
	f.text("fqdn", fqdn)
	f.text("host", host)
	f.text("domain", domain)
}

func (m *machine) fqdnAddresses(f facts, fqdn string) {
	found, _ := netinfo.Lookup(context.Background(), m.resolver, netinfo.AnyFamily, fqdn)
	f.byFamily("fqdn_ip4", "fqdn_ip6", found)
}

// byFamily gives one grain the IPv4 addresses, and another the rest.
func (f facts) byFamily(name4, name6 string, addresses []netip.Addr) {
	f.Set(name4, netinfo.List(slices.DeleteFunc(slices.Clone(addresses), netip.Addr.Is6)))
	f.Set(name6, netinfo.List(slices.DeleteFunc(slices.Clone(addresses), netip.Addr.Is4)))
}

func (m *machine) allAddresses() (all []netip.Addr) {
	interfaces, _ := m.interfaces()
	for _, link := range interfaces {
		all = append(all, link.IPs(netinfo.AnyFamily)...)
	}
	return netinfo.Sorted(all)
}

func (m *machine) addresses(f facts) {
	f.byFamily("ipv4", "ipv6", m.allAddresses())
	both, only4, only6 := f.nested("ip_interfaces"), f.nested("ip4_interfaces"), f.nested("ip6_interfaces")
	hardware := f.nested("hwaddr_interfaces")
	interfaces, _ := m.interfaces()
	for _, link := range interfaces {
		both.Set(link.Name, netinfo.List(link.IPs(netinfo.AnyFamily)))
		only4.Set(link.Name, netinfo.List(link.IPs(netinfo.IPv4)))
		only6.Set(link.Name, netinfo.List(link.IPs(netinfo.IPv6)))
		hardware.ifAny(link.Name, link.Hardware)
	}
}

func (m *machine) reverseNames(f facts) {
	f.list("fqdns", netinfo.Names(context.Background(), m.resolver, slices.DeleteFunc(m.allAddresses(), netip.Addr.IsLoopback)))
}

func (m *machine) gateways(f facts) {
	gateway4, gateway6 := m.gateway(netinfo.RouteTable4), m.gateway(netinfo.RouteTable6)
	f.flag("ip_gw", gateway4.Truth() || gateway6.Truth())
	f.Set("ip4_gw", gateway4)
	f.Set("ip6_gw", gateway6)
}

// gateway is the address of the default route, True if that has none, or False if there is no such route.
func (m *machine) gateway(table string) value.Value {
	routes := netinfo.ParseRoutes(m.read(table))
	i := slices.IndexFunc(routes, netinfo.Route.IsDefault)
	if i < 0 || routes[i].Gateway.IsUnspecified() {
		return value.Bool(i >= 0)
	}
	return value.Str(routes[i].Gateway.String())
}

func (m *machine) dns(f facts) {
	words := map[string][]string{}
	for line := range strings.Lines(m.read("etc/resolv.conf")) {
		if comment := strings.IndexAny(line, "#;"); comment >= 0 {
			line = line[:comment]
		}
		if fields := strings.Fields(line); len(fields) > 1 {
			if fields[0] == "search" || fields[0] == "domain" {
				delete(words, fields[0]) // the last line counts
			}
			words[fields[0]] = append(words[fields[0]], fields[1:]...)
		}
	}
	var servers []netip.Addr
	for _, word := range words["nameserver"] {
		if server, err := netip.ParseAddr(word); err == nil && !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	dns := f.nested("dns")
	dns.Set("nameservers", netinfo.List(servers))
	dns.byFamily("ip4_nameservers", "ip6_nameservers", servers)
	dns.list("sortlist", words["sortlist"])
	dns.text("domain", strings.Join(words["domain"], " "))
	dns.list("search", words["search"])
	dns.list("options", words["options"])
}
