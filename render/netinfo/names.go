package netinfo

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// lookupTime bounds one lookup, so that a dead name server cannot stall a run.
const lookupTime = 5 * time.Second

// Resolver is the part of net.Resolver that is used.
type Resolver interface {
	LookupCNAME(ctx context.Context, host string) (string, error)
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	LookupAddr(ctx context.Context, address string) ([]string, error)
}

// Canonical returns the full name of host, or host itself if nothing knows it.
func Canonical(ctx context.Context, resolver Resolver, host string) string {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	name, _ := resolver.LookupCNAME(ctx, host)
	return cmp.Or(strings.TrimSuffix(name, "."), host)
}

// Lookup returns the sorted addresses of host. A name that has none is not an error.
func Lookup(ctx context.Context, resolver Resolver, family Family, host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	found, err := resolver.LookupNetIP(ctx, "ip", host)
	var failure *net.DNSError
	if errors.As(err, &failure) && failure.IsNotFound {
		return nil, nil
	}
	var addresses []netip.Addr
	for _, address := range found {
		if address = address.Unmap(); family.Has(address) {
			addresses = append(addresses, address)
		}
	}
	return Sorted(addresses), err
}

// Names returns the sorted full names that the addresses resolve back to.
func Names(ctx context.Context, resolver Resolver, addresses []netip.Addr) []string {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	found := make([][]string, len(addresses))
	var lookups sync.WaitGroup
	for i, address := range addresses {
		lookups.Go(func() { found[i], _ = resolver.LookupAddr(ctx, address.String()) })
	}
	lookups.Wait()
	var names []string
	for _, name := range slices.Concat(found...) {
		if name = strings.TrimSuffix(name, "."); strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
