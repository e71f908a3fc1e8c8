package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
)

func reachFunctions() []states.Function {
	return []states.Function{
		states.Func("network.ping", "Pings a host four times, and returns the output of ping.", pingArgs{}, ping),
		states.Func("network.connect", "Tries a TCP connection, and returns a result and a comment.", connectArgs{Protocol: "tcp", Timeout: 5}, connect),
	}
}

type pingArgs struct {
	Host    string      `arg:"host,required" doc:"A name or an address."`
	Timeout value.Value `arg:"timeout" doc:"How long to wait for an answer, in seconds."`
	Boolean bool        `arg:"return_boolean" doc:"Return only whether it answered."`
}

func ping(ctx context.Context, c states.Caller, a *pingArgs) (value.Value, error) {
	if err := kit.Operand("host", a.Host); err != nil {
		return nil, err
	}
	command := host.Command{Args: []string{"ping", "-c", "4"}, MergeStderr: true}
	if value.Truthy(a.Timeout) {
		command.Args = append(command.Args, "-W", value.String(a.Timeout))
	}
	command.Args = append(command.Args, a.Host)
	out, err := c.Host.Query(ctx, command)
	if a.Boolean {
		return value.Bool(out.Code == 0), err
	}
	return value.Str(strings.TrimSpace(out.Stdout)), err
}

type connectArgs struct {
	Host     string  `arg:"host,required" doc:"A name or an address."`
	Port     int     `arg:"port,required" doc:"The port."`
	Protocol string  `arg:"proto" doc:"Only tcp."`
	Family   string  `arg:"family" doc:"ipv4 or ipv6, if not either."`
	Timeout  float64 `arg:"timeout" doc:"How long to wait, in seconds."`
}

func connect(ctx context.Context, _ states.Caller, a *connectArgs) (value.Value, error) {
	if a.Protocol != "tcp" {
		return nil, errors.New("network.connect can only try tcp")
	}
	dialer := net.Dialer{Timeout: time.Duration(a.Timeout * float64(time.Second))}
	network := "tcp" + map[string]string{"ipv4": "4", "ipv6": "6"}[a.Family]
	conn, err := dialer.DialContext(ctx, network, net.JoinHostPort(a.Host, strconv.Itoa(a.Port)))
	outcome := func(words string, address net.Addr) value.Value {
		where := a.Host
		if tcp, ok := address.(*net.TCPAddr); ok {
			where += " (" + tcp.IP.String() + ")"
		}
		comment := fmt.Sprintf("%s %s on tcp port %d", words, where, a.Port)
		return value.DictOf(value.Pair("result", value.Bool(err == nil)), value.Pair("comment", value.Str(comment)))
	}
	if err == nil {
		return outcome("Successfully connected to", conn.RemoteAddr()), conn.Close()
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Addr != nil {
		return outcome("Unable to connect to", failure.Addr), nil
	}
	return outcome("Unable to resolve host", nil), context.Cause(ctx)
}
