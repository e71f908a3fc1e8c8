package secret

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"github.com/brine/brine/render/data"
)

// Identity is a private key that reads age values.
type Identity struct {
	// PublicKey is what to encrypt to. Of several age keys in a file, it is the first one's.
	PublicKey string

	file string
	keys []age.Identity
}

// ReadIdentity reads an SSH private key, or a file of age keys. passphrase is
// asked if an SSH key has one, and may be nil.
func ReadIdentity(file string, passphrase func() ([]byte, error)) (*Identity, error) {
	raw, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	identity := &Identity{file: file}
	text, err := data.Text(raw)
	if err == nil && strings.Contains(text, "PRIVATE KEY-----") {
		err = identity.parseSSH([]byte(text), passphrase)
	} else if err == nil {
		err = identity.parseAge(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return identity, nil
}

func (i *Identity) parseAge(text string) (err error) {
	if i.keys, err = age.ParseIdentities(strings.NewReader(text)); err == nil {
		if first, ok := i.keys[0].(*age.X25519Identity); ok {
			i.PublicKey = first.Recipient().String()
			return nil
		}
	}
	return errors.New("it is neither an SSH private key nor an X25519 key from age-keygen")
}

func (i *Identity) parseSSH(pem []byte, passphrase func() ([]byte, error)) error {
	private, err := ssh.ParseRawPrivateKey(pem)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && passphrase != nil {
		var phrase []byte
		if phrase, err = passphrase(); err == nil {
			private, err = ssh.ParseRawPrivateKeyWithPassphrase(pem, phrase)
		}
	}
	if err != nil {
		return err
	}
	var key age.Identity
	switch private := private.(type) {
	case *ed25519.PrivateKey:
		key, err = agessh.NewEd25519Identity(*private)
	case ed25519.PrivateKey:
		key, err = agessh.NewEd25519Identity(private)
	case *rsa.PrivateKey:
		key, err = agessh.NewRSAIdentity(private)
	default:
		err = errors.New("age reads only ed25519 and RSA keys")
	}
	if err != nil {
		return err
	}
	signer, err := ssh.NewSignerFromKey(private)
	if err == nil {
		i.keys, i.PublicKey = []age.Identity{key}, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
	}
	return err
}

// Decrypt returns the content of an armored value.
func (i *Identity) Decrypt(armored string) (string, error) {
	raw, err := dearmor(armored)
	if err != nil {
		return "", err
	}
	content, err := age.Decrypt(bytes.NewReader(raw), i.keys...)
	if _, excluded := errors.AsType[*age.NoIdentityMatchError](err); excluded {
		return "", fmt.Errorf("it is not encrypted to the key in %s; someone who can read it must run `brine secret rekey`", i.file)
	} else if err != nil {
		return "", err
	}
	plain, err := io.ReadAll(content)
	return string(plain), err
}
