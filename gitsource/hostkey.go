package gitsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// HostKey is the key that an SSH server presented. Nothing vouches for it yet.
type HostKey struct {
	// Type is such as ssh-ed25519, and Fingerprint such as SHA256:..., as ssh prints them.
	Type, Fingerprint string
	// Line trusts the key when added to a known_hosts file.
	Line string
}

// IsSSH reports whether a repository is reached over SSH.
func IsSSH(repository string) bool {
	a, err := parseAddress(repository)
	return err == nil && a.scheme == "ssh"
}

// ScanHostKeys reads the keys of a repository's SSH server, the preferred one
// first, without logging in. A published fingerprint may be of any of them.
func ScanHostKeys(ctx context.Context, repository string) ([]HostKey, error) {
	a, err := parseAddress(repository)
	if err != nil {
		return nil, err
	}
	if a.scheme != "ssh" {
		return nil, fmt.Errorf("%s is not reached over SSH", a)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, DefaultTimeout, errSilent)
	defer cancel()
	var keys []HostKey
	for _, algorithms := range [][]string{
		{ssh.KeyAlgoED25519},
		{ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521},
		{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256},
	} {
		err = greet(ctx, a, algorithms, func(key ssh.PublicKey) {
			keys = append(keys, HostKey{key.Type(), ssh.FingerprintSHA256(key), knownhosts.Line([]string{a.hostPort()}, key)})
		})
	}
	if len(keys) == 0 {
		return nil, server{&network{}, a}.explain(ctx, err)
	}
	return keys, nil
}

// greet starts a handshake and breaks it off at the host key, so it always fails.
func greet(ctx context.Context, a address, algorithms []string, found func(ssh.PublicKey)) error {
	conn, err := dialer{ctx}.Dial("tcp", a.hostPort())
	if err != nil {
		return err
	}
	_, _, _, err = ssh.NewClientConn(conn, a.hostPort(), &ssh.ClientConfig{
		HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			found(key)
			return errors.New("only the host key was wanted")
		},
	})
	return err
}

// Trust adds the key to a known_hosts file.
func (k HostKey) Trust(knownHosts string) error {
	known, err := os.ReadFile(knownHosts)
	if err != nil {
		return err
	}
	line := k.Line + "\n"
	if len(known) > 0 && known[len(known)-1] != '\n' {
		line = "\n" + line
	}
	file, err := os.OpenFile(knownHosts, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return cmp.Or(err, file.Sync(), file.Close())
}
