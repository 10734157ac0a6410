package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/process"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/kinds/deliver"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/sleep"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// NewServer checks the settings of a process that runs an orchestrator. With an
// embedded NATS it runs every worker too.
func (p *Process) NewServer(ctx context.Context) (*Daemon, error) {
	s := p.Settings
	s.Bus.MaxStore = s.Serve.NATSMaxStore << 30
	workersElsewhere := s.Bus.URL != ""
	if workersElsewhere {
		s.OnlyKind = plan.KindPlan
	}
	d, err := p.newDaemon(ctx)
	if err != nil {
		return nil, err
	}
	d.cfg.HostedOnly = workersElsewhere
	if !workersElsewhere {
		d.checkRoots()
	}
	if text := s.Serve.Retention; text != "" {
		retention, err := study.ParseDuration(text)
		if err != nil || retention <= 0 {
			return nil, fmt.Errorf("--retention %q is not a length of time such as 365d", text)
		}
		d.cfg.Orchestrator.Retention = retention
	}
	d.cfg.Orchestrator.RetryWaits, err = parseRetryWaits(s.Serve.RetryWaits)
	if err != nil {
		return nil, err
	}
	return d, nil
}

func parseRetryWaits(list string) (waits []time.Duration, err error) {
	const maxRetries = 10
	if list == "" || list == "none" {
		return nil, nil
	}
	for text := range strings.SplitSeq(list, ",") {
		wait, err := study.ParseDuration(strings.TrimSpace(text))
		if err != nil || wait <= 0 || len(waits) == maxRetries {
			return nil, fmt.Errorf("--retry-waits %q is not up to %d lengths of time, such as 5m,30m, or none", list, maxRetries)
		}
		waits = append(waits, wait)
	}
	return waits, nil
}

// Front is the ways in to a service.
type Front interface {
	// Open returns what answers HTTP. No schedule fires before it has returned.
	Open(context.Context, *service.Service) http.Handler
	// Run watches what must be watched, until ctx ends.
	Run(context.Context)
}

// Serve runs the roles of a daemon from NewServer until ctx ends. It listens at
// once, and answers with front when NATS and the store have been reached.
func (d *Daemon) Serve(ctx context.Context, front Front) error {
	s := d.process.Settings
	secure, err := loadTLS(s.Serve)
	if err != nil {
		return err
	}
	late := &lateHandler{}
	mux := process.Probes(d.unready)
	mux.Handle("/", late)
	if err := d.listen("api", s.Serve.Listen, mux, secure); err != nil {
		return err
	}
	if err := d.awaitBus(ctx); err != nil {
		return err
	}
	n, err := d.awaitNode(ctx)
	if err != nil {
		return err
	}
	cfg := service.Config{
		Stopping: ctx, Impatient: true, Logger: d.Log, Address: studyAddresses(s), Tell: d.tellAdmins,
	}
	// Workers elsewhere may have roots of their own.
	if !d.cfg.HostedOnly || len(s.Search.Roots) > 0 {
		cfg.CheckFolder = underRoots(s.Search.Roots)
	}
	handler := front.Open(ctx, service.New(n.Orchestrator, cfg))
	if err := d.cfg.Orchestrator.Bus.Prepare(ctx, s.Fleet.Pool, d.cfg.Kinds()); err != nil {
		d.Log.Warn("cannot create the queues yet; will try again", "error", err)
	}
	// A study is planned and priced by what the workers announce, so they get to answer first.
	if d.cfg.HostedOnly {
		if _, err := n.Workers(ctx); err != nil {
			d.Log.Warn("cannot call the roll of workers; will hear them later", "error", err)
		}
	}
	late.handler.Store(&handler)
	d.checkStore.Store(new(n.Ready))
	d.Log.Info("ready", "pool", s.Fleet.Pool)
	var watching sync.WaitGroup
	watching.Go(func() { front.Run(ctx) })
	n.Serve(ctx)
	watching.Wait()
	return nil
}

// tellAdmins logs news, and sends it to the trusted destinations that are told of alerts.
func (d *Daemon) tellAdmins(ctx context.Context, title string, lines []string) {
	d.Log.Warn(title, "detail", strings.Join(lines, " "))
	for _, to := range d.process.Settings.File.Destinations {
		if !to.Trusted || !slices.Contains(to.Notify, forayv1.SendContent_SEND_CONTENT_ALERTS) {
			continue
		}
		if err := deliver.Tell(ctx, to, deliver.Note{Title: title, Lines: lines}); err != nil {
			d.Log.Warn("cannot tell a destination", "destination", to.Name, "error", err)
		}
	}
}

// loadTLS returns nil if the settings name no certificate.
func loadTLS(s settings.Serve) (*tls.Config, error) {
	if s.TLSCert == "" && s.TLSKey == "" {
		return nil, nil
	}
	cert, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("read --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{cert}}, nil
}

// lateHandler answers "unavailable" until it has a handler.
type lateHandler struct{ handler atomic.Pointer[http.Handler] }

func (l *lateHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h := l.handler.Load(); h != nil {
		(*h).ServeHTTP(w, r)
		return
	}
	err := connect.NewError(connect.CodeUnavailable, errors.New("the server is waiting for NATS or Redis"))
	_ = connect.NewErrorWriter().Write(w, r, err)
}

// awaitNode opens the node once Redis is there.
func (d *Daemon) awaitNode(ctx context.Context) (*node.Node, error) {
	const triesPerWarning = 10
	for try := 0; ; try++ {
		n, err := d.process.openNode(ctx, d.cfg)
		if !errors.Is(err, health.RedisAway) {
			d.checkStore.Store(nil)
			return n, err
		}
		d.checkStore.Store(new(func(context.Context) error { return err }))
		if try%triesPerWarning == 0 {
			d.Log.Warn("waiting for Redis", "error", err)
		}
		if err := sleep.For(ctx, sleep.Backoff(try+1, 250*time.Millisecond, 4*time.Second)); err != nil {
			return nil, err
		}
	}
}
