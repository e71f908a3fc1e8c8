package gitsource

import (
	"crypto/ed25519"
	"encoding/pem"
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
