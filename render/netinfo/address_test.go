package netinfo

import "testing"

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"10.1.2.3": "10.1.2.3/32", "10.1.2.3/8": "10.1.2.3/8", "10.1.2.3/255.255.0.0": "10.1.2.3/16",
		"10.1.2.3/0.0.0.255": "10.1.2.3/24", "10.1.2.3/0.0.0.0": "10.1.2.3/0", "fe80::1%eth0": "fe80::1/128",
		"10.1.2.3/33": "", "10.1.2.3/255.0.255.0": "", "10.1.2.3/": "", "::1/255.0.0.0": "", "web1": "",
	} {
		got, ok := ParseAddress(text)
		if ok != (want != "") || ok && got.Prefix().String() != want {
			t.Errorf("%s: got %s, %v; want %q", text, got.Prefix(), ok, want)
		}
	}
}
