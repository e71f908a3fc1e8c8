package archive_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine/brine/states/rig"
)

func tarOf(t *testing.T, headers ...tar.Header) string {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, header := range headers {
		header.Mode = 0o755
		if err := w.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestMembersCannotLeaveTheTarget(t *testing.T) {
	m := rig.Bare(t)
	m.Sh("mkdir outside; echo kept > outside/file")
	link := tar.Header{Name: "app/link", Typeflag: tar.TypeSymlink, Linkname: "/tmp/w/outside"}
	for name, headers := range map[string][]tar.Header{
		"parent":   {{Name: "app/../../outside/file"}},
		"symlink":  {link, {Name: "app/link/file"}},
		"hardlink": {link, {Name: "app/twin", Typeflag: tar.TypeLink, Linkname: "app/link/file"}},
	} {
		m.Write("salt/"+name+".tar", tarOf(t, headers...))
		m.Write("salt/main.sls", fmt.Sprintf("/tmp/w/%s: {archive.extracted: [source: salt://%[1]s.tar, force: true]}", name))
		for range 2 { // the second run meets the link that the first one made
			if state := m.Apply("main")[0]; state.Status() != "failed" || !strings.Contains(fmt.Sprint(state.Comment), "the target folder") {
				t.Errorf("%s: %+v", name, state)
			}
		}
	}
	if got := m.Sh("ls outside; cat outside/file; stat -c %h outside/file"); got != "file\nkept\n1\n" {
		t.Errorf("outside the target: %q", got)
	}
}

func TestAnArchiveIsDownloadedOnlyToUnpackIt(t *testing.T) {
	m := rig.Bare(t)
	var served atomic.Pointer[string]
	var downloads atomic.Int32
	listener := m.Listen()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		fmt.Fprint(w, *served.Load())
	})}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	defer server.Close()
	old, next := tarOf(t, tar.Header{Name: "app/file"}), tarOf(t, tar.Header{Name: "app/file", Uid: 1})
	for i, step := range []struct {
		served, hashed, want string
		downloads            int32
	}{{old, next, "failed", 1}, {old, old, "changed", 2}, {old, old, "ok", 2}, {next, next, "changed", 3}, {next, next, "ok", 3}} {
		served.Store(&step.served)
		m.Write("salt/main.sls", fmt.Sprintf("/tmp/w/out: {archive.extracted: [source: 'http://%s/a.tar', source_hash: sha256=%x, source_hash_update: true]}",
			listener.Addr(), sha256.Sum256([]byte(step.hashed))))
		if state := m.Apply("main")[0]; state.Status() != step.want || downloads.Load() != step.downloads {
			t.Errorf("step %d: %+v after %d downloads", i, state, downloads.Load())
		}
		if step.want == "failed" {
			m.Sh("test ! -e out")
		}
	}
}
