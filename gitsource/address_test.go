package gitsource

import (
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for raw, want := range map[string][3]string{
		"git@h:org/r.git":              {"git@h:org/r.git", "h:22", "org/r.git"},
		"git@h:2222/r.git":             {"git@h:2222/r.git", "h:22", "2222/r.git"},
		"git@[::1]:r.git":              {"git@[::1]:r.git", "[::1]:22", "r.git"},
		"ssh://git@H:2222/~/r.git":     {"ssh://git@h:2222/~/r.git", "h:2222", "~/r.git"},
		"https://h/My%20Project/r/":    {"https://h/My Project/r", "h:443", "/My%20Project/r"},
		"git://h:9418/r.git":           {"git://h/r.git", "h:9418", "/r.git"},
		"file:///srv/a b/r.git":        {"/srv/a b/r.git", ":0", "/srv/a b/r.git"},
		"/srv/with:colon/../infra.git": {"/srv/infra.git", ":0", "/srv/infra.git"},
	} {
		a := must(parseAddress(raw))
		if got := [3]string{a.String(), a.hostPort(), a.endpoint().Path}; got != want {
			t.Errorf("%s: got %q, want %q", raw, got, want)
		}
	}
}

func TestBadAddressesAreNotRepeated(t *testing.T) {
	for raw, want := range map[string]string{
		"":                         "no repository",
		"https://SECRET@h/r.git":   "credential",
		"https://u:SECRET@h/r.git": "credential",
		"ssh://u:SECRET@h/r.git":   "credential",
		"https://h/r?token=SECRET": "credential",
		"https://u:SECRET%zz@h/r":  "malformed",
		"https://u:SECRET/x@h/r":   "malformed",
		"u:SECRET@h:r.git":         "no password",
		"ftp://h/r.git":            "scheme",
		"https:///r.git":           "no host",
		"https://h:99999/r.git":    "port",
		"file://relative/r.git":    "absolute path",
	} {
		err := CheckURL(raw)
		wantError(t, err, nil, want)
		if strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %q", err)
		}
	}
}

func TestRelativeSubmoduleAddresses(t *testing.T) {
	for parent, want := range map[string]string{
		"git@h:org/infra.git":      "git@h:org/f.git",
		"git@h:infra.git":          "git@h:f.git",
		"https://h/org/infra.git/": "https://h/org/f.git",
		"/srv/infra":               "/srv/f.git",
	} {
		if got := must(must(parseAddress(parent)).submodule("../f.git")).String(); got != want {
			t.Errorf("%s: got %s, want %s", parent, got, want)
		}
	}
}
