package gitsource

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/transport"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/net/proxy"
)

// dialer makes connections that close when its context ends. go-git's SSH client
// ignores contexts during the handshake, and takes a dialer only as a proxy URL,
// so each is entered in dialers for the time of the call.
type dialer struct{ ctx context.Context }

const dialScheme = "brine-context"

var dialers sync.Map

func findDialer(u *url.URL, _ proxy.Dialer) (proxy.Dialer, error) {
	found, _ := dialers.Load(u.Host)
	if d, ok := found.(dialer); ok {
		return d, nil
	}
	return nil, errors.New("the connection was abandoned")
}

func (d dialer) Dial(network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(d.ctx, network, addr)
	if err == nil {
		context.AfterFunc(d.ctx, func() { _ = conn.Close() })
	}
	return conn, err
}

func (d dialer) DialContext(_ context.Context, network, addr string) (net.Conn, error) {
	return d.Dial(network, addr)
}

// sshLogin hands go-git a finished client configuration.
type sshLogin struct{ config *ssh.ClientConfig }

func (sshLogin) Name() string                               { return gitssh.PublicKeysName }
func (sshLogin) String() string                             { return gitssh.PublicKeysName }
func (l sshLogin) ClientConfig() (*ssh.ClientConfig, error) { return l.config, nil }

func (s server) connectSSH(ctx context.Context) (transport.UploadPackSession, error) {
	keys, err := s.auth.sshKeys()
	if err != nil {
		return nil, err
	}
	files := []string{s.auth.KnownHosts}
	if s.auth.KnownHosts == "" {
		files = append(userSSHFiles("known_hosts"), "/etc/ssh/ssh_known_hosts", os.DevNull)
	} else if _, err := os.Stat(s.auth.KnownHosts); err != nil {
		return nil, fmt.Errorf("auth.known_hosts: %w", err)
	}
	hosts, err := gitssh.NewKnownHostsDb(files...)
	if err != nil {
		return nil, fmt.Errorf("auth.known_hosts: %w", err)
	}
	id := rand.Text()
	dialers.Store(id, dialer{ctx})
	defer dialers.Delete(id)
	endpoint := s.address.endpoint()
	endpoint.Proxy.URL = dialScheme + "://" + id
	return gitssh.DefaultClient.NewUploadPackSession(endpoint, sshLogin{&ssh.ClientConfig{
		User:            cmp.Or(s.address.user, s.auth.Username, "git"),
		Auth:            []ssh.AuthMethod{ssh.PublicKeys(keys...)},
		HostKeyCallback: hosts.HostKeyCallback(),
		// Without this, a genuine server may offer a type of key that the file lacks.
		HostKeyAlgorithms: hosts.HostKeyAlgorithms(s.address.hostPort()),
	}})
}

func (a Auth) sshKeys() ([]ssh.Signer, error) {
	if a.SSHKey != "" {
		key, err := readSSHKey(a.SSHKey)
		if err != nil {
			return nil, fmt.Errorf("auth.ssh_key: %w", err)
		}
		return []ssh.Signer{key}, nil
	}
	var keys []ssh.Signer
	for _, file := range userSSHFiles("id_ed25519", "id_ecdsa", "id_rsa") {
		if key, err := readSSHKey(file); err == nil {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("no SSH key: set auth.ssh_key to a private key with no passphrase")
	}
	return keys, nil
}

func readSSHKey(file string) (ssh.Signer, error) {
	raw, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(withoutBOM(raw))
	if err != nil {
		return nil, fmt.Errorf("%s must be a private key with no passphrase: %w", file, err)
	}
	return key, nil
}

// userSSHFiles names files in ~/.ssh. A system service has no $HOME.
func userSSHFiles(names ...string) []string {
	home, err := os.UserHomeDir()
	if err != nil {
		account, err := user.Current()
		if err != nil {
			return nil
		}
		home = account.HomeDir
	}
	files := slices.Clone(names)
	for i, name := range names {
		files[i] = filepath.Join(home, ".ssh", name)
	}
	return files
}
