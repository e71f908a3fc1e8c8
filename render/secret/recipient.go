package secret

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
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

// audience is whom a value's header names.
type audience struct {
	tags map[string]bool
	// unnamed counts the recipients that have no tag.
	unnamed int
}

// Unwrap implements age.Identity, which is how age hands out a header's stanzas.
func (a *audience) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	a.tags = map[string]bool{}
	for _, stanza := range stanzas {
		if len(stanza.Args) > 0 && (stanza.Type == tagStanza || strings.HasPrefix(stanza.Type, "ssh-")) {
			a.tags[stanza.Args[0]] = true
		}
		switch stanza.Type {
		case "X25519":
			a.unnamed++
		case tagStanza:
			a.unnamed--
		}
	}
	return nil, age.ErrIncorrectIdentity
}

func audienceOf(armored string) (*audience, error) {
	raw, err := dearmor(armored)
	if err != nil {
		return nil, err
	}
	var found audience
	if _, err := age.Decrypt(bytes.NewReader(raw), &found); found.tags == nil {
		return nil, fmt.Errorf("it is not an age value: %w", err)
	}
	return &found, nil
}

// Access says whether a key can read a value.
type Access int

const (
	// Denied means that the value is not encrypted to the key.
	Denied Access = iota
	// Granted means that it is.
	Granted
	// Unknown is for an age key and a value from another program, which does not name such recipients.
	Unknown
)

// CanRead tells from a public key alone whether its owner can read an armored age value.
func CanRead(publicKey, armored string) (Access, error) {
	recipient, err := ParseRecipient(publicKey)
	if err != nil {
		return Denied, fmt.Errorf("the key: %w", err)
	}
	named, err := audienceOf(armored)
	switch {
	case err != nil:
		return Denied, err
	case named.tags[recipient.tag]:
		return Granted, nil
	case named.unnamed > 0 && recipient.isNative():
		return Unknown, nil
	}
	return Denied, nil
}

// is reports whether the audience is known to be just these recipients.
func (a *audience) is(recipients []Recipient) bool {
	wanted := map[string]bool{}
	for _, recipient := range recipients {
		wanted[recipient.tag] = true
	}
	return a.unnamed == 0 && maps.Equal(a.tags, wanted)
}
