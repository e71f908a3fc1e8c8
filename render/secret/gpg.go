package secret

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
)

const (
	messageHeader = "-----BEGIN PGP MESSAGE-----"
	messageFooter = "-----END PGP MESSAGE-----"
	gpgKeyHeader  = "-----BEGIN PGP PRIVATE KEY BLOCK-----"
	gpgKeyFooter  = "-----END PGP PRIVATE KEY BLOCK-----"

	// MaxSize is the size of the largest secret. A GPG message is compressed, and could fill the memory.
	MaxSize     = 16 << 20
	gpgPatience = time.Minute
)

// gpgKey decrypts one message.
type gpgKey func(ctx context.Context, message string) (string, error)

// openGPGKey takes a file of exported private keys, or a GnuPG home folder such as Salt's gpg_keydir.
func openGPGKey(path string) (gpgKey, error) {
	if path == "" {
		return nil, errors.New("there is no GPG key; set secrets.gpg_key in the node's configuration")
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return gpgHome(path).decrypt, nil
	}
	keys, err := readGPGKeys(path)
	if err != nil {
		return nil, fmt.Errorf("secrets.gpg_key: %w", err)
	}
	return gpgFile{path, keys}.decrypt, nil
}

// CheckGPGKey reports what is wrong with a node's file of GPG keys. A GnuPG home folder is taken on trust.
func CheckGPGKey(path string) error {
	_, err := openGPGKey(path)
	return err
}

func readGPGKeys(path string) (keys openpgp.EntityList, err error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	blocks := findBetween(string(raw), gpgKeyHeader, gpgKeyFooter)
	if blocks == nil {
		keys, err = openpgp.ReadKeyRing(bytes.NewReader(raw))
	}
	for _, block := range blocks {
		more, blockErr := openpgp.ReadArmoredKeyRing(strings.NewReader(block.Text))
		keys, err = append(keys, more...), errors.Join(err, blockErr)
	}
	if err != nil || len(keys) == 0 || keys[0].PrivateKey == nil {
		return nil, fmt.Errorf("%s is not a private key, as `gpg --export-secret-keys` writes", path)
	}
	return keys, nil
}

type gpgFile struct {
	path string
	keys openpgp.EntityList
}

func (f gpgFile) decrypt(_ context.Context, message string) (string, error) {
	block, err := armor.Decode(strings.NewReader(message))
	if err != nil {
		return "", errors.New("its armor is damaged; write it as a YAML block, after |")
	}
	opened, err := openpgp.ReadMessage(block.Body, f.keys, func([]openpgp.Key, bool) ([]byte, error) {
		return nil, fmt.Errorf("it, or the key in %s, needs a passphrase, which a node cannot give", f.path)
	}, nil)
	if errors.Is(err, pgperrors.ErrKeyIncorrect) {
		return "", fmt.Errorf("it is not encrypted to the key in %s", f.path)
	} else if err != nil {
		return "", err
	}
	return readPlain(opened.UnverifiedBody)
}

func readPlain(content io.Reader) (string, error) {
	plain, err := io.ReadAll(io.LimitReader(content, MaxSize+1))
	if len(plain) > MaxSize {
		return "", fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	}
	return string(plain), err
}

// gpgHome is a folder in a format that only the gpg program reads.
type gpgHome string

func (h gpgHome) decrypt(ctx context.Context, message string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gpgPatience)
	defer cancel()
	var plain, complaint strings.Builder
	gpg := exec.CommandContext(ctx, "gpg", "--homedir", string(h), "--batch", "--no-tty", "--quiet", "--max-output", fmt.Sprint(MaxSize), "--decrypt")
	gpg.Stdin, gpg.Stdout, gpg.Stderr, gpg.WaitDelay = strings.NewReader(message), &plain, &complaint, time.Second
	if err := gpg.Run(); err != nil {
		return "", fmt.Errorf("gpg, with the keys in %s: %w %s", h, err, strings.Join(strings.Fields(complaint.String()), " "))
	}
	return plain.String(), nil
}
