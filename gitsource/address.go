package gitsource

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// address is a parsed repository URL. It never holds a password or token.
type address struct {
	scheme, user, host, path string
	port                     int
	// scp is set for user@host:path, where the path may be relative.
	scp bool
}

const localScheme = "file"

var defaultPorts = map[string]int{"ssh": 22, "git": 9418, "http": 80, "https": 443}

// CheckURL reports what is wrong with a repository URL, without repeating it.
func CheckURL(raw string) error {
	_, err := parseAddress(raw)
	return err
}

func parseAddress(raw string) (address, error) {
	if raw == "" {
		return address{}, errors.New("no repository: give its URL or path")
	}
	if strings.Contains(raw, "://") {
		return parseURL(raw)
	}
	// As in git, a colon before any slash makes it [user@]host:path.
	if first, _, _ := strings.Cut(raw, "/"); strings.Contains(first, ":") {
		return parseSCP(raw)
	}
	absolute, err := filepath.Abs(raw)
	return address{scheme: localScheme, path: absolute}, err
}

func parseURL(raw string) (address, error) {
	u, err := url.Parse(raw)
	if err != nil {
		return address{}, errors.New("the repository URL is malformed: write it like https://host/org/repo.git or git@host:org/repo.git")
	}
	a := address{scheme: u.Scheme, user: u.User.Username(), host: strings.ToLower(u.Hostname()), path: u.Path}
	_, password := u.User.Password()
	switch {
	case password || u.User != nil && a.scheme != "ssh" || u.RawQuery != "":
		return address{}, errors.New("the repository URL holds a credential or a query: remove it, and set auth.username and auth.token_file, or auth.ssh_key")
	case a.scheme == localScheme && (a.host == "" || a.host == "localhost") && a.path != "":
		return address{scheme: localScheme, path: filepath.Clean(a.path)}, nil
	case a.scheme == localScheme:
		return address{}, errors.New("a file URL needs an absolute path, as in file:///srv/infra.git")
	case defaultPorts[a.scheme] == 0:
		return address{}, fmt.Errorf("the repository URL's scheme %q is not ssh, https, http, git or file", a.scheme)
	case a.host == "":
		return address{}, errors.New("the repository URL has no host")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), strconv.Itoa(defaultPorts[a.scheme])), 10, 16)
	if err != nil || port == 0 {
		return address{}, errors.New("the repository URL's port is not between 1 and 65535")
	}
	a.port = int(port)
	if a.scheme != "ssh" {
		a.path = strings.TrimRight(a.path, "/")
	}
	return a, nil
}

func parseSCP(raw string) (address, error) {
	a := address{scheme: "ssh", port: defaultPorts["ssh"], scp: true}
	if first, _, _ := strings.Cut(raw, "/"); strings.Contains(first, "@") {
		a.user, raw, _ = strings.Cut(raw, "@")
	}
	if bracketed, ok := strings.CutPrefix(raw, "["); ok {
		a.host, a.path, _ = strings.Cut(bracketed, "]:")
	} else {
		a.host, a.path, _ = strings.Cut(raw, ":")
	}
	if a.host = strings.ToLower(a.host); a.host == "" || a.path == "" || strings.Contains(a.user, ":") {
		return address{}, errors.New("the repository URL is malformed: write it like git@host:org/repo.git, with no password")
	}
	return a, nil
}

func (a address) local() bool { return a.scheme == localScheme }

func (a address) hostPort() string { return net.JoinHostPort(a.host, strconv.Itoa(a.port)) }

func (a address) String() string {
	if a.local() {
		return a.path
	}
	host := strings.TrimSuffix(a.hostPort(), ":"+strconv.Itoa(defaultPorts[a.scheme]))
	if a.user != "" {
		host = a.user + "@" + host
	}
	if a.scp {
		return host + ":" + a.path
	}
	return a.scheme + "://" + host + a.path
}

func (a address) endpoint() *transport.Endpoint {
	e := &transport.Endpoint{Protocol: a.scheme, User: a.user, Host: a.host, Port: a.port, Path: a.path}
	if strings.HasPrefix(a.scheme, "http") {
		e.Path = (&url.URL{Path: a.path}).EscapedPath()
		if strings.Contains(a.host, ":") {
			e.Host = "[" + a.host + "]"
		}
	} else if strings.HasPrefix(a.path, "/~") {
		e.Path = a.path[1:]
	}
	return e
}

// submodule resolves the URL of a submodule of the repository at a.
func (a address) submodule(raw string) (address, error) {
	if strings.HasPrefix(raw, "./") || strings.HasPrefix(raw, "../") {
		a.path = path.Join(a.path, raw)
		return a, nil
	}
	child, err := parseAddress(raw)
	if err == nil && child.local() && !a.local() {
		return address{}, fmt.Errorf("a remote repository cannot use the local path %q; give a URL, or one relative to the repository such as ../formula.git", raw)
	}
	return child, err
}
