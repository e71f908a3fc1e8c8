package metrics

import (
	"flag"
	"fmt"
	"html"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brine/brine/reconcile/report"
)

var screenshot = flag.String("screenshot", "", "keep the status page's screenshot in this file")

func TestPageInChromium(t *testing.T) {
	pages := routes(busyNode)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && r.URL.Path != "/favicon.ico" {
			t.Errorf("the page loaded %s", r.URL)
		}
		pages.ServeHTTP(w, r)
	}))
	defer server.Close()
	dom, picture := browse(t, server.URL)
	for _, unwanted := range []string{"<script", "<img", "<link", "<form", "://", private} {
		if strings.Contains(dom, unwanted) {
			t.Errorf("the page holds %s", unwanted)
		}
	}
	for _, wanted := range []string{
		"<title>web1 · brine</title>", "prod", "1a2b1a2b1a2b", "2026-03-01 12:05:00 UTC", "The render stage failed",
		"/etc/nginx/nginx.conf", "salt/nginx/init.sls:12", "Debugging " + markup, "Rolled back", "Waiting until", "<td>41</td>",
	} {
		if !strings.Contains(html.UnescapeString(dom), wanted) {
			t.Errorf("the page lacks %s", wanted)
		}
	}
	_, err := png.Decode(strings.NewReader(picture))
	check(t, err)
	if *screenshot != "" {
		check(t, os.WriteFile(*screenshot, []byte(picture), 0o600))
	}
}

// browse returns a page's DOM and screenshot. The browser reaches only loopback.
func browse(t *testing.T, url string) (dom, picture string) {
	dir, err := os.MkdirTemp("", "chromium")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	cmd := command(t, "chromium", "--headless", "--disable-gpu", "--disable-background-networking", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=profile",
		"--window-size=1100,1200", "--screenshot=page.png", "--dump-dom", url)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH")}
	if os.Geteuid() == 0 {
		// Chromium's sandbox is not for root.
		const nobody = 65534
		check(t, os.Chown(dir, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	dom = output(t, cmd)
	return dom, read(t, filepath.Join(dir, "page.png"))
}

func TestPageListsAtMost100States(t *testing.T) {
	last := &report.Run{}
	for i := range 150 {
		last.States = append(last.States, report.State{ID: fmt.Sprint("state-", i), Status: report.StateFailed})
	}
	w := httptest.NewRecorder()
	servePage(w, nil, &report.Node{Last: last})
	if body := w.Body.String(); strings.Count(body, "state-") != 100 || !strings.Contains(body, "And 50 more") {
		t.Error(body)
	}
}
