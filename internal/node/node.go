// Package node runs every role of one pool in one process: the orchestrator,
// the planner and the built-in specialists.
package node

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/orchestrator"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/report"
	"github.com/foray/foray/workers/search"
	"github.com/foray/foray/workers/summarize"
)

// Config is the settings of a process.
type Config struct {
	// Orchestrator also gives the workers their bus and pool.
	Orchestrator orchestrator.Config
	Workers      workers.Config
	// Brakes overrides those of each kind.
	Brakes map[string]*forayv1.Brakes
	Search search.Config
}

// Node is an orchestrator with its workers.
type Node struct {
	*orchestrator.Orchestrator
	bus     *bus.Bus
	pool    string
	workers []*workers.Worker
	kinds   []string
}

// PoolOf names the private pool of a run that one process does by itself.
func PoolOf(runID string) string { return "run-" + runID }

// Open builds a node and starts nothing.
func Open(ctx context.Context, cfg Config) (*Node, error) {
	searcher, err := search.New(cfg.Search)
	if err != nil {
		return nil, err
	}
	n := &Node{bus: cfg.Orchestrator.Bus, pool: cfg.Orchestrator.Pool}
	cfg.Workers.Bus, cfg.Workers.Pool = n.bus, n.pool
	for _, spec := range []workers.Spec{orchestrator.Planner(), searcher, summarize.New(), report.New()} {
		cfg.Workers.Brakes = cfg.Brakes[spec.Kind]
		w, err := workers.New(spec, cfg.Workers)
		if err != nil {
			return nil, err
		}
		n.workers, n.kinds = append(n.workers, w), append(n.kinds, spec.Kind)
		cfg.Orchestrator.Workers = append(cfg.Orchestrator.Workers, w.Announcement())
	}
	n.Orchestrator, err = orchestrator.Open(ctx, cfg.Orchestrator)
	return n, err
}

// ErrBusy means that another process is serving the node's private pool.
var ErrBusy = errors.New("the run is going on in another process")

// Claim makes sure that no other process serves the private pool, and clears
// what a dead one left in its queues.
func (n *Node) Claim(ctx context.Context) error {
	served, err := n.bus.Served(ctx, n.pool)
	if err != nil {
		return err
	}
	if served {
		return ErrBusy
	}
	return n.bus.ClearPool(ctx, n.pool, n.kinds)
}

// Start runs the roles of a claimed pool until stop is called, which drains the
// workers and removes the pool's queues.
func (n *Node) Start(ctx context.Context) (stop func()) {
	ctx = context.WithoutCancel(ctx)
	running, cancel := context.WithCancel(ctx)
	var roles sync.WaitGroup
	start := func(run func(context.Context) error) {
		roles.Go(func() {
			if err := run(running); err != nil {
				n.bus.Logger().Error("a role stopped", "error", err)
			}
		})
	}
	start(n.Run)
	for _, w := range n.workers {
		start(w.Run)
	}
	return sync.OnceFunc(func() {
		cancel()
		roles.Wait()
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if err := n.bus.ClearPool(ctx, n.pool, n.kinds); err != nil {
			n.bus.Logger().Debug("cannot remove the pool's queues", "error", err)
		}
	})
}
