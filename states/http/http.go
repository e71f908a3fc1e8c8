// Package http asks a web server, and checks what it answers.
package http

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine/brine/render/json"
	"github.com/brine/brine/render/regex"
	"github.com/brine/brine/render/value"
	"github.com/brine/brine/render/yaml"
	"github.com/brine/brine/states"
	"github.com/brine/brine/states/host"
	"github.com/brine/brine/states/source"
)

// Module returns the http states and function.
func Module() states.Module {
	define := func(name, doc string, waitFor float64) states.Definition {
		return states.Definition{
			Name: name, Doc: doc, Concurrent: true,
			New: func() states.State {
				return &query{MatchType: "string", StatusType: "string", WaitFor: waitFor, Interval: 1}
			},
			Unsupported: []string{"cert", "cookies", "header_file", "data_render", "header_render", "text_out", "headers_out", "decode_out", "formdata"},
			Ignored:     []string{"backend", "decode", "decode_type", "text", "headers", "raise_error", "hide_fields", "test_url"},
		}
	}
	return states.Module{
		States: []states.Definition{
			define("http.query", "Sends a request on every run, and fails unless the answer is as expected.", 0),
			define("http.wait_for_successful_query", "Sends a request until the answer is as expected: a health check.", 300),
		},
		Functions: []states.Function{states.Func("http.query", "Sends a request, and returns the answer's body, or an error.", call{}, callQuery)},
	}
}

type query struct {
	Name       string   `arg:"name,required" doc:"The URL."`
	Match      *string  `arg:"match" doc:"Text that the body must hold. With a status of 400 or more, nothing matches."`
	MatchType  string   `arg:"match_type" doc:"string, or pcre for a pattern."`
	Status     []string `arg:"status" doc:"The status to expect, or a list of them."`
	StatusType string   `arg:"status_type" doc:"string, list, or pcre for a pattern."`
	WaitFor    float64  `arg:"wait_for" doc:"Seconds to keep trying."`
	Interval   float64  `arg:"request_interval" doc:"Seconds between two tries."`
	request
}

func (s *query) Validate() error {
	switch {
	case s.Match == nil && len(s.Status) == 0:
		return errors.New("Either match text (match) or a status code (status) is required.")
	case s.MatchType != "string" && s.MatchType != "pcre":
		return errors.New("match_type must be string or pcre")
	case !source.IsRemote(s.Name):
		return errors.New("name must be an http or https URL")
	}
	return nil
}

func (s *query) Plan(_ context.Context, env *states.Env) (states.Plan, error) {
	do := func(ctx context.Context, w *host.Writer) (states.Outcome, error) {
		deadline := time.After(time.Duration(s.WaitFor * float64(time.Second)))
		for {
			comment, err := s.check(ctx, w.Reader)
			if err == nil || s.WaitFor <= 0 {
				return states.Outcome{Comment: comment}, err
			}
			select {
			case <-time.After(time.Duration(s.Interval * float64(time.Second))):
			case <-deadline:
				return states.Outcome{}, err
			case <-env.Stopping:
				return states.Outcome{}, err
			}
		}
	}
	return states.Plan{Preview: source.Redact(s.Name) + " would be queried (TEST MODE)", Motive: states.Always, Do: do}, nil
}

func (s *query) check(ctx context.Context, machine *host.Reader) (string, error) {
	got, sendErr := s.send(ctx, machine, s.Name)
	var said []string
	passed := sendErr == nil
	note := func(subject string, found bool) {
		if passed = passed && found; found {
			said = append(said, subject+" was found.")
		} else {
			said = append(said, subject+" was not found.")
		}
	}
	status := strconv.Itoa(got.status)
	if got.status >= http.StatusBadRequest {
		got.text = "" // an error page must not pass a health check
	}
	switch {
	case s.Match != nil && s.MatchType == "pcre":
		note(`Match pattern "`+*s.Match+`"`, search(*s.Match, got.text, &said))
	case s.Match != nil:
		note(`Match text "`+*s.Match+`"`, strings.Contains(got.text, *s.Match))
	}
	switch {
	case len(s.Status) == 0:
	case s.StatusType == "pcre":
		note(`Status pattern "`+s.Status[0]+`"`, search(s.Status[0], status, &said))
	case slices.Contains(s.Status, status):
		note("Status "+status, true)
	case len(s.Status) == 1:
		note("Status "+s.Status[0], false)
	default:
		passed, said = false, append(said, "Statuses ["+strings.Join(s.Status, ", ")+"] were not found.")
	}
	if sendErr != nil {
		said = append(said, sendErr.Error())
	}
	if !passed {
		return "", errors.New(strings.Join(said, " "))
	}
	return strings.Join(said, " "), nil
}

// search reports whether text holds pattern, and adds to said why it could not tell.
func search(pattern, text string, said *[]string) bool {
	compiled, err := regex.Compile(pattern, 0)
	var match *regex.Match
	if err == nil {
		match, err = compiled.Search(text)
	}
	if err != nil {
		*said = append(*said, err.Error()+".")
	}
	return match != nil
}

type call struct {
	URL string `arg:"url,required" doc:"The URL."`
	request
	Decode      bool        `arg:"decode" doc:"Also return the body as data, under dict."`
	DecodeType  string      `arg:"decode_type" doc:"json or yaml. It defaults to json."`
	WantStatus  bool        `arg:"status" doc:"Also return the status."`
	WantHeaders bool        `arg:"headers" doc:"Also return the headers."`
	WantText    bool        `arg:"text" doc:"Also return the body under text."`
	Others      *value.Dict `arg:"**"`
}

// callQuery gives a failure as data, since templates look for the key "error".
func callQuery(ctx context.Context, caller states.Caller, c *call) (value.Value, error) {
	got, err := c.send(ctx, caller.Host.Reader, c.URL)
	if err != nil {
		return value.DictOf(value.Pair("error", value.Str(err.Error()))), nil //nolint:nilerr // see above
	}
	result := value.DictOf(value.Pair("body", value.Str(got.text)))
	if c.WantStatus || got.status >= http.StatusBadRequest {
		result.Set("status", value.Int(got.status))
	}
	if got.status >= http.StatusBadRequest {
		result.Set("error", value.Str(fmt.Sprintf("HTTP %d: %s", got.status, got.reason)))
		return result, nil
	}
	if c.WantText {
		result.Set("text", value.Str(got.text))
	}
	if c.WantHeaders {
		headers := value.NewDict(len(got.headers))
		for _, name := range slices.Sorted(maps.Keys(got.headers)) {
			headers.Set(name, value.Str(got.headers.Get(name)))
		}
		result.Set("headers", headers)
	}
	if !c.Decode || c.DecodeType == "plain" {
		return result, nil
	}
	load := json.Load
	if c.DecodeType == "yaml" {
		load = yaml.Load
	}
	decoded, err := load(got.text)
	if err != nil {
		return nil, fmt.Errorf("decoding the answer of %s: %w", source.Redact(c.URL), err)
	}
	result.Set("dict", decoded)
	return result, nil
}
