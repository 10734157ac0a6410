// Package app wires a process from its settings: the bus, the store, the
// workers and the service that front ends call. An error that it returns is one
// of the settings, or of a server that they name.
package app

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/process"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/service"
)

// shutdownTimeout is how long the requests in flight get when a process ends.
const shutdownTimeout = 5 * time.Second

// Process owns all that one command opens, until Close.
type Process struct {
	Settings *settings.Settings
	// Stderr takes the logs.
	Stderr io.Writer
	// Say shows the user one line.
	Say func(line string)

	bus     *bus.Bus
	servers []*http.Server
	closers []func()
}

// Logger returns a logger with the process's level and format.
func (p *Process) Logger() (*slog.Logger, error) { return p.Settings.Logs.Logger(p.Stderr) }

// OnClose adds a function for Close to call, before those that were added earlier.
func (p *Process) OnClose(release func()) { p.closers = append(p.closers, release) }

// Own makes Close shut a server down.
func (p *Process) Own(server *http.Server) { p.servers = append(p.servers, server) }

// Close lets the requests in flight finish, and then leaves the servers that they need.
func (p *Process) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	for _, server := range p.servers {
		if err := server.Shutdown(ctx); err != nil {
			_ = server.Close()
		}
	}
	for _, release := range slices.Backward(p.closers) {
		release()
	}
}

// Bus connects to NATS the first time that it is called.
func (p *Process) Bus(ctx context.Context) (*bus.Bus, error) {
	if p.bus != nil {
		return p.bus, nil
	}
	log, err := p.Logger()
	if err != nil {
		return nil, err
	}
	b, leave, err := process.OpenBus(ctx, p.Settings.Bus, log)
	if err != nil {
		return nil, err
	}
	p.OnClose(leave)
	p.bus = b
	return b, nil
}

// OpenService returns the service of the process's own store, acting for its user. No role runs behind it.
func (p *Process) OpenService(ctx context.Context) (service.Client, error) {
	b, err := p.Bus(ctx)
	if err != nil {
		return nil, err
	}
	o, err := engine.Open(ctx, engine.Config{Bus: b, Redis: p.Settings.Redis, Pool: p.Settings.Fleet.Pool})
	if err != nil {
		return nil, err
	}
	p.OnClose(func() { _ = o.Close() })
	cfg := service.Config{ShowCauses: true, Address: studyAddresses(p.Settings)}
	return service.New(o, cfg).ClientOf(p.User()), nil
}

// studyAddresses returns service.Config.Address.
func studyAddresses(s *settings.Settings) func(tag string) string {
	if s.File.Team.Mailbox == nil {
		return nil
	}
	return s.File.Team.Mailbox.Tagged
}

// ProbeStore reaches the store, and returns the ways in which its settings could lose data.
func (p *Process) ProbeStore(ctx context.Context) (risks []string, err error) {
	b, err := p.Bus(ctx)
	if err != nil {
		return nil, err
	}
	st, err := store.Open(ctx, b, p.Settings.Redis)
	if err != nil {
		return nil, err
	}
	defer st.Close()
	return store.Risks(ctx, st), nil
}

// User is the caller for whoever started the process. They can reach its store, so they are an admin,
// and could give any name.
func (p *Process) User() service.Caller {
	return service.Caller{Name: p.Settings.User, Role: service.Admin, SelfReview: true}
}

// UseTemporaryStore keeps the process's runs, and what they learn, apart from
// the user's. It must be called before the bus is opened.
func (p *Process) UseTemporaryStore() error {
	dir, err := os.MkdirTemp("", "foray-eval-")
	if err != nil {
		return fmt.Errorf("make a temporary store: %w", err)
	}
	p.OnClose(func() { _ = os.RemoveAll(dir) })
	p.Settings.Bus.DataDir = dir
	p.Settings.Bus.URL = ""
	p.Settings.Redis = ""
	return nil
}
