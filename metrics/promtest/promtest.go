// Package promtest runs a real Prometheus and Alertmanager on loopback, for
// tests. A test is skipped if one that it needs is not installed.
package promtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

const patience = time.Minute

// Options says what Prometheus watches.
type Options struct {
	// Targets are host:port addresses, scraped as the job "brine".
	Targets []string
	// Interval is between scrapes; the default is half a second.
	Interval time.Duration
	// Rules is a file of alert rules.
	Rules        string
	Alertmanager *Alertmanager
}

// Prometheus is a running server.
type Prometheus struct {
	URL string
	t   testing.TB
	api v1.API
}

// Start runs Prometheus until the test ends. Its first scrape comes about five seconds later.
func Start(t testing.TB, o Options) *Prometheus {
	t.Helper()
	if o.Interval == 0 {
		o.Interval = 500 * time.Millisecond
	}
	config := fmt.Sprintf("global: {scrape_interval: %s, evaluation_interval: 500ms}\nscrape_configs: [{job_name: brine, static_configs: [{targets: %s}]}]\n",
		model.Duration(o.Interval), list(t, o.Targets...))
	if o.Rules != "" {
		rules, err := filepath.Abs(o.Rules)
		check(t, err)
		config += fmt.Sprintf("rule_files: %s\n", list(t, rules))
	}
	if o.Alertmanager != nil {
		config += fmt.Sprintf("alerting: {alertmanagers: [{static_configs: [{targets: %s}]}]}\n", list(t, o.Alertmanager.address))
	}
	url := "http://" + launch(t, "prometheus", config, "--storage.tsdb.path=data", "--rules.alert.resend-delay=1s")
	client, err := api.NewClient(api.Config{Address: url})
	check(t, err)
	return &Prometheus{URL: url, t: t, api: v1.NewAPI(client)}
}

// Query returns what an expression gives now.
func (p *Prometheus) Query(expression string) model.Vector {
	p.t.Helper()
	value, _, _, err := p.api.Query(p.t.Context(), expression, time.Time{})
	vector, ok := value.(model.Vector)
	if err != nil || !ok {
		p.t.Fatalf("%s gave %v, %v", expression, value, err)
	}
	return vector
}

// WaitFor waits until an expression gives something, and returns that.
func (p *Prometheus) WaitFor(expression string) (found model.Vector) {
	p.t.Helper()
	eventually(p.t, expression, func() bool {
		found = p.Query(expression)
		return len(found) > 0
	})
	return found
}

// Alert is one alert as a webhook receives it.
type Alert struct {
	Labels, Annotations map[string]string
}

// Alertmanager is a running server that delivers every alert to a webhook.
type Alertmanager struct {
	t         testing.TB
	address   string
	mu        sync.Mutex
	delivered []Alert
}

// StartAlertmanager runs Alertmanager until the test ends.
func StartAlertmanager(t testing.TB) *Alertmanager {
	t.Helper()
	a := &Alertmanager{t: t}
	webhook := httptest.NewServer(http.HandlerFunc(a.receive))
	t.Cleanup(webhook.Close)
	config := fmt.Sprintf("route: {receiver: hook, group_by: ['...'], group_wait: 0s, group_interval: 1s}\n"+
		"receivers: [{name: hook, webhook_configs: [{url: %q, send_resolved: false}]}]\n", webhook.URL)
	a.address = launch(t, "prometheus-alertmanager", config, "--storage.path=data", "--cluster.listen-address=")
	return a
}

func (a *Alertmanager) receive(_ http.ResponseWriter, r *http.Request) {
	var message struct{ Alerts []Alert }
	if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
		a.t.Error(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.delivered = append(a.delivered, message.Alerts...)
}

// Delivered returns the alerts that the webhook has received.
func (a *Alertmanager) Delivered() []Alert {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.delivered)
}

// WaitFor waits until the webhook has received an alert of this name, and returns it.
func (a *Alertmanager) WaitFor(name string) (found Alert) {
	a.t.Helper()
	eventually(a.t, "the alert "+name, func() bool {
		for _, found = range a.Delivered() {
			if found.Labels["alertname"] == name {
				return true
			}
		}
		return false
	})
	return found
}

// launch starts a server on a port of its choice and returns the address once it is ready.
func launch(t testing.TB, program, config string, args ...string) (address string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("needs %s", program)
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	cmd := exec.CommandContext(t.Context(), program, append(args, "--config.file=config.yml", "--web.listen-address=127.0.0.1:0")...)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = dir, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Wait(), log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() && address == "" {
			t.Logf("%s said:\n%s", program, text)
		}
	})
	listening := regexp.MustCompile(`"Listening on".* address=(127\.0\.0\.1:\d+)\s`)
	eventually(t, program+" to be ready", func() bool {
		text, _ := os.ReadFile(log.Name())
		if match := listening.FindSubmatch(text); match != nil && ready(string(match[1])) {
			address = string(match[1])
		}
		return address != ""
	})
	return address
}

func ready(address string) bool {
	response, err := (&http.Client{Timeout: patience}).Get("http://" + address + "/-/ready")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func list(t testing.TB, items ...string) []byte {
	encoded, err := json.Marshal(items)
	check(t, err)
	return encoded
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
