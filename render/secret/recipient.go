package secret

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"golang.org/x/crypto/ssh"
)

// An age header names its SSH recipients by a tag, but not those with age keys. A
// stanza of this type, which other programs ignore, gives each of them a tag too.
const tagStanza = "brine-recipient"

// Recipient is a public key that values can be encrypted to.
type Recipient struct {
	key age.Recipient
	tag string
}

// ParseRecipient reads an age public key, or an SSH one of type ed25519 or RSA.
func ParseRecipient(publicKey string) (Recipient, error) {
	publicKey = strings.TrimSpace(publicKey)
	if native, err := age.ParseX25519Recipient(publicKey); err == nil { //nolint:staticcheck // post-quantum keys cannot share a value with SSH host keys
		return Recipient{native, tagOf([]byte(native.String()))}, nil
	}
	// The error quotes nothing, since a private key may have been pasted by mistake.
	parsed, _, _, _, err := ssh.ParseAuthorizedKey([]byte(publicKey))
	if err != nil {
		return Recipient{}, errors.New("it is not a public key that starts with age1, ssh-ed25519 or ssh-rsa")
	}
	key, err := agessh.ParseRecipient(publicKey) //nolint:staticcheck // post-quantum keys cannot share a value with SSH host keys
	if err != nil {
		return Recipient{}, fmt.Errorf("age cannot encrypt to this %s key; use ssh-ed25519, ssh-rsa of 2048 bits or more, or an age key", parsed.Type())
	}
	return Recipient{key, tagOf(parsed.Marshal())}, nil
}

func tagOf(key []byte) string {
	sum := sha256.Sum256(key)
	return base64.RawStdEncoding.EncodeToString(sum[:4])
}

func (r Recipient) isNative() bool {
	_, native := r.key.(*age.X25519Recipient)
	return native
}

// Wrap implements age.Recipient.
func (r Recipient) Wrap(fileKey []byte) ([]*age.Stanza, error) {
	stanzas, err := r.key.Wrap(fileKey)
	if r.isNative() {
		stanzas = append(stanzas, &age.Stanza{Type: tagStanza, Args: []string{r.tag}})
	}
	return stanzas, err
}

// Encrypt returns an armored value, with no final newline, that each recipient can read.
func Encrypt(plain string, to []Recipient) (string, error) {
	var recipients []age.Recipient
	seen := map[string]bool{}
	for _, recipient := range to {
		if !seen[recipient.tag] {
			seen[recipient.tag], recipients = true, append(recipients, recipient)
		}
	}
	var out strings.Builder
	armored := armor.NewWriter(&out)
	encrypted, err := age.Encrypt(armored, recipients...)
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(encrypted, plain)
	err = errors.Join(err, encrypted.Close(), armored.Close())
	return strings.TrimSpace(out.String()), err
}
