package telemetry_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/foray/foray/internal/runtime/telemetry"
)

func TestASpanTakesTheIDsItIsGiven(t *testing.T) {
	t.Parallel()
	spans := tracetest.NewInMemoryExporter()
	p, root := telemetry.New(spans, "test"), telemetry.NewRoot()
	defer p.Close()
	ctx, span := telemetry.Tracer(p).Start(telemetry.WithIDs(t.Context(), root), "root")
	span.End()
	telemetry.Flush(ctx, p)
	if got := spans.GetSpans(); len(got) != 1 || !got[0].SpanContext.Equal(root) {
		t.Errorf("exported %v; want the ids %v", got, root)
	}
	if got := telemetry.Parse(telemetry.Traceparent(ctx)); !got.WithRemote(false).Equal(root) {
		t.Errorf("the traceparent names %v", got)
	}
}

func TestFromEnv(t *testing.T) {
	paths := make(chan string, 8)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { paths <- r.URL.Path }))
	defer collector.Close()
	for _, name := range []string{
		"SDK_DISABLED", "TRACES_EXPORTER", "EXPORTER_OTLP_ENDPOINT", "EXPORTER_OTLP_PROTOCOL",
		"EXPORTER_OTLP_TRACES_ENDPOINT", "EXPORTER_OTLP_TRACES_PROTOCOL",
	} {
		t.Setenv("OTEL_"+name, "")
	}
	log := slog.New(slog.DiscardHandler)
	if p, err := telemetry.FromEnv(t.Context(), "test", log); p != nil || err != nil {
		t.Errorf("with no endpoint, FromEnv = %v, %v", p, err)
	}

	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	p, err := telemetry.FromEnv(t.Context(), "test", log)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if exporting, _ := telemetry.Probe(t.Context(), p); !exporting || <-paths != "/v1/traces" {
		t.Error("the probe did not reach /v1/traces")
	}

	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
	_, err = telemetry.FromEnv(t.Context(), "test", log)
	if err == nil || !strings.Contains(err.Error(), "use http/protobuf or grpc") {
		t.Errorf("with an unknown protocol, FromEnv = %v", err)
	}
}
