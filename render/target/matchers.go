package target

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine/brine/render/data"
	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
)

// simple returns the test of one matcher. Delimiter may be empty.
func (t *Target) simple(matcher, expr, delimiter string) (test, error) {
	switch matcher {
	case "glob":
		if strings.ContainsAny(expr, `:,\(){}|`) {
			t.doubt("'%s' is compared with the node's ID as a glob; a grain, a list or a regular expression needs G@, L@ or E@", expr)
		}
		return func(n *Node) (bool, error) { return regex.Glob(expr, n.ID), nil }, nil
	case "pcre":
		pattern, err := regex.Compile(expr, 0)
		return func(n *Node) (bool, error) {
			match, err := pattern.Match(n.ID)
			return match != nil, err
		}, err
	case "list":
		ids := strings.Split(expr, ",")
		return func(n *Node) (bool, error) { return slices.Contains(ids, n.ID), nil }, nil
	case "ipcidr":
		return t.network(expr), nil
	case "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact":
		subject, mode, _ := strings.Cut(matcher, "_")
		options := data.MatchOptions{Delimiter: cmp.Or(delimiter, data.Delimiter), Regex: mode == "pcre", Exact: mode == "exact"}
		return t.keyed(subject, expr, options), nil
	}
	return nil, fmt.Errorf("there is no matcher '%s'; use compound, glob, pcre, list, grain, grain_pcre, pillar, pillar_pcre, pillar_exact, ipcidr or nodegroup", matcher)
}

// keyed matches key:value against grains or pillar.
func (t *Target) keyed(subject, expr string, options data.MatchOptions) test {
	key, _, found := strings.Cut(expr, options.Delimiter)
	if !found {
		t.doubt("'%s' matches nothing: a %s target is KEY%sVALUE", expr, subject, options.Delimiter)
		return never
	}
	return func(n *Node) (bool, error) {
		if subject == "grain" {
			return data.Matches(grainsFor(n, key), expr, options)
		}
		pillar, err := n.Pillar()
		if err != nil {
			return false, err
		}
		return data.Matches(pillar, expr, options)
	}
}

// grainsFor returns no more grains than a key needs, as some are slow to find.
func grainsFor(n *Node, key string) *value.Dict {
	if key == "*" {
		return n.Grains.All()
	}
	return n.Grains.Only(key)
}

func (t *Target) network(expr string) test {
	parsed, ok := netinfo.ParseAddress(expr)
	network := parsed.Prefix()
	if !ok || network != network.Masked() {
		t.doubt("'%s' matches nothing: it is neither an address nor a network with its host bits clear", expr)
		return never
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	return func(n *Node) (bool, error) {
		return slices.ContainsFunc(value.Listed(n.Grains.Get(grain)), func(v value.Value) bool {
			address, err := netip.ParseAddr(value.String(v))
			return err == nil && network.Contains(address.WithZone(""))
		}), nil
	}
}
