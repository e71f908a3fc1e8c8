package secret

import (
	"bytes"
	"fmt"
	"maps"
	"strings"

	"filippo.io/age"
)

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
