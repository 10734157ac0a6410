// Package bus is foray's use of NATS JetStream: the task and result queues,
// journals, logs, blobs, the cache, shared rates and announcements. Every
// operation survives a reconnection.
package bus

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/foray/foray/internal/runtime/busops"
	"github.com/foray/foray/internal/runtime/telemetry"
)

// Config says which server to use.
type Config struct {
	// URL names a server, or several separated by commas. If it is empty, the
	// processes that share DataDir share one embedded server.
	URL     string
	DataDir string
	// Replicas is how many copies a new stream has. Zero means 3 in a cluster,
	// else 1. The embedded server ignores it, and the fields down to Wait.
	Replicas int
	// MaxStore is each server's max_file_store in bytes, which only the system account can ask for.
	// Capacity returns it.
	MaxStore uint64
	// Creds is a .creds file, or a file with a user's nkey seed.
	Creds          string
	User, Password string
	// TLSCA is a PEM file of the authorities to trust in place of the system's.
	// TLSCert and TLSKey are those of a client certificate. Any turns TLS on.
	TLSCA, TLSCert, TLSKey string
	// InboxPrefix starts the subjects of replies. Empty means "_INBOX", or with
	// a User, "_INBOX_" and its name.
	InboxPrefix string
	// Wait makes Open wait for NATS and its JetStream leader until its context
	// ends, and log why. Settings that are wrong in themselves still fail at once.
	Wait bool
	// AckWait is how long a silent worker keeps a task. Zero means 30 s, or
	// 10 s embedded.
	AckWait time.Duration
	// BlobRenewal is how old a blob must be for PutBlob to write it again. Zero
	// means 12 h. All processes on a server must agree on it.
	BlobRenewal time.Duration
	// Tracing receives the spans of everything on this bus. Nil means none.
	Tracing trace.TracerProvider
	// Metrics receives the measurements of everything on this bus. Nil means none.
	Metrics metric.MeterProvider
	// Logger receives the logs of everything on this bus. Nil means none.
	Logger *slog.Logger
}

// Bus is a connection. It is safe for concurrent use.
type Bus struct {
	opsHolder
	cfg  Config
	nc   *nats.Conn
	js   jetstream.JetStream
	host *host
	// clustered is settled at Open, since a client that is reconnecting cannot tell.
	clustered bool

	events  events
	waiters waitQueues
	// refusedAt is when the server last refused to create a stream.
	refusedAt atomic.Pointer[time.Time]
	// lostAt is when the connection last dropped.
	lostAt   atomic.Pointer[time.Time]
	refusals refusals
	// ctx ends at Close, and the background work with it.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	mu      sync.Mutex
	streams map[string]jetstream.Stream
	// prepared holds the kinds that Prepare was given, by pool.
	prepared map[string][]string
	// connCtx ends when the connection drops, so that no request waits for a
	// reply that cannot come.
	connCtx    context.Context
	cancelConn context.CancelFunc
}

// ops has the methods that only foray itself uses, through busops.Of.
type ops struct{ *Bus }

// opsHolder gives the embedded field an unexported name.
type opsHolder = busops.Holder

// Open connects. A stream is created by Prepare, or by whoever first needs it.
func Open(ctx context.Context, cfg Config) (*Bus, error) {
	if cfg.AckWait == 0 {
		cfg.AckWait = 30 * time.Second
		if cfg.URL == "" {
			cfg.AckWait = 10 * time.Second
		}
	}
	if cfg.Tracing == nil {
		cfg.Tracing = noop.NewTracerProvider()
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	b := &Bus{cfg: cfg, streams: map[string]jetstream.Stream{}}
	b.opsHolder = busops.Hold(ops{b})
	b.connCtx, b.cancelConn = context.WithCancel(context.Background())
	b.ctx, b.cancel = context.WithCancel(context.Background())
	if err := b.connect(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends the connection. If this process hosts the embedded server,
// another that is using it takes over.
func (b *Bus) Close() {
	b.cancel()
	b.background.Wait()
	if b.nc != nil {
		if b.nc.IsConnected() {
			_ = b.nc.FlushTimeout(time.Second) // acknowledgements only; a lost one is redelivered
		}
		b.nc.Close()
	}
	if b.host != nil {
		b.host.close()
	}
}

// Logger returns the logger of everything on this bus.
func (b *Bus) Logger() *slog.Logger { return b.cfg.Logger }

// Tracing returns the tracer provider of everything on this bus.
func (b *Bus) Tracing() trace.TracerProvider { return b.cfg.Tracing }

func (b *Bus) tracer() trace.Tracer { return telemetry.Tracer(b.cfg.Tracing) }
