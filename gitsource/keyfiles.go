package gitsource

import (
	"cmp"
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/crypto/ssh"
)

// NewSSHKey writes a new private key to file, and its public half to file.pub.
func NewSSHKey(file, comment string) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(private, comment)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(file, pem.EncodeToMemory(block), 0o600); err != nil {
		return err
	}
	public, err := PublicSSHKey(file)
	if err != nil {
		return err
	}
	return renameio.WriteFile(file+".pub", []byte(public+" "+comment+"\n"), 0o644)
}

// PublicSSHKey returns the public half of a private key, as a git server takes it.
func PublicSSHKey(file string) (string, error) {
	key, err := readSSHKey(file)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key.PublicKey()))), nil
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
