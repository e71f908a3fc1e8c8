package secret

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/render/value"
)

// Keyring is a node's render.Decrypter. It reads a key when a value first needs it.
type Keyring struct {
	identity func() (*Identity, error)
	gpg      func() (gpgKey, error)
	secrets  *mask.Set
}

// NewKeyring returns a Keyring that adds all that it decrypts to secrets. gpgKeyPath
// is a file of private keys, a GnuPG home folder, or "".
func NewKeyring(ageIdentity, gpgKeyPath string, secrets *mask.Set) *Keyring {
	return &Keyring{
		identity: sync.OnceValues(func() (*Identity, error) { return ReadIdentity(ageIdentity, nil) }),
		gpg:      sync.OnceValues(func() (gpgKey, error) { return openGPGKey(gpgKeyPath) }),
		secrets:  secrets,
	}
}

// Age implements render.Decrypter. A value that is nothing but armor becomes its exact content.
func (k *Keyring) Age(_ context.Context, _ *render.Source, loaded value.Value) (value.Value, error) {
	return Replace(loaded, func(_, text string) (string, error) {
		blocks := Find(text)
		switch {
		case blocks == nil:
			return text, nil
		case blocks[0].Text == strings.TrimSpace(text):
			return k.openAge(blocks[0])
		}
		return replaceBlocks(text, blocks, k.openAge)
	})
}

func (k *Keyring) openAge(block Block) (string, error) {
	identity, err := k.identity()
	if err != nil {
		return "", fmt.Errorf("secrets.age_identity: %w", err)
	}
	plain, err := identity.Decrypt(block.Text)
	if err == nil {
		k.secrets.Add(plain)
	}
	return plain, err
}

// GPG implements render.Decrypter. As in Salt, a value loses its final newlines.
func (k *Keyring) GPG(ctx context.Context, _ *render.Source, loaded value.Value) (value.Value, error) {
	return Replace(loaded, func(_, text string) (string, error) {
		blocks := FindGPG(text)
		if blocks == nil {
			return text, nil
		}
		text, err := replaceBlocks(text, blocks, func(block Block) (string, error) { return k.openGPG(ctx, block) })
		return strings.TrimRight(text, "\n"), err
	})
}

func (k *Keyring) openGPG(ctx context.Context, block Block) (string, error) {
	decrypt, err := k.gpg()
	if err != nil {
		return "", err
	}
	plain, err := decrypt(ctx, strings.ReplaceAll(block.Text, lineBreak, "\n"))
	if err == nil {
		k.secrets.Add(plain)
	}
	return plain, err
}
