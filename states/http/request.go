package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/brine/brine/render/value"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

// maxBody is how much of an answer is read.
const maxBody = 16 << 20

// request is the arguments that say what to send.
type request struct {
	Method     string      `arg:"method" doc:"The HTTP method. It defaults to GET."`
	Params     *value.Dict `arg:"params" doc:"Parameters for the URL's query."`
	Data       value.Value `arg:"data" doc:"The body: text, or a mapping to send as a form."`
	DataFile   string      `arg:"data_file" doc:"A local file that holds the body."`
	Headers    *value.Dict `arg:"header_dict|headers_dict" doc:"Headers."`
	HeaderList []string    `arg:"header_list" doc:"Headers, each as Name: value."`
	Username   string      `arg:"username" doc:"The user for basic authentication."`
	Password   string      `arg:"password" doc:"Its password."`
	VerifySSL  *bool       `arg:"verify_ssl" doc:"False accepts any TLS certificate."`
	CABundle   string      `arg:"ca_bundle" doc:"The path of the certificates to trust."`
	Timeout    float64     `arg:"timeout" doc:"Seconds to wait for an answer. It defaults to 60."`
}

type answer struct {
	status       int
	reason, text string
	headers      http.Header
}

func form(fields *value.Dict) string {
	encoded := url.Values{}
	for name, text := range fields.All() {
		encoded.Add(value.String(name), value.String(text))
	}
	return encoded.Encode()
}

func (r *request) build(ctx context.Context, machine *host.Reader, address string) (*http.Request, error) {
	body := ""
	if fields, ok := r.Data.(*value.Dict); ok {
		body = form(fields)
	} else if !value.IsNone(r.Data) {
		body = value.String(r.Data)
	} else if r.DataFile != "" {
		content, err := machine.ReadFile(r.DataFile)
		if err != nil {
			return nil, err
		}
		body = string(content)
	}
	built, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = strings.Trim(built.URL.RawQuery+"&"+form(r.Params), "&")
	if body != "" {
		built.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for name, text := range r.Headers.All() {
		built.Header.Set(value.String(name), value.String(text))
	}
	for _, line := range r.HeaderList {
		name, text, _ := strings.Cut(line, ":")
		built.Header.Set(name, strings.TrimSpace(text))
	}
	built.Host = cmp.Or(built.Header.Get("Host"), built.Host)
	if r.Username != "" {
		built.SetBasicAuth(r.Username, r.Password)
	}
	return built, nil
}

func (r *request) client(machine *host.Reader) (*http.Client, error) {
	trust := &tls.Config{InsecureSkipVerify: r.VerifySSL != nil && !*r.VerifySSL}
	if r.CABundle != "" {
		bundle, err := machine.ReadFile(r.CABundle)
		if trust.RootCAs = x509.NewCertPool(); !trust.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, cmp.Or(err, fmt.Errorf("%s holds no certificate", r.CABundle))
		}
	}
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust, DisableKeepAlives: true},
		Timeout:   time.Duration(cmp.Or(r.Timeout, 60) * float64(time.Second)),
	}, nil
}

func (r *request) send(ctx context.Context, machine *host.Reader, address string) (got answer, err error) {
	defer func() {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = fmt.Errorf("%s: %w", source.Redact(address), failed.Err)
		}
	}()
	built, buildErr := r.build(ctx, machine, address)
	client, clientErr := r.client(machine)
	if err := cmp.Or(buildErr, clientErr); err != nil {
		return got, err
	}
	response, err := client.Do(built)
	if err != nil {
		return got, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if len(body) > maxBody {
		err = fmt.Errorf("the answer of %s is larger than %d MiB", source.Redact(address), maxBody>>20)
	}
	_, reason, _ := strings.Cut(response.Status, " ")
	return answer{response.StatusCode, reason, string(body), response.Header}, err
}
