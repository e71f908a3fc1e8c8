package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/brine/brine/reconcile/inventory"
	"github.com/brine/brine/render"
	"github.com/brine/brine/render/secret"
	"github.com/brine/brine/render/value"
)

// standIns is a Decrypter with no key. It gives each secret a stand-in that
// changes when its ciphertext does, and remembers the age values that it met.
type standIns []sealed

type sealed struct {
	from         *render.Source
	key, armored string
}

func (s *standIns) Age(_ context.Context, from *render.Source, data value.Value) (value.Value, error) {
	return secret.Replace(data, func(key, text string) (string, error) {
		blocks := secret.Find(text)
		for _, block := range blocks {
			*s = append(*s, sealed{from, key, block.Text})
		}
		return withStandIns(text, blocks), nil
	})
}

func (s *standIns) GPG(_ context.Context, _ *render.Source, data value.Value) (value.Value, error) {
	return secret.Replace(data, func(_, text string) (string, error) { return withStandIns(text, secret.FindGPG(text)), nil })
}

func withStandIns(text string, blocks []secret.Block) string {
	for _, block := range blocks {
		if block.Text == strings.TrimSpace(text) {
			return standIn(block.Text)
		}
		text = strings.Replace(text, block.Text, standIn(block.Text), 1)
	}
	return text
}

// standIn ignores how the armor is indented. Its length lets base64_decode take it.
func standIn(armored string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(armored), "")))
	return fmt.Sprintf("SECRET_%x", sum[:5])
}

// unreadable finds the secrets in a node's pillar that are not encrypted to its key.
func (s standIns) unreadable(node inventory.Node) []Finding {
	if node.File == "" {
		return nil // this machine only stands in for a node
	}
	var found []Finding
	for _, met := range s {
		if node.PublicKey == "" {
			found = append(found, warning(met.place(), "cannot tell who can read the secret '%s': the node's file has no public_key; write it with `brine node export`", met.key))
		} else if access, err := secret.CanRead(node.PublicKey, met.armored); err != nil {
			found = append(found, fault(met.place(), "the secret '%s' cannot be read: %s", met.key, err).certainly())
		} else if access == secret.Denied {
			found = append(found, fault(met.place(), "a targeted node cannot read the secret '%s'; run `brine secret rekey`, or assign the file to fewer nodes", met.key).certainly())
		}
	}
	return found
}

func (s sealed) place() render.Place {
	text, _ := s.from.Text() // it has just been rendered
	for _, block := range secret.Find(text) {
		if standIn(block.Text) == standIn(s.armored) {
			return render.Place{File: s.from.Path, Line: block.Line}
		}
	}
	return render.Place{File: s.from.Path}
}
