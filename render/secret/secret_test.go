package secret_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
	"golang.org/x/crypto/ssh"

	"github.com/brine/brine/render/mask"
	"github.com/brine/brine/render/secret"
	"github.com/brine/brine/render/value"
)

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHsKLqeplhpW+uObz5dvMgjz1OxfM/XXUB+VHtZ6isGN root@web1"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newKey returns the file of a new identity, saved as an editor on Windows would, and its public key.
func newKey(t *testing.T) (file, public string) {
	identity := must(age.GenerateX25519Identity()) //nolint:staticcheck // post-quantum keys cannot share a value with SSH host keys
	file = filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, []byte("\uFEFF# a key\r\n"+identity.String()+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return file, identity.Recipient().String()
}

func recipients(keys ...string) (to []secret.Recipient) {
	for _, key := range keys {
		to = append(to, must(secret.ParseRecipient(key)))
	}
	return to
}

func TestCanRead(t *testing.T) {
	_, reader := newKey(t)
	_, stranger := newKey(t)
	var foreign strings.Builder
	armored := armor.NewWriter(&foreign)
	_ = must(age.Encrypt(armored, must(age.ParseX25519Recipient(reader)))).Close() //nolint:staticcheck // post-quantum keys cannot share a value with SSH host keys
	_ = armored.Close()
	ours := must(secret.Encrypt("x", recipients(reader, sshKey)))
	for i, c := range []struct {
		key, value string
		want       secret.Access
	}{
		{reader, ours, secret.Granted}, {sshKey, ours, secret.Granted}, {stranger, ours, secret.Denied},
		{reader, foreign.String(), secret.Unknown}, {sshKey, foreign.String(), secret.Denied},
	} {
		if got, err := secret.CanRead(c.key, c.value); got != c.want || err != nil {
			t.Errorf("case %d: %v, %v", i, got, err)
		}
	}
}

func TestAgeValues(t *testing.T) {
	file, public := newKey(t)
	sealed := must(secret.Encrypt("pw\n", recipients(public)))
	open := func(file string, v value.Value) string {
		opened, err := secret.NewKeyring(file, "", new(mask.Set)).Age(t.Context(), nil, value.DictOf(value.Pair("db", value.NewList(v))))
		if err != nil {
			return err.Error()
		}
		return value.Repr(opened)
	}
	lines := strings.Split(sealed, "\n")
	for text, want := range map[string]string{
		sealed + "\n":                                    `['pw\n']`,
		"a=" + sealed + ";b=" + sealed:                   `['a=pw\n;b=pw\n']`,
		strings.ReplaceAll(sealed, "\n", `\n`):           `['pw\n']`,
		must(secret.Encrypt("\xff", recipients(public))): `[b'\xff']`,
		strings.Join(lines[:3], "\n"):                    "cannot decrypt 'db:0': its armor is damaged",
		strings.Replace(sealed, lines[3], lines[2], 1):   "cannot decrypt 'db:0'",
	} {
		if got := open(file, value.Str(text)); !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s, want %s", text, got, want)
		}
	}
	if got := open(file, value.DictOf(value.Pair(sealed, value.None))); !strings.Contains(got, "only values can be") {
		t.Errorf("an encrypted key gives %s", got)
	}
	if got := open("/absent", value.Str("plain")); got != "{'db': ['plain']}" {
		t.Errorf("a pillar with no secret needs no key, but gives %s", got)
	}
}

func TestSSHKeyWithPassphrase(t *testing.T) {
	key := must(ssh.MarshalPrivateKeyWithPassphrase(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "", []byte("open")))
	file := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, pem.EncodeToMemory(key), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := secret.ReadIdentity(file, nil); err == nil || !strings.Contains(err.Error(), "passphrase") {
		t.Errorf("with nobody to ask: %v", err)
	}
	identity := must(secret.ReadIdentity(file, func() ([]byte, error) { return []byte("open"), nil }))
	if got := must(identity.Decrypt(must(secret.Encrypt("pw", recipients(identity.PublicKey))))); got != "pw" {
		t.Errorf("got %q", got)
	}
}

func TestRekeyKeepsEachLayout(t *testing.T) {
	file, public := newKey(t)
	identity, sealed := must(secret.ReadIdentity(file, nil)), must(secret.Encrypt("pw", recipients(public)))
	text := "a: " + secret.Scalar(sealed, "same", "  ") +
		"# encrypted to: more\r\nb: |-\r\n\t" + strings.ReplaceAll(sealed, "\n", "\r\n\t") + "\r\n" +
		"# encrypted to: more\nc: \"" + strings.ReplaceAll(sealed, "\n", `\n`) + "\"\nd: " + strings.ReplaceAll(sealed, "\n", " ")
	audiences := map[string][]secret.Recipient{"same": recipients(public, public), "more": recipients(public, sshKey)}
	rekeyed := must(secret.Rekey(text, identity, func(target string) ([]secret.Recipient, error) { return audiences[target], nil }))
	if len(rekeyed.Changed) != 2 || len(rekeyed.Untargeted) != 1 {
		t.Fatalf("changed %v, untargeted %v", rekeyed.Changed, rekeyed.Untargeted)
	}
	restored, before := rekeyed.Text, secret.Find(text)
	for i, block := range secret.Find(rekeyed.Text) {
		granted := must(secret.CanRead(sshKey, block.Text)) == secret.Granted
		if granted != (i == 1 || i == 2) || must(identity.Decrypt(block.Text)) != "pw" || block.Text[:40] != before[i].Text[:40] {
			t.Errorf("value %d is now %q", i, block.Text)
		}
		restored = strings.Replace(restored, block.Text, before[i].Text, 1)
	}
	if restored != text {
		t.Errorf("the text around the values changed:\n%s", rekeyed.Text)
	}
}
