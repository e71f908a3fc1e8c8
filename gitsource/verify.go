package gitsource

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Policy says which commits a node accepts. With no key file it accepts any.
type Policy struct {
	// AllowedSigners is a file in git's allowed_signers format.
	AllowedSigners string
	// GPGKeys is a file of armored public keys.
	GPGKeys string
	// AllowRewrites accepts a tip that does not descend from the last one accepted.
	AllowRewrites bool
}

// Enabled reports whether commits must be signed.
func (p Policy) Enabled() bool { return p.AllowedSigners != "" || p.GPGKeys != "" }

// Check reports what is wrong with the key files.
func (p Policy) Check() error {
	_, err := p.load()
	return err
}

// Verify returns ErrRefused unless a fetched commit is signed by a trusted key
// and descends from accepted, the branch's last verified commit if it has one.
// The key files are read each time, so removing a key takes effect at once.
func (s *Source) Verify(ctx context.Context, policy Policy, commit, accepted string) error {
	if !policy.Enabled() {
		return nil
	}
	hash := plumbing.NewHash(commit)
	keys, err := policy.load()
	if err == nil {
		err = s.locked(ctx, func() error {
			if err := keys.verify(s.cache.objects, hash); err != nil || policy.AllowRewrites || accepted == "" {
				return err
			}
			return s.cache.objects.checkDescent(ctx, hash, plumbing.NewHash(accepted))
		})
	}
	if err != nil {
		return fmt.Errorf("%w %s: %w", ErrRefused, short(hash), err)
	}
	return nil
}

func (s *store) checkDescent(ctx context.Context, tip, ancestor plumbing.Hash) error {
	found := tip == ancestor
	err := s.history(ctx, tip, func(commit *object.Commit) bool {
		found = found || slices.Contains(commit.ParentHashes, ancestor)
		return !found
	})
	if err == nil && !found {
		return fmt.Errorf("it does not descend from %s, the last commit accepted; merge that in, or set verify.allow_rewrites", short(ancestor))
	}
	return err
}

// keyring is the keys that a node trusts.
type keyring struct {
	ssh []allowedSigner
	gpg openpgp.EntityList
}

func (p Policy) load() (keys keyring, err error) {
	if p.AllowedSigners != "" {
		if keys.ssh, err = readAllowedSigners(p.AllowedSigners); err != nil {
			return keyring{}, fmt.Errorf("verify.allowed_signers: %w", err)
		}
	}
	if p.GPGKeys != "" {
		if keys.gpg, err = readGPGKeys(p.GPGKeys); err != nil {
			return keyring{}, fmt.Errorf("verify.gpg_keys: %w", err)
		}
	}
	return keys, nil
}

// readGPGKeys reads every armored block of a file; openpgp stops after one.
func readGPGKeys(file string) (openpgp.EntityList, error) {
	const header = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	raw, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var keys openpgp.EntityList
	for i, block := range strings.Split(string(raw), header)[1:] {
		entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(header + block))
		if err != nil {
			return nil, fmt.Errorf("%s: key block %d: %w", file, i+1, err)
		}
		keys = append(keys, entities...)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no public key; write it with gpg --armor --export", file)
	}
	return keys, nil
}

func (k keyring) verify(objects *store, hash plumbing.Hash) error {
	commit, err := objects.commit(hash)
	if err != nil {
		return err
	}
	signed := &plumbing.MemoryObject{}
	if err := objects.with(func(*filesystem.Storage) error { return commit.EncodeWithoutSignature(signed) }); err != nil {
		return err
	}
	r, err := signed.Reader()
	if err != nil {
		return err
	}
	payload, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	switch signature := commit.PGPSignature; {
	case signature == "":
		return errors.New("it is not signed; push a commit signed with a key that this node trusts")
	case strings.HasPrefix(signature, "-----BEGIN SSH SIGNATURE-----"):
		return verifySSH(k.ssh, payload, signature, commit.Committer.When)
	case strings.HasPrefix(signature, "-----BEGIN PGP SIGNATURE-----"):
		return verifyGPG(k.gpg, payload, signature)
	}
	return errors.New("its signature is neither SSH nor GPG")
}

func verifyGPG(keys openpgp.EntityList, payload []byte, signature string) error {
	_, err := openpgp.CheckArmoredDetachedSignature(keys, bytes.NewReader(payload), strings.NewReader(signature), nil)
	switch {
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return errors.New("it is signed with a GPG key that is not in verify.gpg_keys")
	case err != nil:
		return fmt.Errorf("its GPG signature is not valid: %w", err)
	}
	return nil
}
