package source

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// downloadTimeout bounds a whole download.
const downloadTimeout = time.Hour

// stallTimeout bounds each wait for the server.
var stallTimeout = time.Minute

var (
	checkedClient   = sync.OnceValue(func() *http.Client { return newClient(false) })
	uncheckedClient = sync.OnceValue(func() *http.Client { return newClient(true) })
)

func newClient(insecure bool) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: insecure} //nolint:gosec // the state said verify_ssl: false
	// Some servers label a .tar.gz as gzip-encoded, and its hash is of the packed bytes.
	transport.DisableCompression = true
	return &http.Client{Transport: transport, Timeout: downloadTimeout, CheckRedirect: checkRedirect}
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	next.Header.Del("Referer") // it would carry a token in the query to another host
	return nil
}

// IsRemote reports whether address is an http or https URL.
func IsRemote(address string) bool {
	scheme, _, _ := strings.Cut(address, "://")
	return scheme != address && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// Redact hides the parts of a URL that may hold credentials: the user and the query.
func Redact(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		return address
	}
	// A password with a bare / or ? breaks the URL, and must still be hidden.
	if parsed, err := url.Parse(address); err != nil || parsed.User != nil {
		if at := strings.LastIndex(rest, "@"); at >= 0 {
			rest = "<redacted>" + rest[at:]
		}
	}
	if before, _, found := strings.Cut(rest, "?"); found {
		rest = before + "?<redacted>"
	}
	return scheme + "://" + rest
}

type download struct {
	url      string
	insecure bool
}

func (d *download) open(ctx context.Context) (io.ReadCloser, error) {
	return d.request(ctx, http.MethodGet)
}

func (d *download) answers(ctx context.Context) bool {
	body, err := d.request(ctx, http.MethodHead)
	return err == nil && body.Close() == nil
}

// request returns the body of a successful answer, whose reads fail once the server stalls.
func (d *download) request(ctx context.Context, method string) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	body := &watchedBody{download: d, cancel: cancel}
	body.watchdog = time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("the server sent nothing for %s", stallTimeout)) })
	response, err := d.send(ctx, method) //nolint:bodyclose // body closes it
	if err == nil {
		if body.content = response.Body; response.StatusCode != http.StatusOK {
			err = fmt.Errorf("Error: HTTP %s reading %s", strings.Replace(response.Status, " ", ": ", 1), response.Request.URL.Path)
		}
	}
	if err != nil {
		return nil, cmp.Or(d.failed(err), body.Close())
	}
	return body, nil
}

func (d *download) send(ctx context.Context, method string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, d.url, nil)
	if err != nil {
		return nil, errors.New("the URL is malformed") // the parser's message would quote a password
	}
	request.Header.Set("User-Agent", "brine")
	if d.insecure {
		return uncheckedClient().Do(request)
	}
	return checkedClient().Do(request)
}

func (d *download) failed(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	return fmt.Errorf("Failed to cache %s: %w", Redact(d.url), err)
}

type watchedBody struct {
	download *download
	content  io.ReadCloser
	watchdog *time.Timer
	cancel   context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(stallTimeout)
	n, err := b.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.download.failed(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.watchdog.Stop()
	defer b.cancel(nil)
	if b.content == nil {
		return nil
	}
	return b.content.Close()
}
