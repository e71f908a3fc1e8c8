package gitsource

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// gitNamespace keeps a signature made for another purpose from passing as a commit's.
const gitNamespace = "git"

// allowedSigner is a line of an allowed_signers file; see ssh-keygen(1).
type allowedSigner struct {
	principals, namespaces  string
	key                     ssh.PublicKey
	authority               bool
	validAfter, validBefore time.Time
}

func readAllowedSigners(file string) ([]allowedSigner, error) {
	raw, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var signers []allowedSigner
	for i, line := range strings.Split(string(withoutBOM(raw)), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		signer, err := parseAllowedSigner(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		signers = append(signers, signer)
	}
	if len(signers) == 0 {
		return nil, fmt.Errorf("%s holds no key", file)
	}
	return signers, nil
}

func parseAllowedSigner(line string) (allowedSigner, error) {
	signer := allowedSigner{namespaces: "*", principals: strings.Fields(line)[0]}
	rest := line[len(signer.principals):]
	if quoted, ok := strings.CutPrefix(line, `"`); ok {
		signer.principals, rest, _ = strings.Cut(quoted, `"`)
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(rest))
	if err != nil {
		return signer, errors.New(`expected "NAME [OPTIONS] KEY-TYPE KEY", as in "ops@example.com ssh-ed25519 AAAA..."`)
	}
	signer.key = key
	for _, option := range options {
		if err := signer.set(option); err != nil {
			return signer, err
		}
	}
	return signer, nil
}

func (s *allowedSigner) set(option string) (err error) {
	name, value, _ := strings.Cut(option, "=")
	value = strings.Trim(value, `"`)
	switch strings.ToLower(name) {
	case "cert-authority":
		s.authority = true
	case "namespaces":
		s.namespaces = value
	case "valid-after":
		s.validAfter, err = parseSSHTime(value)
	case "valid-before":
		s.validBefore, err = parseSSHTime(value)
	default:
		err = fmt.Errorf("unknown option %q", name)
	}
	return err
}

func parseSSHTime(text string) (time.Time, error) {
	zone := time.Local
	digits, utc := strings.CutSuffix(strings.ToUpper(text), "Z")
	if utc {
		zone = time.UTC
	}
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if t, err := time.ParseInLocation(layout, digits, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time like YYYYMMDD[HHMM[SS]][Z]", text)
}

// verifySSH checks a signature. As in git, a key's dates apply to the commit's date.
func verifySSH(signers []allowedSigner, payload []byte, armored string, committed time.Time) error {
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return fmt.Errorf("its SSH signature is malformed: %w", err)
	}
	for _, signer := range signers {
		if key := signer.trusted(signature.PublicKey, committed); key != nil {
			if err := sshsig.Verify(bytes.NewReader(payload), signature, key, signature.HashAlgorithm, gitNamespace); err != nil {
				return fmt.Errorf("its SSH signature is not valid: %w", err)
			}
			return nil
		}
	}
	return fmt.Errorf("it is signed with the SSH key %s, which verify.allowed_signers does not allow for a commit of %s",
		ssh.FingerprintSHA256(signature.PublicKey), committed.UTC().Format(time.DateOnly))
}

// trusted returns the key to verify with if this line vouches for the claimed one.
func (s allowedSigner) trusted(claimed ssh.PublicKey, at time.Time) ssh.PublicKey {
	if !matchesList(s.namespaces, gitNamespace) || at.Before(s.validAfter) || !s.validBefore.IsZero() && at.After(s.validBefore) {
		return nil
	}
	if !s.authority {
		if sameKey(s.key, claimed) {
			return s.key
		}
		return nil
	}
	certificate, ok := claimed.(*ssh.Certificate)
	if !ok || certificate.CertType != ssh.UserCert || !sameKey(s.key, certificate.SignatureKey) {
		return nil
	}
	checker := ssh.CertChecker{Clock: func() time.Time { return at }}
	if slices.ContainsFunc(certificate.ValidPrincipals, func(principal string) bool {
		return matchesList(s.principals, principal) && checker.CheckCert(principal, certificate) == nil
	}) {
		return certificate
	}
	return nil
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// matchesList applies OpenSSH's comma-separated patterns, where "!" excludes.
func matchesList(patterns, name string) bool {
	// Only * and ? are special, and they match a slash too.
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "/", "\x00")
	matched := false
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := path.Match(literal.Replace(pattern), strings.ReplaceAll(name, "/", "\x00")); ok {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}
