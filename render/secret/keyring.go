package secret

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine/brine/render"
	"github.com/brine/brine/render/data"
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

// decryption replaces each text of some data, in place.
type decryption struct {
	open func(key, text string) (string, error)
	// keys lead to the value in hand, which is in the entry that at names.
	keys []value.Value
	at   render.EntryError
}

// Replace changes each armored text in some data, in place, to what open gives for it. An error names the text's key.
func Replace(loaded value.Value, open func(key, text string) (string, error)) (value.Value, error) {
	return (&decryption{open: open}).value(loaded)
}

func (d *decryption) value(v value.Value) (_ value.Value, err error) {
	switch v := v.(type) {
	case value.Str:
		return d.text(v, string(v))
	case *value.Dict:
		return v, d.dict(v)
	}
	items, _ := value.AsItems(v)
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = d.below(value.Int(i), items[i])
	}
	return v, err
}

func (d *decryption) dict(dict *value.Dict) (err error) {
	outer, entries := d.at, dict.Entries()
	for i := 0; i < len(entries) && err == nil; i++ {
		d.at = render.EntryError{Dict: dict, Entry: i}
		if key, _ := value.AsString(entries[i].Key); Find(key) != nil {
			d.at.Err = fmt.Errorf("the key of entry %d is encrypted; only values can be", i+1)
			return &d.at
		}
		entries[i].Value, err = d.below(entries[i].Key, entries[i].Value)
	}
	if err == nil {
		d.at = outer
	}
	return err
}

func (d *decryption) below(key, v value.Value) (value.Value, error) {
	d.keys = append(d.keys, key)
	v, err := d.value(v)
	d.keys = d.keys[:len(d.keys)-1]
	return v, err
}

func (d *decryption) text(v value.Value, text string) (value.Value, error) {
	if !strings.Contains(text, "-----BEGIN ") {
		return v, nil
	}
	plain, err := d.open(d.key(), text)
	switch {
	case err != nil:
		d.at.Err = fmt.Errorf("cannot decrypt '%s': %w", cmp.Or(d.key(), "the text"), err)
		return v, &d.at
	case plain == text:
		return v, nil
	case utf8.ValidString(plain):
		return value.Str(plain), nil
	}
	return value.Bytes(plain), nil
}

func (d *decryption) key() string {
	names := make([]string, len(d.keys))
	for i, key := range d.keys {
		names[i] = value.String(key)
	}
	return strings.Join(names, data.Delimiter)
}
