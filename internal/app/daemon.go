package app

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/config/process"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/metrics"
)

// Daemon is a long-lived process of a fleet, with its health probes and metrics.
type Daemon struct {
	Log     *slog.Logger
	Metrics http.Handler

	process *Process
	cfg     node.Config
	// stopping ends on SIGTERM.
	stopping context.Context
	// bus is set once NATS has been reached.
	bus atomic.Pointer[bus.Bus]
	// checkStore tells whether the stores take a write. It is nil while the process starts.
	checkStore atomic.Pointer[func(context.Context) error]
}

// newDaemon checks the settings, and starts answering health probes. It needs no other server to be up.
func (p *Process) newDaemon(ctx context.Context) (d *Daemon, err error) {
	s := p.Settings
	d = &Daemon{process: p, stopping: ctx}
	d.Log, err = p.Logger()
	if err != nil {
		return nil, err
	}
	if err := s.Fleet.Check(s.Bus); err != nil {
		return nil, err
	}
	d.cfg, err = p.NodeConfig(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.VerifyModels(ctx, true, func(line string) { d.Log.Info(line) }); err != nil {
		return nil, err
	}
	d.cfg.Orchestrator.Pool = s.Fleet.Pool
	d.cfg.Workers.Drain = s.Fleet.Drain
	d.cfg.Search.ConfineFolders = true
	s.Bus.Wait = true
	s.Bus.Metrics, d.Metrics, err = metrics.New()
	if err != nil || s.Fleet.MetricsListen == "" {
		return d, err
	}
	mux := process.Probes(d.unready)
	mux.Handle("GET /metrics", d.Metrics)
	return d, d.listen("metrics", s.Fleet.MetricsListen, mux, nil)
}

// unready says why the process cannot work, without the addresses that its log has.
func (d *Daemon) unready(ctx context.Context) string {
	b := d.bus.Load()
	checkStore := d.checkStore.Load()
	switch {
	case d.stopping.Err() != nil:
		return "stopping"
	case b == nil:
		return process.Unready(health.NATSAway)
	case b.Ready() != nil:
		return process.Unready(b.Ready())
	case checkStore == nil:
		return "starting"
	}
	return process.Unready((*checkStore)(ctx))
}

// checkRoots warns of a root that is not there, which may yet be mounted.
func (d *Daemon) checkRoots() {
	for _, root := range d.cfg.Search.Roots {
		if _, err := os.Stat(root); err != nil {
			d.Log.Warn("a --root cannot be read", "error", err)
		}
	}
}

// listen serves HTTP/1 and HTTP/2 until the process is closed.
func (d *Daemon) listen(what, address string, handler http.Handler, secure *tls.Config) error {
	server, err := process.Listen(d.Log, what, address, handler, secure)
	if err != nil {
		return err
	}
	d.process.Own(server)
	return nil
}

// awaitBus returns once NATS has been reached.
func (d *Daemon) awaitBus(ctx context.Context) error {
	b, err := d.process.Bus(ctx)
	if err != nil {
		return err
	}
	d.cfg.Orchestrator.Bus = b
	d.bus.Store(b)
	return nil
}

// OpenWorker sets up a process that does the tasks of one kind, and waits for
// NATS. Its function run works until ctx ends and the calls in flight have drained.
func (p *Process) OpenWorker(ctx context.Context, kind string) (run func() error, err error) {
	s := p.Settings
	s.OnlyKind = kind
	s.File.Destinations = nil // a worker sends nothing, so it needs none of their secrets
	d, err := p.newDaemon(ctx)
	if err != nil {
		return nil, err
	}
	if kind == plan.KindSearch {
		d.checkRoots()
	}
	if err := d.awaitBus(ctx); err != nil {
		return nil, err
	}
	w, err := node.Worker(kind, d.cfg)
	if err != nil {
		return nil, err
	}
	return func() error {
		d.checkStore.Store(new(d.cfg.Orchestrator.Bus.CheckWrite))
		d.Log.Info("ready", "pool", s.Fleet.Pool, "kind", kind, "slots", s.Capacity.Slots)
		go process.ShrinkWhenIdle(ctx)
		return w.Run(ctx)
	}, nil
}
