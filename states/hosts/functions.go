package hosts

import (
	"context"
	"strconv"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/kit"
)

type byName struct {
	Name string `arg:"host,required" doc:"The name."`
}

type byAddress struct {
	Address string `arg:"ip,required" doc:"The address."`
}

type pair struct {
	byAddress
	Name string `arg:"alias,required" doc:"The name."`
}

func (p *pair) pairs() pairs { return pairs{p.Name, []string{p.Address}} }

func functions() []states.Function {
	return []states.Function{
		query("hosts.list_hosts", "Returns the hosts file, by address.", list),
		query("hosts.get_ip", "Returns a name's first address in the hosts file.", func(t *table, a *byName) value.Value {
			return value.Str(append(t.addressesOf(a.Name), "")[0])
		}),
		query("hosts.get_alias", "Lists an address's names in the hosts file.", func(t *table, a *byAddress) value.Value {
			return value.Strs(t.entry(a.Address).names)
		}),
		query("hosts.has_pair", "Reports whether the hosts file gives an address a name.", func(t *table, a *pair) value.Value {
			return value.Bool(t.has(a.Address, a.Name))
		}),
		states.Func("hosts.add_host", "Gives an address a further name.", pair{},
			func(ctx context.Context, c states.Caller, a *pair) (value.Value, error) {
				return kit.Ensure(ctx, c, &present{pairs: a.pairs()})
			}),
		states.Func("hosts.rm_host", "Takes a name away from an address.", pair{},
			func(ctx context.Context, c states.Caller, a *pair) (value.Value, error) {
				return kit.Ensure(ctx, c, &absent{a.pairs()})
			}),
		states.Func("hosts.set_host", "Replaces an address's names.", pair{},
			func(ctx context.Context, c states.Caller, a *pair) (value.Value, error) {
				return kit.Ensure(ctx, c, &only{a.Address, []string{a.Name}})
			}),
	}
}

func query[A any](name, doc string, answer func(*table, *A) value.Value) states.Function {
	return states.Func(name, doc, *new(A), func(ctx context.Context, c states.Caller, a *A) (value.Value, error) {
		hosts, err := load(ctx, c.Host.Reader, c.Render)
		if err != nil {
			return nil, err
		}
		return answer(hosts, a), nil
	})
}

func list(t *table, _ *struct{}) value.Value {
	all, comments := value.NewDict(len(t.entries)), 0
	for _, e := range t.entries {
		if e.address == "" {
			all.Set("comment-"+strconv.Itoa(comments), value.NewList(value.Str(e.comment)))
			comments++
			continue
		}
		described := kit.Change("aliases", value.Strs(e.names))
		if e.comment != "" {
			described.Set("comment", value.Str(e.comment))
		}
		all.Set(e.address, described)
	}
	return all
}
