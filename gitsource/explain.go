package gitsource

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"golang.org/x/crypto/ssh/knownhosts"
)

// ErrUnknownHost is the ErrUnreachable of an SSH server for which no key is on file.
var ErrUnknownHost = errors.New("its host key is unknown")

const sha256Advice = "it uses SHA-256 object names, and only SHA-1 repositories are supported"

// explain turns a transport's error into one that says what to do. It never
// repeats the body of an HTTP response, where a server may echo credentials.
func (s server) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil {
		return fmt.Errorf("%w %s: %w", ErrUnreachable, s.address, cause)
	}
	if key, ok := errors.AsType[*knownhosts.KeyError](err); ok && len(key.Want) == 0 {
		return fmt.Errorf("%w %s: %w; check the key, then add it to auth.known_hosts or run brine enroll", ErrUnreachable, s.address, ErrUnknownHost)
	}
	return fmt.Errorf("%w %s: %s", ErrUnreachable, s.address, s.advice(err))
}

func (s server) advice(err error) string {
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		err = unexpected.Err
	}
	if response, ok := errors.AsType[*githttp.Err](err); ok {
		return fmt.Sprintf("the server answered HTTP %d", response.StatusCode())
	}
	if key, ok := errors.AsType[*knownhosts.KeyError](err); ok {
		return fmt.Sprintf("its host key is not the one at %s:%d; if the key was replaced on purpose, update that line", key.Want[0].Filename, key.Want[0].Line)
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "its certificate is from an unknown authority; set auth.ca_file"
	}
	text := err.Error()
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed):
		return "access was denied; check auth.username and auth.token_file"
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return "the repository does not exist, or these credentials cannot see it"
	case strings.Contains(text, "object-format=sha256"):
		return sha256Advice
	case strings.Contains(text, "unable to authenticate"):
		return "the server did not accept the SSH key; check auth.ssh_key and the repository's deploy keys"
	case strings.Contains(text, "pkt-line"), strings.Contains(text, "pkt-len"):
		return "the answer is not git's protocol; check the URL, and any proxy or login page on the way"
	}
	return oneLine(s.auth.mask(text))
}

// oneLine makes a server's words fit for a log line.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.300s", strings.Join(words, " "))
}
