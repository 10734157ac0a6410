// Package bus is foray's use of NATS JetStream: the task and result queues,
// journals, blobs and announcements. Every operation survives a reconnection.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/foray/foray/internal/telemetry"
)

// Config says which server to use.
type Config struct {
	// URL names a server, or several separated by commas. If it is empty, the
	// processes that share DataDir share one embedded server.
	URL     string
	DataDir string
	// AckWait is how long a silent worker keeps a task. Zero means 30 s, or
	// 10 s embedded.
	AckWait time.Duration
	// Tracing receives the spans of everything on this bus. Nil means none.
	Tracing trace.TracerProvider
	// Metrics receives the measurements of everything on this bus. Nil means none.
	Metrics metric.MeterProvider
	// Logger receives the logs of everything on this bus. Nil means none.
	Logger *slog.Logger
}

// Bus is a connection. It is safe for concurrent use.
type Bus struct {
	cfg  Config
	nc   *nats.Conn
	js   jetstream.JetStream
	host *host

	mu      sync.Mutex
	streams map[string]jetstream.Stream
	// link ends when the connection drops, so that no request waits for a
	// reply that cannot come.
	link context.Context
	cut  context.CancelFunc
}

const (
	tryTimeout = 10 * time.Second
	// patience is how long an operation is retried before its caller is told.
	patience = time.Minute
)

// Open connects, and creates the streams that are missing.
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
	b.link, b.cut = context.WithCancel(context.Background())
	if err := b.connect(ctx); err != nil {
		b.Close()
		return nil, err
	}
	for _, name := range []string{taskStream, resultStream, blobStream} {
		if _, err := b.stream(ctx, name); err != nil {
			b.Close()
			return nil, err
		}
	}
	return b, nil
}

func (b *Bus) connect(ctx context.Context) (err error) {
	opts := []nats.Option{
		nats.Name("foray"),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(100 * time.Millisecond),
		nats.DisconnectErrHandler(func(*nats.Conn, error) {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.cut()
			b.link, b.cut = context.WithCancel(context.Background())
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			b.cfg.Logger.Warn("NATS reported an error", "error", err)
		}),
	}
	if b.cfg.URL == "" {
		if b.host, err = newHost(b.cfg.DataDir); err != nil {
			return err
		}
		if b.nc, err = b.host.connect(ctx, opts); err != nil {
			return err
		}
	} else if b.nc, err = nats.Connect(b.cfg.URL, opts...); err != nil {
		return fmt.Errorf("reach NATS at %s: %w (start it, or leave out --nats to use the embedded server)", hosts(b.cfg.URL), err)
	}
	if b.js, err = jetstream.New(b.nc); err != nil || b.host != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	_, err = b.js.AccountInfo(ctx)
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return fmt.Errorf("NATS at %s has JetStream turned off (start it with --jetstream)", hosts(b.cfg.URL))
	}
	return nil
}

// hosts strips the credentials from a list of URLs.
func hosts(urls string) string {
	var out []string
	for one := range strings.SplitSeq(urls, ",") {
		if u, err := url.Parse(strings.TrimSpace(one)); err == nil && u.Host != "" {
			one = u.Host
		}
		out = append(out, one[strings.LastIndex(one, "@")+1:])
	}
	return strings.Join(out, ",")
}

// Close ends the connection. If this process hosts the embedded server,
// another that is using it takes over.
func (b *Bus) Close() {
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

// linked returns a context that also ends with the timeout or the connection.
func (b *Bus) linked(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	b.mu.Lock()
	link := b.link
	b.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	stop := context.AfterFunc(link, cancel)
	return ctx, func() { stop(); cancel() }
}

// try repeats op while the server is away. op must be safe to repeat.
func (b *Bus) try(ctx context.Context, op func(context.Context) error) error {
	giveUp := time.Now().Add(patience)
	for wait := 10 * time.Millisecond; ; wait = min(2*wait, 500*time.Millisecond) {
		once, cancel := b.linked(ctx, tryTimeout)
		err := op(once)
		cancel()
		if err == nil || !passing(err) || time.Now().After(giveUp) {
			return err
		}
		if !pause(ctx, wait) {
			return ctx.Err()
		}
	}
}

// passing reports whether err may go away when the server is back.
func passing(err error) bool {
	var api *jetstream.APIError
	if errors.As(err, &api) {
		const temporarilyUnavailable, tooManyRequests = 10008, 429
		return api.ErrorCode == temporarilyUnavailable || api.Code == tooManyRequests ||
			api.Code >= 500 && strings.Contains(api.Description, "closed")
	}
	for _, target := range []error{
		context.Canceled, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders,
		nats.ErrDisconnected, nats.ErrReconnectBufExceeded, jetstream.ErrNoStreamResponse,
	} {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
