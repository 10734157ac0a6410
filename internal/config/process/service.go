package process

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/runtime/health"
)

// PrivatePool starts the name of a pool that serves one run in one process.
const PrivatePool = "run-"

// Service holds the settings of a long-lived process.
type Service struct {
	Pool, MetricsListen string
	Drain               time.Duration
}

// Flags registers the settings, one of which is the bus's.
func (s *Service) Flags(f *pflag.FlagSet, cfg *bus.Config) {
	f.StringVar(&s.Pool, "pool", "default", "`name` of the pool: the processes that share queues and settings")
	f.StringVar(&s.MetricsListen, "metrics-listen", "", "`address` for /metrics, /healthz and /readyz, with no token")
	f.DurationVar(&s.Drain, "drain", 20*time.Second, "how long calls in flight may take to finish after SIGTERM")
	f.DurationVar(&cfg.AckWait, "ack-wait", 0,
		"how long a silent worker keeps a task; the same in the whole pool (default 30s)")
}

// PoolName matches the name of any pool.
var PoolName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,39}$`)

// Check refuses values that Flags took and that cannot work.
func (s *Service) Check(cfg bus.Config) error {
	switch {
	case !PoolName.MatchString(s.Pool) || strings.HasPrefix(s.Pool, PrivatePool):
		return fmt.Errorf("--pool %q: use up to 40 letters, digits and dashes, not starting with %s", s.Pool, PrivatePool)
	case s.Drain <= 0 || cfg.AckWait != 0 && cfg.AckWait < time.Second:
		return errors.New("--drain must be above zero, and --ack-wait at least 1s")
	}
	return nil
}

// Work holds the settings of a process's workers.
type Work struct {
	Slots   int
	Prompts string
}

// Flags registers the settings.
func (w *Work) Flags(f *pflag.FlagSet) {
	f.IntVar(&w.Slots, "slots", 16, "`number` of tasks of each kind that run at once")
	f.StringVar(&w.Prompts, "prompts", "", "`folder` of KIND/NAME.md files that replace the built-in prompts")
}

// Check refuses values that Flags took and that cannot work.
func (w *Work) Check() error {
	if w.Slots < 1 || w.Slots > 4096 {
		return errors.New("--slots must be from 1 to 4096")
	}
	return nil
}

// Probes has /healthz, which fails only if the process cannot answer, and
// /readyz, which fails while unready gives a reason.
func Probes(unready func(context.Context) string) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if why := unready(ctx); why != "" {
			http.Error(w, why, http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}

// Unready says why a store that gave an error cannot be used, without the addresses that the log has.
func Unready(err error) string {
	switch fault := health.FaultOf(err); {
	case err == nil:
		return ""
	case fault == health.NATSAway:
		return "waiting for NATS"
	case fault == health.RedisAway:
		return "waiting for Redis"
	case fault == nil:
		return "a store refuses to be written to"
	default:
		return fault.Summary
	}
}

// Listen serves HTTP/1 and HTTP/2 until the server is closed. what names its purpose in the log.
func Listen(log *slog.Logger, what, address string, handler http.Handler, secure *tls.Config) (*http.Server, error) {
	l, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w (choose another address)", err)
	}
	srv := &http.Server{
		Handler: handler, TLSConfig: secure, Protocols: new(http.Protocols),
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	srv.Protocols.SetHTTP1(true)
	srv.Protocols.SetHTTP2(true)
	srv.Protocols.SetUnencryptedHTTP2(true) // gRPC behind a proxy that ends TLS
	go func() {
		serve := srv.Serve
		if secure != nil {
			serve = func(l net.Listener) error { return srv.ServeTLS(l, "", "") }
		}
		if err := serve(l); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the listener failed", "for", what, "error", err)
		}
	}()
	log.Info("listening", "for", what, "address", l.Addr().String())
	return srv, nil
}
