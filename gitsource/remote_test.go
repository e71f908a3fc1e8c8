package gitsource

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brine/brine/gitsource/gittest"
)

// peek returns a request's body and leaves it readable.
func peek(r *http.Request) string {
	body := must(io.ReadAll(r.Body))
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

func TestHangingServerTimesOutAndLeaksNothing(t *testing.T) {
	for _, name := range []string{"http", "https", "ssh", "git"} {
		t.Run(name, func(t *testing.T) {
			server := transports[name](gittest.New(t))
			server.Set(gittest.Hanging)
			config := configFor(t, server)
			config.Timeout = 50 * time.Millisecond
			_, err := open(t, config).List(t.Context())
			wantError(t, err, ErrUnreachable, "did not answer in time")

			config.Timeout = time.Hour
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			_, err = open(t, config).List(ctx)
			wantError(t, err, context.DeadlineExceeded, "")
			waitForClientsToEnd(t)
		})
	}
}

func waitForClientsToEnd(t *testing.T) {
	t.Helper()
	var stacks string
	for range 500 {
		buffer := make([]byte, 1<<20)
		stacks = string(buffer[:runtime.Stack(buffer, true)])
		if !strings.Contains(stacks, "go-git") && !strings.Contains(stacks, "x/crypto/ssh") && !strings.Contains(stacks, "persistConn") {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("a connection is still served:\n%s", stacks)
}

func TestFinishedCallsLeakNothing(t *testing.T) {
	for _, name := range []string{"https", "ssh", "git"} {
		t.Run(name, func(t *testing.T) {
			repo := gittest.New(t)
			repo.Commit("main", files{"a": "1"})
			pull(t, open(t, configFor(t, transports[name](repo))), "main")
			waitForClientsToEnd(t)
		})
	}
}

func TestStallInsideAPack(t *testing.T) {
	repo := gittest.New(t)
	backend := repo.Backend()
	var stall atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !stall.Load() || r.Method != http.MethodPost {
			backend.ServeHTTP(w, r)
			return
		}
		whole := httptest.NewRecorder()
		backend.ServeHTTP(whole, r)
		_, _ = w.Write(cut(whole.Body.Bytes()))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	config := Config{URL: server.URL + "/infra.git", Dir: t.TempDir()}
	s := open(t, config)
	first := repo.Commit("main", files{"a": "1"})
	pull(t, s, "main")

	content := manyFiles(2000)
	repo.Commit("main", content)
	listing := must(s.List(t.Context()))
	stall.Store(true)
	config.Timeout = time.Second
	_, err := open(t, config).Fetch(t.Context(), listing, "main")
	wantError(t, err, ErrUnreachable, "did not answer in time")
	wantFile(t, snapshotOf(t, s, first), "a", "1")

	stall.Store(false)
	wantFiles(t, pull(t, s, "main"), content)
	if left := glob(s.cache.objects.packDir(), "tmp_*"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestHTTPSRefusals(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("main", files{"a": "1"})
	server := repo.ServeHTTPS()
	const wrong = "wrong-token-77"
	for want, change := range map[string]func(*Config){
		"access was denied": func(c *Config) { c.Auth.TokenFile = gittest.WriteFile(t, wrong) },
		"check auth.user":   func(c *Config) { c.Auth.TokenFile = "" },
		"is empty":          func(c *Config) { c.Auth.TokenFile = gittest.WriteFile(t, "\n") },
		"auth.token_file: ": func(c *Config) { c.Auth.TokenFile += "-absent" },
		"unknown authority": func(c *Config) { c.Auth.CAFile = "" },
		"no PEM":            func(c *Config) { c.Auth.CAFile = c.Auth.TokenFile },
		"does not exist":    func(c *Config) { c.URL += "-absent" },
	} {
		config := configFor(t, server)
		change(&config)
		_, err := open(t, config).List(t.Context())
		wantError(t, err, ErrUnreachable, want)
		if strings.Contains(err.Error(), wrong) || strings.Contains(err.Error(), gittest.Token) {
			t.Errorf("a token shows in %q", err)
		}
	}
	config := configFor(t, server)
	config.Auth.TokenFile = gittest.WriteFile(t, "\ufeff"+gittest.Token+"\r\n")
	pull(t, open(t, config), "main")
}

func TestAServersWordsHoldNoToken(t *testing.T) {
	for want, answer := range map[string]func(w http.ResponseWriter, sent string){
		"HTTP 500":           func(w http.ResponseWriter, sent string) { http.Error(w, sent, http.StatusInternalServerError) },
		"not git's protocol": func(w http.ResponseWriter, sent string) { _, _ = io.WriteString(w, "<html>"+sent) },
		"***":                func(w http.ResponseWriter, sent string) { _, _ = fmt.Fprintf(w, "%04xERR %s\n", len(sent)+9, sent) },
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			answer(w, password+"\x1b[2J")
		}))
		_, err := open(t, Config{URL: server.URL, Dir: t.TempDir(), Auth: Auth{TokenFile: gittest.WriteFile(t, gittest.Token)}}).List(t.Context())
		server.Close()
		wantError(t, err, ErrUnreachable, want)
		if strings.Contains(err.Error(), gittest.Token) || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("got %q", err)
		}
	}
}

func TestRedirectTakesNoTokenToAnotherServer(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("main", files{"a": "1"})
	other := serveRefusingCredentials(t, repo)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+r.URL.RequestURI(), http.StatusFound)
	}))
	defer server.Close()
	config := Config{URL: server.URL + "/infra.git", Dir: t.TempDir(), Auth: Auth{TokenFile: gittest.WriteFile(t, gittest.Token)}}
	wantFile(t, pull(t, open(t, config), "main"), "a", "1")
}

func serveRefusingCredentials(t *testing.T, repo *gittest.Repo) (url string) {
	backend := repo.Backend()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("another server was sent the token")
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestSSHRefusals(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	server, stranger := repo.ServeSSH(), gittest.SSHKey(t, "ed25519")
	host := strings.Fields(string(must(os.ReadFile(server.KnownHosts))))[0]
	for want, change := range map[string]func(*Config){
		"host key is unknown":        func(c *Config) { c.Auth.KnownHosts = gittest.WriteFile(t, "") },
		"host key is not the one at": func(c *Config) { c.Auth.KnownHosts = gittest.WriteFile(t, host+" "+stranger.Public) },
		"auth.known_hosts: ":         func(c *Config) { c.Auth.KnownHosts += "-absent" },
		"did not accept the SSH key": func(c *Config) { c.Auth.SSHKey = stranger.File },
		"must be a private key":      func(c *Config) { c.Auth.SSHKey += ".pub" },
		"does not exist":             func(c *Config) { c.URL += "-absent" },
	} {
		config := configFor(t, server)
		change(&config)
		_, err := open(t, config).List(t.Context())
		wantError(t, err, ErrUnreachable, want)
	}
}

func TestScannedHostKeysAreTheServers(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("main", files{"a": "1"})
	server := repo.ServeSSH()
	keys := must(ScanHostKeys(t.Context(), server.URL))
	want := strings.Fields(gittest.Run(t, "", "ssh-keygen", "-l", "-f", server.KnownHosts))[1]
	if len(keys) != 2 || keys[0].Type != "ssh-ed25519" || keys[0].Fingerprint != want {
		t.Fatalf("got %+v, want %s first of two", keys, want)
	}
	config := configFor(t, server)
	config.Auth.KnownHosts = gittest.WriteFile(t, keys[1].Line+"\r\n")
	pull(t, open(t, config), "main")

	server.Set(gittest.Down)
	_, err := ScanHostKeys(t.Context(), server.URL)
	wantError(t, err, ErrUnreachable, "")
}
