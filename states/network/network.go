// Package network holds the execution functions that read the machine's interfaces and
// routes, ask a name server, or try to reach a host. Those that only compute are in render/functions.
package network

import (
	"fmt"
	"slices"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// Module returns the functions of network, dig and dnsutil.
func Module() states.Module {
	return states.Module{Functions: slices.Concat(interfaceFunctions(), routeFunctions(), nameFunctions(), reachFunctions())}
}

type noArgs struct{}

func text(s fmt.Stringer) value.Value { return value.Str(s.String()) }
