package metrics

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/brine/brine/reconcile/report"
)

func listen(t *testing.T, webConfig string, node *report.Node) *Server {
	t.Helper()
	s, err := Listen(Config{Address: "127.0.0.1:0", WebConfig: webConfig}, func() *report.Node { return node })
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func request(t *testing.T, client *http.Client, method, url string) (int, string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	check(t, err)
	response, err := client.Do(r)
	check(t, err)
	body, err := io.ReadAll(response.Body)
	check(t, err)
	check(t, response.Body.Close())
	return response.StatusCode, string(body)
}

func TestRoutes(t *testing.T) {
	for _, node := range []*report.Node{busyNode(), {ID: "web1"}} {
		base := "http://" + listen(t, "", node).Addr()
		for _, c := range []struct {
			method, path string
			status       int
			text         string
		}{
			{"GET", "/", 200, "<h1>web1 "},
			{"GET", "/metrics", 200, "brine_drifted_states "},
			{"GET", "/healthz", 200, "ok"},
			{"GET", "/debug/pprof/", 404, ""},
			{"POST", "/", 405, ""},
			{"PUT", "/metrics", 405, ""},
		} {
			status, body := request(t, http.DefaultClient, c.method, base+c.path)
			if status != c.status || !strings.Contains(body, c.text) || strings.Contains(body, private) {
				t.Errorf("%s %s gave %d:\n%s", c.method, c.path, status, body)
			}
		}
	}
	if status, _ := request(t, http.DefaultClient, "GET", "http://"+listen(t, "", nil).Addr()+"/metrics"); status != http.StatusServiceUnavailable {
		t.Errorf("with no record, a scrape gave %d", status)
	}
}

func TestPromtoolAcceptsAScrape(t *testing.T) {
	_, body := request(t, http.DefaultClient, "GET", "http://"+listen(t, "", busyNode()).Addr()+"/metrics")
	cmd := command(t, "promtool", "check", "metrics")
	cmd.Stdin = strings.NewReader(body)
	if out := output(t, cmd); out != "" {
		t.Error(out)
	}
}

func TestAddressIsHeldUntilClose(t *testing.T) {
	first := listen(t, "", busyNode())
	if _, err := Listen(Config{Address: first.Addr()}, busyNode); err == nil || !strings.Contains(err.Error(), "set listen") {
		t.Fatalf("a taken address gave %v", err)
	}
	check(t, first.Close())
	second, err := Listen(Config{Address: first.Addr()}, busyNode)
	check(t, err)
	check(t, second.Close())
}

// writeCertificate saves the certificate of Go's test servers, and returns a client that trusts it.
func writeCertificate(t *testing.T, dir string) *http.Client {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}}
}

func TestTLSAndBasicAuth(t *testing.T) {
	dir := t.TempDir()
	client, config := writeCertificate(t, dir), filepath.Join(dir, "web.yml")
	hash, err := bcrypt.GenerateFromPassword([]byte("right"), bcrypt.MinCost)
	check(t, err)
	check(t, os.WriteFile(config, fmt.Appendf(nil, "tls_server_config: {cert_file: cert.pem, key_file: key.pem}\nbasic_auth_users: {prometheus: %q}\n", hash), 0o600))
	address := listen(t, config, busyNode()).Addr()
	for _, path := range []string{"/", "/metrics", "/healthz"} {
		for start, want := range map[string]int{"https://prometheus:right@": 200, "https://prometheus:wrong@": 401, "https://": 401} {
			if status, _ := request(t, client, "GET", start+address+path); status != want {
				t.Errorf("%s%s gave %d, want %d", start, path, status, want)
			}
		}
	}
	check(t, os.WriteFile(config, []byte("basic_auth_user: {}"), 0o600))
	if _, err := Listen(Config{Address: "127.0.0.1:0", WebConfig: config}, busyNode); err == nil || !strings.Contains(err.Error(), "web_config") {
		t.Errorf("a misspelt key gave %v", err)
	}
}
