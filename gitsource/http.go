package gitsource

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

// Auth names the files that hold credentials. They are read for each connection,
// so one can be replaced while the daemon runs.
type Auth struct {
	// SSHKey is a private key with no passphrase. It defaults to the user's own.
	SSHKey string
	// KnownHosts defaults to the user's and the machine's known_hosts.
	KnownHosts string
	Username   string
	TokenFile  string
	// CAFile holds certificates to trust besides the machine's.
	CAFile string
}

// ReadToken returns the token in a file, without the space around it.
func ReadToken(file string) (string, error) {
	raw, err := os.ReadFile(file)
	token := strings.TrimSpace(string(withoutBOM(raw)))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty", file)
	}
	return token, err
}

// basic returns the HTTP credentials. Most hosts ignore the name beside a token.
func (a Auth) basic() (*githttp.BasicAuth, error) {
	token, err := ReadToken(a.TokenFile)
	if err != nil {
		return nil, fmt.Errorf("auth.token_file: %w", err)
	}
	return &githttp.BasicAuth{Username: cmp.Or(a.Username, "git"), Password: token}, nil
}

// mask hides the token, plain or as a header carries it.
func (a Auth) mask(text string) string {
	basic, err := a.basic()
	if err != nil {
		return text
	}
	header := base64.StdEncoding.EncodeToString([]byte(basic.Username + ":" + basic.Password))
	return strings.NewReplacer(header, "***", basic.Password, "***").Replace(text)
}

func (a Auth) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if a.CAFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(a.CAFile)
	if err != nil {
		return nil, fmt.Errorf("auth.ca_file: %w", err)
	}
	if config.RootCAs, err = x509.SystemCertPool(); err != nil {
		return nil, err
	}
	if !config.RootCAs.AppendCertsFromPEM(withoutBOM(pem)) {
		return nil, fmt.Errorf("auth.ca_file: %s holds no PEM certificate", a.CAFile)
	}
	return config, nil
}

func (s server) connectHTTP(ctx context.Context) (transport.UploadPackSession, error) {
	config, err := s.auth.tls()
	if err != nil {
		return nil, err
	}
	var credentials transport.AuthMethod
	if s.auth.TokenFile != "" && s.address.scheme == s.home.scheme && s.address.hostPort() == s.home.hostPort() {
		if credentials, err = s.auth.basic(); err != nil {
			return nil, err
		}
	}
	connections := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: s.timeout,
		DialContext:         dialer{ctx}.DialContext,
	}
	client := githttp.NewClient(&http.Client{Transport: connections})
	return client.NewUploadPackSession(s.address.endpoint(), credentials)
}
