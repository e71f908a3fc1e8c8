package network

import (
	"fmt"
	"net"
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/brine/brine/render/netinfo"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
)

// nameServer answers on loopback, and knows only web.example.test.
func nameServer(t *testing.T) string {
	t.Helper()
	conn, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			size, client, err := conn.ReadFrom(packet)
			var message dnsmessage.Message
			if err != nil || message.Unpack(packet[:size]) != nil {
				return
			}
			_, _ = conn.WriteTo(answer(message), client)
		}
	}()
	return conn.LocalAddr().String()
}

func answer(message dnsmessage.Message) []byte {
	message.Response, message.Authoritative = true, true
	switch question := message.Questions[0]; {
	case question.Name.String() == "broken.example.test.":
		message.RCode = dnsmessage.RCodeServerFailure
	case question.Name.String() != "web.example.test.":
		message.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		for _, last := range []byte{10, 9} {
			message.Answers = append(message.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, last}},
			})
		}
	}
	packet, _ := message.Pack()
	return packet
}

func TestLookupTellsAnOutageFromAnUnknownName(t *testing.T) {
	resolver := (&lookupArgs{Server: nameServer(t)}).resolver()
	for host, want := range map[string]string{"web": "['127.0.0.9', '127.0.0.10']", "none": "[]", "broken": "[]"} {
		found, err := netinfo.Lookup(t.Context(), resolver, netinfo.IPv4, host+".example.test.")
		if got := value.Repr(netinfo.List(found)); got != want || (err != nil) != (host == "broken") {
			t.Errorf("%s: got %s, %v", host, got, err)
		}
	}
}

func TestDescriptions(t *testing.T) {
	link := netinfo.Interface{Name: "eth0", Up: true, Addresses: []netip.Prefix{netip.MustParsePrefix("192.0.2.5/25"), netip.MustParsePrefix("fe80::1/64")}}
	route := netinfo.ParseRoutes("00000000000000000000000000000000 00 00000000000000000000000000000000 00 fe800000000000000000000000000002 00000400 00000001 00000000 00000003 eth0\n")[0]
	for described, want := range map[*value.Dict]string{
		describe(link): "{'up': True, 'inet': [{'address': '192.0.2.5', 'netmask': '255.255.255.128', 'broadcast': '192.0.2.127', 'label': 'eth0'}], " +
			"'inet6': [{'address': 'fe80::1', 'prefixlen': '64', 'scope': 'link'}]}",
		describeRoute(route): "{'addr_family': 'inet6', 'destination': '::/0', 'gateway': 'fe80::2', 'netmask': '', 'flags': 'UG', 'interface': 'eth0'}",
	} {
		if got := value.Repr(described); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestConnectReachesAListener(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	port := int(netip.MustParseAddrPort(listener.Addr().String()).Port())
	got, err := connect(t.Context(), states.Caller{}, &connectArgs{Host: "127.0.0.1", Port: port, Protocol: "tcp", Timeout: 5})
	want := fmt.Sprintf("{'result': True, 'comment': 'Successfully connected to 127.0.0.1 (127.0.0.1) on tcp port %d'}", port)
	if err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}
