package metrics

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/brine/brine/reconcile/report"
)

// Write prints a node's series in Prometheus's text format.
func Write(w io.Writer, node *report.Node) error {
	families, err := registryOf(node).Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

func registryOf(node *report.Node) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{node, time.Now()})
	return registry
}

// WriteTextfile atomically replaces a file with a node's series. Anyone may read
// a new one, as node_exporter runs as another user; an existing one keeps its mode.
func WriteTextfile(path string, node *report.Node) error {
	var text bytes.Buffer
	if err := Write(&text, node); err != nil {
		return err
	}
	removeLeftovers(path)
	err := renameio.WriteFile(path, text.Bytes(), 0o644,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o644))
	if err != nil {
		return fmt.Errorf("writing the textfile %s: %w", path, err)
	}
	return nil
}

// removeLeftovers deletes the temporary files of writers that were killed.
func removeLeftovers(path string) {
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		suffix, ours := strings.CutPrefix(entry.Name(), "."+filepath.Base(path))
		if _, err := strconv.ParseUint(suffix, 10, 64); ours && err == nil {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
