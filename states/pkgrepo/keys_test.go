package pkgrepo

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine/brine/states/rig"
)

func TestKeysFromAServer(t *testing.T) {
	rig.NeedPrograms(t, "apt-get", "gpg")
	m := rig.Bare(t)
	fingerprints := strings.Fields(m.Sh(`for name in wanted other; do gpg --batch --passphrase '' --quick-generate-key $name@example.test ed25519; done
		gpg --list-keys --with-colons | awk -F: '/^fpr/ { print $10 }'`))
	both := m.Sh("gpg --armor --export")
	var requests atomic.Int32
	listener := m.Listen()
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // ends with the listener
		requests.Add(1)
		_, _ = io.WriteString(w, map[string]string{"/pks/lookup": both, "/page": "<html>Please log in</html>"}[r.URL.Path])
	}))
	apply := func(function, arguments string) rig.State {
		m.Write("salt/x.sls", fmt.Sprintf("deb file:/srv/apt ./: {pkgrepo.%s: [refresh: false, %s]}\n", function, arguments))
		return m.Apply("x")[0]
	}
	byID := func(id string) string { return fmt.Sprintf("keyid: '%s', keyserver: 'hkp://%s'", id, listener.Addr()) }

	for arguments, want := range map[string]string{
		byID("ABCDABCDABCDABCD"):                                  "did not send the key",
		"key_url: 'http://" + listener.Addr().String() + "/page'": "not an OpenPGP public key",
	} {
		if state := apply("managed", arguments); state.Status() != "failed" || !strings.Contains(fmt.Sprint(state.Comment), want) {
			t.Errorf("%s: want a failure with %q, got %+v", arguments, want, state)
		}
	}
	if left := m.Sh("cat /etc/apt/sources.list; find /etc/apt -name 'brine-*'"); left != "" {
		t.Fatalf("a refused key left %s", left)
	}

	if state := apply("managed", byID(fingerprints[0])); state.Status() != "changed" {
		t.Fatalf("%+v", state)
	}
	if trusted := m.Sh("gpg --show-keys /etc/apt/trusted.gpg.d/brine-*"); !strings.Contains(trusted, fingerprints[0]) || strings.Contains(trusted, fingerprints[1]) {
		t.Errorf("want only the key that was asked for, got:\n%s", trusted)
	}
	before := requests.Load()
	if state := apply("managed", byID(fingerprints[0])); state.Status() != "ok" || requests.Load() != before {
		t.Errorf("a second run asked the server or changed something: %+v", state)
	}

	apply("absent", "keyid: '"+fingerprints[0]+"'")
	if left := m.Sh("cat /etc/apt/sources.list; find /etc/apt -name 'brine-*.gpg'"); left != "" {
		t.Errorf("absent left %s", left)
	}
}

func TestArgumentsCannotAddALine(t *testing.T) {
	const second = "x\ndeb http://example.test/ ./"
	for _, m := range []managed{{repository: repository{Name: second}}, {Suite: second}, {Components: second}, {SignedBy: second}, {Comments: []string{second}}} {
		if m.Validate() == nil {
			t.Errorf("accepted %+v", m)
		}
	}
}
