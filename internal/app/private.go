package app

import (
	"cmp"
	"context"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/service"
)

// PrivatePool is the roles with which a process does one run by itself.
type PrivatePool struct {
	// API acts for the process's user.
	API  service.Client
	node *node.Node
}

// OpenPrivatePool builds the roles for a run, and starts none. The labels go on the run if it is new.
func (p *Process) OpenPrivatePool(
	ctx context.Context, cfg node.Config, runID string, labels map[string]string,
) (*PrivatePool, error) {
	if err := engine.CheckID(runID); err != nil {
		return nil, err
	}
	cfg.Orchestrator.Pool = node.PoolOf(runID)
	cfg.Orchestrator.StudyPool = cmp.Or(p.Settings.Fleet.Pool, "default")
	n, err := p.openNode(ctx, cfg)
	if err != nil {
		return nil, err
	}
	pool := &PrivatePool{node: n}
	pool.API = pool.Service(service.Config{Labels: labels, ShowCauses: true}).ClientOf(p.User())
	return pool, nil
}

func (p *Process) openNode(ctx context.Context, cfg node.Config) (n *node.Node, err error) {
	cfg.Orchestrator.Bus, err = p.Bus(ctx)
	if err != nil {
		return nil, err
	}
	n, err = node.Open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	p.OnClose(func() { _ = n.Close() })
	return n, nil
}

// Service returns the pool's service, for a further front end.
func (p *PrivatePool) Service(cfg service.Config) *service.Service {
	return service.New(p.node.Orchestrator, cfg)
}

// Claim fails with node.ErrBusy if another process serves the pool.
func (p *PrivatePool) Claim(ctx context.Context) error { return p.node.Claim(ctx) }

// Start runs the roles of a claimed pool until stop is called, which drains the workers.
func (p *PrivatePool) Start(ctx context.Context) (stop func()) { return p.node.Start(ctx) }
