package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
)

const payload = "payload\n"

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func newEnv(t *testing.T) (*states.Env, *host.Writer) {
	t.Helper()
	tree, err := render.OpenFolders([]render.EnvRoots{{Env: "base", Folders: []string{t.TempDir()}}}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	machine := host.New(nil)
	t.Cleanup(func() { _ = machine.Close() })
	return &states.Env{Host: machine.Reader, Render: render.New(render.Config{Tree: tree})}, machine
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func textOf(t *testing.T, spec Spec) (string, error) {
	t.Helper()
	env, _ := newEnv(t)
	file, err := spec.Resolve(t.Context(), env, "")
	if err != nil {
		return "", err
	}
	defer file.Close()
	return file.Text(t.Context())
}

func TestAFileWithTheWantedHashIsNotDownloaded(t *testing.T) {
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); fmt.Fprint(w, payload) })
	env, machine := newEnv(t)
	path := filepath.Join(t.TempDir(), "f")
	for run := range 2 {
		file, err := (&Spec{Source: At(url), Hash: hashOf(payload)}).Resolve(t.Context(), env, path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := file.ID(t.Context()); err != nil {
			t.Fatal(err)
		}
		if there, _ := file.IsAt(t.Context(), env.Host, path); there != (run == 1) {
			t.Fatalf("run %d: IsAt = %v", run, there)
		} else if !there {
			if err := file.WriteTo(t.Context(), machine, path, host.Attrs{}); err != nil {
				t.Fatal(err)
			}
		}
	}
	if requests.Load() != 1 {
		t.Errorf("%d downloads, want 1", requests.Load())
	}
}

func TestBadDownloadsWriteNothing(t *testing.T) {
	defer func(old time.Duration) { stallTimeout = old }(stallTimeout)
	stallTimeout = time.Second
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/absent":
			http.NotFound(w, r)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/short", "/stall":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, payload)
			if w.(http.Flusher).Flush(); r.URL.Path == "/stall" {
				<-r.Context().Done()
			}
		default:
			fmt.Fprint(w, "tampered")
		}
	})
	url = strings.Replace(url, "://", "://ann:hunter2@", 1)
	for path, want := range map[string]string{
		"/other": "does not match actual checksum", "/absent": "HTTP 404", "/loop": "too many redirects",
		"/short": "unexpected EOF", "/stall": "sent nothing for 1s", "/%zz": "malformed",
	} {
		env, machine := newEnv(t)
		folder := t.TempDir()
		file, err := (&Spec{Source: At(url + path + "?token=hunter2"), Hash: hashOf(payload)}).Resolve(t.Context(), env, "")
		if err == nil {
			err = file.WriteTo(t.Context(), machine, folder+"/f", host.Attrs{})
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v, want %q and no credentials", path, err, want)
		}
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("%s left %v", path, left)
		}
	}
}

func TestAListTakesTheFirstThatExists(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); r.URL.Path != "/there" || user+password != "annsecret" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Encoding", "gzip") // a label that must not make anyone unpack it
		fmt.Fprint(w, payload)
	})
	url = strings.Replace(url, "://", "://ann:secret@", 1)
	absent := value.Strs([]string{"salt://absent", filepath.Join(t.TempDir(), "absent"), url + "/absent"})
	var spec Spec
	if err := spec.Source.DecodeArg(absent); err != nil {
		t.Fatal(err)
	}
	if _, err := textOf(t, spec); !errors.Is(err, ErrNone) {
		t.Errorf("with no source there: %v", err)
	}
	spec = Spec{}
	if err := spec.Source.DecodeArg(value.NewList(append(absent.Items, value.DictOf(value.Pair(url+"/there", value.Str(hashOf(payload)))))...)); err != nil {
		t.Fatal(err)
	}
	if text, err := textOf(t, spec); text != payload {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestCertificatesAreCheckedUnlessTheStateSaysNot(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, payload) }))
	defer server.Close()
	spec := Spec{Source: At(server.URL), SkipVerify: true}
	if _, err := textOf(t, spec); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown certificate gave %v", err)
	}
	spec.VerifySSL = new(false)
	if text, err := textOf(t, spec); text != payload {
		t.Errorf("verify_ssl: false gave %q, %v", text, err)
	}
}

func TestDownloadsStream(t *testing.T) {
	const size, budget = 96 << 20, 8 << 20
	zeros := func() io.Reader {
		return io.LimitReader(readerFunc(func(p []byte) (int, error) { clear(p); return len(p), nil }), size)
	}
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, zeros()) })
	sum, _ := Digest("sha256", zeros())
	env, machine := newEnv(t)
	path := filepath.Join(t.TempDir(), "f")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	file, err := (&Spec{Source: At(url), Hash: sum}).Resolve(t.Context(), env, path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.WriteTo(t.Context(), machine, path, host.Attrs{}); err != nil {
		t.Fatal(err)
	}
	if there, err := file.IsAt(t.Context(), env.Host, path); !there {
		t.Errorf("the file differs: %v", err)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > budget {
		t.Errorf("allocated %d MB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
	if _, err := file.Text(t.Context()); err == nil {
		t.Error("Text has no limit")
	}
}

func TestParseSum(t *testing.T) {
	md5 := strings.Repeat("aB", 16)
	for text, want := range map[string]string{
		md5: "md5", "md5 = " + md5: "md5", md5 + md5: "sha256", "sha512=" + strings.Repeat(md5, 4): "sha512",
		"sha256=" + md5: "", "crc=" + md5: "", "abc": "", strings.Repeat("z", 32): "",
	} {
		sum, err := ParseSum(text)
		if (err != nil) != (want == "") || err == nil && (sum.Algorithm != want || sum.Hex != strings.ToLower(sum.Hex)) {
			t.Errorf("%s: %v, %v; want %q", text, sum, err, want)
		}
	}
}

func TestPickSum(t *testing.T) {
	a, b, c := hashOf("a"), hashOf("b"), hashOf("c")
	for _, test := range []struct{ list, name, want string }{
		{a + "  myapp.tgz\n" + b + " *app.tgz\r\n", "", b},
		{a + "  ./dist/app.tgz\n" + b + "  saved\n", "", b},
		{a + "  app.tgz\n" + b + "  saved\n" + c + "  chosen", "chosen", c},
		{"SHA256 (other) = " + a + "\nSHA256 (app.tgz) = " + b, "", b},
		{"other " + a + "\nchosen " + b, "chosen", b},
		{"\ufeff# sums\n" + strings.ToUpper(a) + "\n" + b, "", a},
	} {
		if sum := pickSum(test.list, test.name, "/opt/saved", "https://example.com/app.tgz?v=1"); sum == nil || sum.Hex != test.want {
			t.Errorf("%q: got %v, want %s", test.list, sum, test.want)
		}
	}
	if sum := pickSum("<html>not found</html>", "", "", ""); sum != nil {
		t.Errorf("found %v in a page", sum)
	}
}

func TestRedact(t *testing.T) {
	for url, want := range map[string]string{
		"https://example.com/a@1.tgz":       "https://example.com/a@1.tgz",
		"https://token@example.com/a":       "https://<redacted>@example.com/a",
		"https://ann:p/w?d@example.com/a":   "https://<redacted>@example.com/a",
		"https://example.com/a?signature=x": "https://example.com/a?<redacted>",
		"/srv/a@b":                          "/srv/a@b",
	} {
		if got := Redact(url); got != want {
			t.Errorf("%s: got %s", url, got)
		}
	}
}
