package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/brine/brine/reconcile/report"
)

// Config says where to serve.
type Config struct {
	Address string
	// WebConfig is exporter-toolkit's file of TLS and basic-auth settings.
	WebConfig string
	Log       *slog.Logger
}

// Server serves /metrics, /healthz and the status page. None of them changes the
// node, or shows a state's comment, changes or error.
type Server struct {
	http     *http.Server
	listener net.Listener
	stopped  chan struct{}
}

// CheckWebConfig reports what is wrong with a file of TLS and basic-auth settings.
func CheckWebConfig(path string) error {
	if err := web.Validate(path); err != nil {
		return fmt.Errorf("web_config: %w", err)
	}
	return nil
}

// Listen binds the address and serves in the background. Each request calls
// current, which must not wait for a run, nor change a Node that it has returned.
func Listen(c Config, current func() *report.Node) (*Server, error) {
	if err := CheckWebConfig(c.WebConfig); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", c.Address)
	if err != nil {
		return nil, fmt.Errorf("%w; free the address, or set listen to another", err)
	}
	log := cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	s := &Server{listener: listener, stopped: make(chan struct{}), http: &http.Server{
		Handler:           routes(current),
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    16 << 10,
		// Any port scan fails a handshake, which is not worth a log line.
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}}
	go func() {
		defer close(s.stopped)
		defer func() { _ = listener.Close() }()
		err := web.Serve(listener, s.http, &web.FlagConfig{WebConfigFile: &c.WebConfig}, log)
		if !errors.Is(err, http.ErrServerClosed) {
			log.Error("metrics are no longer served", "error", err)
		}
	}()
	return s, nil
}

// Addr is the bound address, with the port filled in.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Close stops serving, and returns once the address is free.
func (s *Server) Close() error {
	err := s.http.Close()
	<-s.stopped
	return err
}

func routes(current func() *report.Node) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request, *report.Node)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			if node := current(); node != nil {
				serve(w, r, node)
			} else {
				http.Error(w, "the node's record is not available", http.StatusServiceUnavailable)
			}
		})
	}
	handle("GET /{$}", servePage)
	handle("GET /metrics", serveSeries)
	handle("GET /healthz", func(w http.ResponseWriter, _ *http.Request, _ *report.Node) {
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}

func serveSeries(w http.ResponseWriter, r *http.Request, node *report.Node) {
	registry := registryOf(node)
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
