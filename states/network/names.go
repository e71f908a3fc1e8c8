package network

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

const hostnameFile = "/proc/sys/kernel/hostname"

func nameFunctions() []states.Function {
	return []states.Function{
		states.Func("network.get_hostname", "Returns the machine's host name.", noArgs{},
			func(_ context.Context, c states.Caller, _ *noArgs) (value.Value, error) {
				name, err := hostname(c)
				return value.Str(name), err
			}),
		states.Func("network.get_fqdn", "Returns the machine's full name.", noArgs{},
			func(ctx context.Context, c states.Caller, _ *noArgs) (value.Value, error) {
				name, err := hostname(c)
				if err != nil {
					return nil, err
				}
				return value.Str(netinfo.Canonical(ctx, net.DefaultResolver, name)), nil
			}),
		addressLookup("dig.A", netinfo.IPv4), addressLookup("dig.AAAA", netinfo.IPv6),
		addressLookup("dnsutil.A", netinfo.IPv4), addressLookup("dnsutil.AAAA", netinfo.IPv6),
	}
}

func hostname(c states.Caller) (string, error) {
	name, err := c.Host.ReadFile(hostnameFile)
	return strings.TrimSpace(string(name)), err
}

type lookupArgs struct {
	Host   string `arg:"host,required" doc:"The name to look up."`
	Server string `arg:"nameserver" doc:"A name server to ask instead of the machine's own, with an optional port."`
}

// addressLookup fails when no server answers, so that an outage cannot empty a rendered list.
func addressLookup(name string, family netinfo.Family) states.Function {
	doc := fmt.Sprintf("Lists the IPv%d addresses of a name, in order.", family)
	return states.Func(name, doc, lookupArgs{}, func(ctx context.Context, _ states.Caller, a *lookupArgs) (value.Value, error) {
		addresses, err := netinfo.Lookup(ctx, a.resolver(), family, a.Host)
		return netinfo.List(addresses), err
	})
}

func (a *lookupArgs) resolver() *net.Resolver {
	if a.Server == "" {
		return net.DefaultResolver
	}
	server := a.Server
	if _, _, err := net.SplitHostPort(server); err != nil {
		server = net.JoinHostPort(server, "53")
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
}
