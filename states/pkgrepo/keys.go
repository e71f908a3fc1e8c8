package pkgrepo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/kit"
	"github.com/brine/brine/states/source"
)

// keySource is the arguments that say where apt's key for a repository comes from.
type keySource struct {
	KeyURL        string `arg:"key_url" doc:"With apt, where its key is. A download happens only when the line changes or the key file is missing."`
	KeyText       string `arg:"key_text" doc:"With apt, its key, armoured."`
	KeyServer     string `arg:"keyserver" doc:"With apt, the server to fetch keyid from."`
	AptKey        *bool  `arg:"aptkey" doc:"False also replaces a key that is already in the line's signed-by file."`
	AllowInsecure *bool  `arg:"allow_insecure_key" doc:"False refuses a key_url on plain http."`
}

func (m *managed) validateKey() error {
	given := 0
	for _, present := range []bool{m.KeyURL != "", m.KeyText != "", len(m.KeyIDs) > 0} {
		if present {
			given++
		}
	}
	switch {
	case given > 1:
		return errors.New("give only one of key_url, key_text and keyid")
	case m.AllowInsecure != nil && !*m.AllowInsecure && strings.HasPrefix(m.KeyURL, "http:"):
		return errors.New("key_url uses plain http, which allow_insecure_key forbids: use https")
	}
	return nil
}

// keyID is the end of a fingerprint, or all of it, in upper case.
type keyID string

const shortKeyID = 8

func (k *keyID) DecodeArg(v value.Value) error {
	text := strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(value.String(v), " ", "")), "0X")
	if number, ok := v.(value.Int); ok {
		text = fmt.Sprintf("%08X", int64(number)) // YAML has read the 0x form
	}
	if len(text) < shortKeyID || strings.Trim(text, "0123456789ABCDEF") != "" {
		return errors.New("must be a key's fingerprint or ID, in hexadecimal")
	}
	*k = keyID(text)
	return nil
}

func (k keyID) names(key *packet.PublicKey) bool {
	return strings.HasSuffix(fmt.Sprintf("%X", key.Fingerprint), string(k))
}

// trustedFile is where a key goes that may sign any repository.
func trustedFile(name string) string { return "/etc/apt/trusted.gpg.d/brine-" + name + ".gpg" }

// remove stops trusting a key, whether brine or apt-key added it.
func (k keyID) remove(ctx context.Context, w *host.Writer) error {
	if _, found := w.LookPath("apt-key"); found {
		if err := kit.Run("apt-key", "del", string(k))(ctx, w); err != nil {
			return err
		}
	}
	return w.RemoveAll(trustedFile(string(k)))
}

// keyPlan is what a repository's key file needs.
type keyPlan struct {
	path string
	due  bool
	// write does nothing unless it is due.
	write kit.Action
	// content is the key, if it comes from the state tree.
	content string
}

// planKey looks at the key file. lineRight says that the repository's line needs no change.
func (m *managed) planKey(ctx context.Context, env *states.Env, line sourceLine, lineRight bool) (keyPlan, error) {
	plan := keyPlan{path: line.option("signed-by"), write: kit.Steps()}
	switch {
	case m.KeyURL == "" && m.KeyText == "" && len(m.KeyIDs) == 0:
		return plan, nil
	case len(m.KeyIDs) > 0 && m.KeyServer == "":
		return plan, errors.New("both keyserver and keyid options required.")
	case !path.IsAbs(plan.path) && len(m.KeyIDs) == 1:
		plan.path = trustedFile(string(m.KeyIDs[0]))
	case !path.IsAbs(plan.path):
		plan.path = trustedFile(fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, m.KeyURL, m.KeyText, m.KeyIDs))))
	case (m.AptKey == nil || *m.AptKey) && env.Host.Exists(plan.path):
		return plan, nil // another state may manage it
	}
	current, _ := env.Host.ReadFile(plan.path) // an absent file differs
	plan.due = len(current) == 0 || !lineRight
	if len(m.KeyIDs) == 0 && !source.IsRemote(m.KeyURL) {
		key, err := m.fetchKey(ctx, env, plan.path)
		if err != nil {
			return plan, err
		}
		plan.content, plan.due = string(key), !bytes.Equal(key, current)
	}
	if plan.due {
		plan.write = m.writeKey(env, plan.path)
	}
	return plan, nil
}

func (m *managed) writeKey(env *states.Env, file string) kit.Action {
	return func(ctx context.Context, w *host.Writer) error {
		key, err := m.fetchKey(ctx, env, file)
		if err != nil {
			return err
		}
		// apt checks signatures as a user of its own.
		if err := w.MkdirAll(path.Dir(file), host.Attrs{Mode: new(host.Mode(0o755))}); err != nil {
			return err
		}
		return w.WriteFile(file, bytes.NewReader(key), host.Attrs{Mode: new(host.Mode(0o644))})
	}
}

// fetchKey returns the key in the form that apt expects of a file of that name.
func (m *managed) fetchKey(ctx context.Context, env *states.Env, file string) ([]byte, error) {
	var keys []byte
	var err error
	switch {
	case m.KeyText != "":
		keys, err = binaryKeys(m.KeyText)
	case m.KeyURL != "":
		keys, err = keysAt(ctx, env, m.KeyURL)
	default:
		keys, err = m.receiveKeys(ctx, env)
	}
	if err != nil || path.Ext(file) != ".asc" {
		return keys, err
	}
	var text bytes.Buffer
	encoder, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	if err != nil {
		return nil, err
	}
	_, err = encoder.Write(keys)
	err = cmp.Or(err, encoder.Close())
	return append(text.Bytes(), '\n'), err
}

func keysAt(ctx context.Context, env *states.Env, address string) ([]byte, error) {
	text, err := source.Read(ctx, env, address)
	if err != nil {
		return nil, err
	}
	keys, err := binaryKeys(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Redact(address), err)
	}
	return keys, nil
}

// binaryKeys takes the armour, if any, off public keys.
func binaryKeys(text string) ([]byte, error) {
	const begin, publicKeyTag = "-----BEGIN PGP PUBLIC KEY BLOCK-----", 6
	blocks := strings.Split(text, begin)[1:]
	var keys []byte
	if len(blocks) == 0 {
		keys = []byte(text)
	}
	for _, block := range blocks {
		decoded, err := armor.Decode(strings.NewReader(begin + block))
		var more []byte
		if err == nil {
			more, err = io.ReadAll(decoded.Body)
		}
		if err != nil {
			return nil, fmt.Errorf("the key's armour is damaged: %w", err)
		}
		keys = append(keys, more...)
	}
	if first, err := packet.NewOpaqueReader(bytes.NewReader(keys)).Next(); err != nil || first.Tag != publicKeyTag {
		return nil, errors.New("it is not an OpenPGP public key")
	}
	return keys, nil
}

// receiveKeys asks the key server, and keeps only the keys that were asked for.
func (m *managed) receiveKeys(ctx context.Context, env *states.Env) ([]byte, error) {
	var kept bytes.Buffer
	for _, id := range m.KeyIDs {
		address, err := lookupURL(m.KeyServer, id)
		if err != nil {
			return nil, err
		}
		keys, err := keysAt(ctx, env, address)
		if err != nil {
			return nil, err
		}
		ring, err := openpgp.ReadKeyRing(bytes.NewReader(keys))
		at := slices.IndexFunc(ring, func(e *openpgp.Entity) bool {
			return id.names(e.PrimaryKey) || slices.ContainsFunc(e.Subkeys, func(s openpgp.Subkey) bool { return id.names(s.PublicKey) })
		})
		if at < 0 {
			return nil, errors.Join(fmt.Errorf("the key server did not send the key %s", id), err)
		}
		if err := ring[at].Serialize(&kept); err != nil {
			return nil, err
		}
	}
	return kept.Bytes(), nil
}

// lookupURL is where an HKP server has a key.
func lookupURL(server string, id keyID) (string, error) {
	if !strings.Contains(server, "://") {
		server = "hkp://" + server
	}
	address, err := url.Parse(server)
	if err != nil {
		return "", fmt.Errorf("argument 'keyserver': %w", err)
	}
	if address.Scheme == "hkp" && address.Port() == "" {
		address.Host += ":11371"
	}
	address.Scheme = strings.Replace(address.Scheme, "hkp", "http", 1)
	address.Path, address.RawQuery = "/pks/lookup", "op=get&options=mr&search=0x"+string(id)
	return address.String(), nil
}
