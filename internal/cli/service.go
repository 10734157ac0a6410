package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/metrics"
	"github.com/foray/foray/internal/node"
)

// fleetSettings are those of serve and worker.
type fleetSettings struct {
	pool, metricsListen string
	drain               time.Duration

	listen, tokensFile, retention string
	tlsCert, tlsKey               string
	apiRate                       float64
}

func (s *settings) serviceFlags(f *pflag.FlagSet) {
	f.StringVar(&s.pool, "pool", "default", "`name` of the pool: the processes that share queues and settings")
	f.StringVar(&s.metricsListen, "metrics-listen", "", "`address` for /metrics, /healthz and /readyz, with no token")
	f.DurationVar(&s.drain, "drain", 20*time.Second, "how long calls in flight may take to finish after SIGTERM")
	f.DurationVar(&s.bus.AckWait, "ack-wait", 0, "how long a silent worker keeps a task; the same in the whole pool (default 30s)")
}

// service is what serve and worker share: settings, health and metrics.
type service struct {
	cfg     node.Config
	log     *slog.Logger
	metrics http.Handler
	// stopping ends on SIGTERM. bus is set once NATS has been reached, and check
	// tells whether the store answers.
	stopping context.Context
	bus      atomic.Pointer[bus.Bus]
	check    atomic.Pointer[func(context.Context) error]
}

var poolName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,39}$`)

// newService checks the settings of a long-lived process, and starts answering
// health probes. It needs no other server to be up.
func (a *app) newService(ctx context.Context, f *pflag.FlagSet) (s *service, err error) {
	if !f.Changed("log-level") {
		a.logLevel = "info"
	}
	s = &service{stopping: ctx}
	if s.log, err = a.logger(); err != nil {
		return nil, err
	}
	switch {
	case !poolName.MatchString(a.pool) || len(a.pool) > 4 && a.pool[:4] == node.PoolOf(""):
		return nil, fmt.Errorf("--pool %q: use up to 40 letters, digits and dashes, not starting with %s", a.pool, node.PoolOf(""))
	case a.drain <= 0 || a.bus.AckWait != 0 && a.bus.AckWait < time.Second:
		return nil, errors.New("--drain must be above zero, and --ack-wait at least 1s")
	}
	if s.cfg, err = a.nodeConfig(ctx); err != nil {
		return nil, err
	}
	s.cfg.Orchestrator.Pool, s.cfg.Workers.Drain, s.cfg.Search.ConfineFolders = a.pool, a.drain, true
	a.bus.Wait = true
	if a.bus.Metrics, s.metrics, err = metrics.New(); err != nil || a.metricsListen == "" {
		return s, err
	}
	mux := s.routes()
	mux.Handle("GET /metrics", s.metrics)
	return s, a.listenOn(s, "metrics", a.metricsListen, mux, nil)
}

// routes has /healthz, which fails only if the process cannot answer, and
// /readyz, which fails while it cannot work.
func (s *service) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if why := s.unready(ctx); why != "" {
			http.Error(w, why, http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}

// unready says why the service cannot work, without the addresses that its log has.
func (s *service) unready(ctx context.Context) string {
	switch b, check := s.bus.Load(), s.check.Load(); {
	case s.stopping.Err() != nil:
		return "stopping"
	case b == nil || b.Ready() != nil:
		return "waiting for NATS"
	case check == nil:
		return "starting"
	case (*check)(ctx) != nil:
		return "waiting for Redis"
	}
	return ""
}

// checkRoots warns of a root that is not there, which may yet be mounted.
func (s *service) checkRoots() {
	for _, root := range s.cfg.Search.Roots {
		if _, err := os.Stat(root); err != nil {
			s.log.Warn("a --root cannot be read", "error", err)
		}
	}
}

// listenOn serves HTTP/1 and HTTP/2 until the command ends.
func (a *app) listenOn(s *service, what, address string, handler http.Handler, secure *tls.Config) error {
	l, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w (choose another address)", err)
	}
	srv := &http.Server{
		Handler: handler, TLSConfig: secure, Protocols: new(http.Protocols), ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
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
			s.log.Error("the listener failed", "for", what, "error", err)
		}
	}()
	a.listeners = append(a.listeners, srv)
	s.log.Info("listening", "for", what, "address", l.Addr().String())
	return nil
}

// stopListening lets the requests in flight finish, before the servers that they need are left.
func (a *app) stopListening() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, srv := range a.listeners {
		if srv.Shutdown(ctx) != nil {
			_ = srv.Close()
		}
	}
	a.listeners = nil
}

// stopped makes a stop that was asked for a success.
func stopped(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}
