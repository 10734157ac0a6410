package e2e

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// collector receives traces over OTLP/HTTP.
type collector struct {
	// env points foray at it.
	env string

	mu    sync.Mutex
	spans map[string]*tracev1.Span
}

func newCollector(t testing.TB) *collector {
	c := &collector{spans: map[string]*tracev1.Span{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil { // its sender was killed
			return
		}
		var export collectorv1.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &export); err != nil {
			t.Errorf("an export is not OTLP: %v", err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, resource := range export.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, span := range scope.Spans {
					c.spans[string(span.SpanId)] = span
				}
			}
		}
		w.Header().Set("Content-Type", "application/x-protobuf")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c.env = "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL
	return c
}

// named returns the spans whose names begin with prefix.
func (c *collector) named(prefix string) (spans []*tracev1.Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, span := range c.spans {
		if strings.HasPrefix(span.Name, prefix) {
			spans = append(spans, span)
		}
	}
	return spans
}

// wantOneTree requires one trace with one root, and the parent of every other span.
func (c *collector) wantOneTree(t testing.TB, traceID string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	var roots []string
	for _, span := range c.spans {
		if got := hex.EncodeToString(span.TraceId); got != traceID {
			t.Errorf("span %q is in trace %s, not %s", span.Name, got, traceID)
		}
		if len(span.ParentSpanId) == 0 {
			roots = append(roots, span.Name)
		} else if c.spans[string(span.ParentSpanId)] == nil {
			t.Errorf("span %q is an orphan", span.Name)
		}
	}
	if len(roots) != 1 {
		t.Errorf("the roots are %q, want one", roots)
	}
}
