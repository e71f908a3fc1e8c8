// Package fleet asks Prometheus where every node stands, and decides whether an
// environment has taken a commit.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

const (
	queryTimeout = 30 * time.Second
	// One query, so that a commit and its health come from the same scrape.
	presentQuery = `{__name__=~"brine_(node_info|environment_info|commit_info|stage_failing|states|drifted_states|` +
		`paused|pinned|audit|rolled_back|rollout_waiting|last_run_timestamp_seconds|next_run_timestamp_seconds)"}`
	pastQuery = `last_over_time({__name__=~"brine_(node_info|environment_info)"}[1d])`
)

// Prometheus is a server that scrapes the nodes.
type Prometheus struct {
	api  v1.API
	name string
}

// Connect checks a URL, which may hold a name and password. A token, if not
// empty, is sent as a bearer token.
func Connect(address, token string) (*Prometheus, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("the address of Prometheus must be a URL like http://prometheus.example.com:9090")
	}
	// Credentials stay out of the URL, which errors repeat.
	login := login{host: u.Host, user: u.User, token: token}
	u.User = nil
	client, err := api.NewClient(api.Config{Address: u.String(), RoundTripper: login})
	if err != nil {
		return nil, err
	}
	return &Prometheus{v1.NewAPI(client), u.String()}, nil
}

// login adds credentials to requests for one host, and so not after a redirect to another.
type login struct {
	host, token string
	user        *url.Userinfo
}

func (l login) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	switch {
	case r.URL.Host != l.host:
	case l.token != "":
		r.Header.Set("Authorization", "Bearer "+l.token)
	case l.user != nil:
		password, _ := l.user.Password()
		r.SetBasicAuth(l.user.Username(), password)
	}
	return api.DefaultRoundTripper.RoundTrip(r)
}

// Nodes returns the nodes that report now, and the expected ones that do not.
// Inventory gives the environment of each expected id, "" for one that follows
// the top file. If it is empty, every node seen in the last day is expected.
func (p *Prometheus) Nodes(ctx context.Context, inventory map[string]string) ([]Node, error) {
	present, err := p.query(ctx, presentQuery)
	if err != nil {
		return nil, err
	}
	past, err := p.query(ctx, pastQuery)
	if err != nil {
		return nil, err
	}
	return assemble(present, past, inventory), nil
}

func (p *Prometheus) query(ctx context.Context, expression string) ([]*target, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	value, warnings, _, err := p.api.Query(ctx, expression, time.Time{})
	if err != nil {
		return nil, fmt.Errorf("asking Prometheus at %s: %w", p.name, err)
	}
	vector, ok := value.(model.Vector)
	if !ok || len(warnings) > 0 {
		return nil, fmt.Errorf("the answer of Prometheus at %s may be incomplete: %s", p.name, strings.Join(warnings, "; "))
	}
	targets := map[model.Fingerprint]*target{}
	for _, sample := range vector {
		key := targetOf(sample.Metric)
		if targets[key] == nil {
			targets[key] = &target{applied: map[string]string{}, values: map[string]float64{}}
		}
		targets[key].add(sample)
	}
	return slices.Collect(maps.Values(targets)), nil
}

// target is the series of one scraped address.
type target struct {
	// ids has more than one only over a past period.
	ids, environments []string
	instance          string
	now               time.Time
	// applied holds commits by environment.
	applied map[string]string
	// values holds the other series, by name and any stage or status.
	values map[string]float64
}

// targetOf identifies a series' target by the labels that brine did not give it.
func targetOf(series model.Metric) model.Fingerprint {
	labels := series.Clone()
	for _, own := range []model.LabelName{model.MetricNameLabel, "node", "version", "environment", "branch", "commit", "role", "stage", "status"} {
		delete(labels, own)
		delete(labels, model.ExportedLabelPrefix+own)
	}
	return labels.Fingerprint()
}

func (t *target) add(sample *model.Sample) {
	// Prometheus renames brine's label if the target has one of that name.
	label := func(name model.LabelName) string {
		if value, renamed := sample.Metric[model.ExportedLabelPrefix+name]; renamed {
			return string(value)
		}
		return string(sample.Metric[name])
	}
	t.instance, t.now = string(sample.Metric[model.InstanceLabel]), sample.Timestamp.Time()
	switch name := strings.TrimPrefix(label(model.MetricNameLabel), "brine_"); name {
	case "node_info":
		t.ids = append(t.ids, label("node"))
	case "environment_info":
		t.environments = append(t.environments, label("environment"))
	case "commit_info":
		if label("role") == "applied" {
			t.applied[label("environment")] = label("commit")
		}
	case "stage_failing":
		t.values[label("stage")] = float64(sample.Value)
	case "states":
		t.values[label("status")] = float64(sample.Value)
	default:
		t.values[name] = float64(sample.Value)
	}
}
