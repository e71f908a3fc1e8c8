package network

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

type routeArgs struct {
	Family string `arg:"family" doc:"inet or inet6; both if not given."`
}

func routeFunctions() []states.Function {
	listing := func(name, doc string, wanted func(netinfo.Route) bool) states.Function {
		return states.Func(name, doc, routeArgs{}, func(_ context.Context, c states.Caller, a *routeArgs) (value.Value, error) {
			routes, err := a.read(c)
			described := &value.List{}
			for _, route := range routes {
				if wanted(route) {
					described.Items = append(described.Items, describeRoute(route))
				}
			}
			return described, err
		})
	}
	return []states.Function{
		listing("network.routes", "Lists the routes of the main table.", func(netinfo.Route) bool { return true }),
		listing("network.default_route", "Lists the default routes.", netinfo.Route.IsDefault),
		states.Func("network.get_route", "Returns the gateway, interface and source address that lead to an address. It sends nothing.", addressArgs{}, getRoute),
	}
}

type addressArgs struct {
	Address string `arg:"ip,required" doc:"The address."`
}

func getRoute(ctx context.Context, c states.Caller, a *addressArgs) (value.Value, error) {
	if err := kit.Operand("ip", a.Address); err != nil {
		return nil, err
	}
	out, err := c.Host.Query(ctx, host.Command{Args: []string{"ip", "route", "get", a.Address}, MergeStderr: true})
	if err != nil {
		return nil, err
	} else if out.Code != 0 {
		return nil, fmt.Errorf("no route to %s: %s", a.Address, strings.TrimSpace(out.Stdout))
	}
	words := strings.Fields(out.Stdout)
	after := func(word string) value.Value {
		if i := slices.Index(words, word); i >= 0 && i+1 < len(words) {
			return value.Str(words[i+1])
		}
		return value.None
	}
	return value.DictOf(
		value.Pair("destination", value.Str(a.Address)), value.Pair("gateway", after("via")),
		value.Pair("interface", after("dev")), value.Pair("source", after("src")),
	), nil
}

func (a *routeArgs) read(c states.Caller) (routes []netinfo.Route, err error) {
	tables := map[string][]string{
		"": {netinfo.RouteTable4, netinfo.RouteTable6}, "inet": {netinfo.RouteTable4}, "inet6": {netinfo.RouteTable6},
	}[a.Family]
	if tables == nil {
		return nil, fmt.Errorf("the family must be inet or inet6, not %q", a.Family)
	}
	for _, table := range tables {
		content, err := c.Host.ReadFile("/" + table)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a kernel without IPv6 has no table for it
			return nil, err
		}
		routes = append(routes, netinfo.ParseRoutes(string(content))...)
	}
	return routes, nil
}

func describeRoute(route netinfo.Route) *value.Dict {
	family, destination, netmask, flags := "inet6", route.Destination.String(), "", "UG"
	if route.Destination.Addr().Is4() {
		family, destination, netmask = "inet", route.Destination.Addr().String(), netinfo.Netmask(route.Destination).String()
	}
	if route.Gateway.IsUnspecified() {
		flags = "U"
	}
	return value.DictOf(
		value.Pair("addr_family", value.Str(family)), value.Pair("destination", value.Str(destination)),
		value.Pair("gateway", text(route.Gateway)), value.Pair("netmask", value.Str(netmask)),
		value.Pair("flags", value.Str(flags)), value.Pair("interface", value.Str(route.Interface)),
	)
}
