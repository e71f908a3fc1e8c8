package network

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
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
	}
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
