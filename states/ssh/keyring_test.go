package ssh

import "testing"

func TestParseKey(t *testing.T) {
	for line, want := range map[string]key{
		"ssh-rsa AAAA":                              {kind: "ssh-rsa", blob: "AAAA"},
		"\tssh-rsa\tAAAA  two  words\r":             {"", "ssh-rsa", "AAAA", "two words"},
		`command="a \" ssh-rsa BBBB" ssh-rsa AAAA`:  {`command="a \" ssh-rsa BBBB"`, "ssh-rsa", "AAAA", ""},
		"no-pty sk-ssh-ed25519@openssh.com AAAA me": {"no-pty", "sk-ssh-ed25519@openssh.com", "AAAA", "me"},
		"# ssh-rsa AAAA":                            {},
		`command="open ssh-rsa AAAA`:                {},
		"ssh-rsa":                                   {},
	} {
		if got, ok := parseKey(line); got != want || ok != (want != key{}) {
			t.Errorf("%q: got %+v, %v; want %+v", line, got, ok, want)
		}
	}
}
