package gittest

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Token is what a server from ServeHTTPS wants as the password.
const Token = "test-token-4f9d2c"

// Mode is how a server treats new requests.
type Mode int32

// The modes of a server.
const (
	Up Mode = iota
	// Down refuses them at once.
	Down
	// Hanging accepts them and never answers.
	Hanging
)

// Server serves a repository and its siblings until the test ends.
type Server struct {
	URL string
	// The files that a client needs, named as in a node's auth settings.
	SSHKey, KnownHosts, TokenFile, CAFile string
	// Requests counts HTTP requests, or connections for other protocols.
	Requests atomic.Int64
	mode     atomic.Int32
}

// Set changes how the server treats new requests.
func (s *Server) Set(mode Mode) { s.mode.Store(int32(mode)) }

func (s *Server) arrive() Mode {
	s.Requests.Add(1)
	return Mode(s.mode.Load())
}

// Backend is git http-backend, for a test that wraps it in a server of its own.
func (r *Repo) Backend() http.Handler {
	return &cgi.Handler{
		Path: need(r.t, "git"), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + r.root(), "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
}

// ServeHTTP serves with git http-backend, to anyone.
func (r *Repo) ServeHTTP() *Server { return r.serveWeb(false) }

// ServeHTTPS serves with git http-backend, behind its own CA and Token.
func (r *Repo) ServeHTTPS() *Server { return r.serveWeb(true) }

func (r *Repo) serveWeb(private bool) *Server {
	s, backend := &Server{}, r.Backend()
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		switch mode := s.arrive(); {
		case mode == Down:
			http.Error(w, "down", http.StatusServiceUnavailable)
		case mode == Hanging:
			select {
			case <-request.Context().Done():
			case <-r.t.Context().Done():
			}
		case private && password != Token:
			// Some servers repeat what they were sent.
			http.Error(w, "bad password "+password, http.StatusUnauthorized)
		default:
			backend.ServeHTTP(w, request)
		}
	}))
	r.t.Cleanup(web.Close)
	if private {
		web.StartTLS()
		s.TokenFile = WriteFile(r.t, Token+"\n")
		s.CAFile = WriteFile(r.t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	} else {
		web.Start()
	}
	s.URL = web.URL + "/" + filepath.Base(r.Dir)
	return s
}

// ServeDaemon serves with git daemon.
func (r *Repo) ServeDaemon() *Server {
	s := &Server{}
	port := s.inetd(r.t, "git", "daemon", "--inetd", "--export-all", "--log-destination=none", "--base-path="+r.root())
	s.URL = fmt.Sprintf("git://127.0.0.1:%d/%s", port, filepath.Base(r.Dir))
	return s
}

// ServeSSH serves with sshd, as the current user, to the holder of a new key. The
// server has two host keys, and KnownHosts lists only the ed25519 one.
func (r *Repo) ServeSSH() *Server {
	t := r.t
	t.Helper()
	account, err := user.Current()
	if err != nil {
		t.Skipf("sshd needs an account to log in to: %v", err)
	}
	if entry := Run(t, "", "getent", "passwd", account.Uid); strings.HasSuffix(entry, "/nologin") || strings.HasSuffix(entry, "/false") {
		t.Skip("sshd needs an account with a shell")
	}
	if os.Geteuid() == 0 {
		// Run as root, sshd insists on its empty privilege separation folder.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			t.Skipf("sshd needs /run/sshd: %v", err)
		}
	}
	client, host := SSHKey(t, "ed25519"), SSHKey(t, "ed25519")
	config := WriteFile(t, strings.Join([]string{
		"HostKey " + SSHKey(t, "ecdsa").File,
		"HostKey " + host.File,
		"AuthorizedKeysFile " + WriteFile(t, "restrict "+client.Public+"\n"),
		`ForceCommand git shell -c "$SSH_ORIGINAL_COMMAND"`,
		"StrictModes no", "UsePAM no", "AuthenticationMethods publickey", "LogLevel QUIET",
	}, "\n"))
	s := &Server{SSHKey: client.File}
	port := s.inetd(t, "/usr/sbin/sshd", "-i", "-f", config)
	s.KnownHosts = WriteFile(t, fmt.Sprintf("[127.0.0.1]:%d %s\n", port, host.Public))
	s.URL = fmt.Sprintf("ssh://%s@127.0.0.1:%d%s", account.Username, port, r.Dir)
	return s
}

// inetd runs a program for each connection, so no port is chosen before it is bound.
func (s *Server) inetd(t testing.TB, program string, args ...string) (port int) {
	t.Helper()
	need(t, program)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			running.Go(func() { s.answer(t, conn, program, args) })
		}
	})
	return int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
}

func (s *Server) answer(t testing.TB, conn *net.TCPConn, program string, args []string) {
	defer func() { _ = conn.Close() }()
	switch s.arrive() {
	case Down:
	case Hanging:
		<-t.Context().Done()
	case Up:
		socket, err := conn.File()
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = socket.Close() }()
		cmd := command(t, program, args...)
		cmd.Stdin, cmd.Stdout = socket, socket
		// A client that gives up makes it fail, which is for the client's test to judge.
		_ = cmd.Run()
	}
}
