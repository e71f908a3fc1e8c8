package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/brine/brine/gitsource/gittest"
	"github.com/brine/brine/reconcile/report"
	"github.com/brine/brine/states/rig"
)

const nginxStates = `
package:
  pkg.installed:
    - name: nginx
    - refresh: false
site:
  file.managed:
    - name: /etc/nginx/sites-available/default
    - source: salt://site.conf
    - template: jinja
    - require:
      - pkg: package
service:
  service.running:
    - name: nginx
    - enable: true
    - watch:
      - file: site
`

func TestNginxFromGitUnderSystemd(t *testing.T) {
	t.Parallel()
	node := rig.Systemd(t)
	repo := gittest.New(t)
	repo.Commit("main", gittest.Files{
		"salt/top.sls":    "base: {'*': [web]}\n",
		"salt/web.sls":    nginxStates,
		"salt/site.conf":  "server { listen 80; return 200 '{{ pillar.page }}'; }\n",
		"pillar/top.sls":  "base: {'*': [site]}\n",
		"pillar/site.sls": "page: first\n",
	})
	listener := node.Listen()
	go http.Serve(listener, repo.Backend()) //nolint:errcheck // ends with the listener
	node.Write("/etc/systemd/system/nginx.service.d/count.conf", "[Service]\nExecStartPost=/bin/sh -c 'echo >> /tmp/w/starts'\n")

	// expect runs one cycle. changes names each state that changed, with its cause.
	expect := func(step, changes, page string, starts int) {
		t.Helper()
		var run report.Run
		if err := json.Unmarshal([]byte(node.Sh("brine run --out json --repo http://"+listener.Addr().String()+"/infra.git")), &run); err != nil {
			t.Fatalf("%s: %v", step, err)
		}
		var changed []string
		for _, state := range run.States {
			if state.Status != report.StateOK {
				changed = append(changed, state.ID+":"+string(state.Cause))
			}
		}
		if got := strings.Join(changed, " "); got != changes {
			t.Errorf("%s: changed %q, want %q", step, got, changes)
		}
		if got := node.Sh("curl -sS http://127.0.0.1/"); got != page {
			t.Errorf("%s: nginx serves %q, want %q", step, got, page)
		}
		if got := len(node.Sh("cat starts; : > starts")); got != starts {
			t.Errorf("%s: nginx started %d times, want %d", step, got, starts)
		}
	}

	// Debian's package starts it, and the new site restarts it.
	expect("first run", "package:update site:update service:reaction", "first", 2)
	expect("second run", "", "first", 0)
	repo.Commit("main", gittest.Files{"pillar/site.sls": "page: second\n"})
	expect("after a commit", "site:update service:reaction", "second", 1)
	node.Sh("systemctl stop nginx")
	expect("after a stop", "service:drift", "second", 1)
}
