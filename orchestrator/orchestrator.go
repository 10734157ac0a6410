// Package orchestrator advances runs: it loads a run's log, decides, appends,
// dispatches and only then acknowledges. Any number of orchestrators may serve
// one pool; there is no leader.
//
// It is the part of foray's engine that other programs can rely on. It checks
// no roles: a program that opens the store may do everything.
package orchestrator

import (
	"context"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/kinds/check"
	"github.com/foray/foray/internal/kinds/planner"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// Config is what an orchestrator needs.
type Config struct {
	Bus *bus.Bus
	// Redis is the URL of the Redis that holds the logs. Empty means the bus does.
	Redis string
	// Pool is the pool whose runs it submits and advances. Empty means "default".
	Pool string
	// Workers are known without waiting for them to announce themselves.
	Workers []*forayv1.Announcement
	// DailyCostMicros caps what all runs together spend in a UTC day. Zero means no cap.
	DailyCostMicros int64
	// Ceiling holds the highest limits that a run may have. An absent field has none.
	Ceiling *forayv1.Limits
	// Alerts are percentages of a run's money cap, and of the day's, at which to warn.
	Alerts []int32
	// RetryDelay is the pause before a failed task's second attempt; the third
	// waits four times as long. Zero means 1 s.
	RetryDelay time.Duration
	// Sweep is how often open runs are checked for what a crash or another
	// process left to do. Zero means 1 s.
	Sweep time.Duration
	// Retention is how long the runs of the pool and of `foray run` are kept after they
	// end, and with them what memory no longer offers. Zero means for ever.
	Retention time.Duration
	// Destinations are where studies may send, through the kind "deliver".
	Destinations []Destination
}

// Destination is what an orchestrator knows of a place that runs may send to.
type Destination struct {
	Name string
	// Trusted says that sends need no review. Only such a one is told of waits.
	Trusted bool
	// Notify is what every run sends to it: waits, alerts or both.
	Notify []forayv1.SendContent
}

// Orchestrator reads and changes runs. Only Run makes them progress.
type Orchestrator struct {
	// No program can come to rely on comparing two, so any field may be added.
	_      [0]func()
	engine *engine.Orchestrator
}

// Refusal is an error that the caller's request caused. Nothing was changed.
type Refusal = engine.Refusal

var (
	// ErrNotFound is wrapped by the Refusal for a run that does not exist.
	ErrNotFound = engine.ErrNotFound
	// ErrExists is returned by Submit when the same study already runs, or ran, under that id.
	ErrExists = engine.ErrExists
	// ErrAnswered is wrapped by the Refusal for a wait that is already closed.
	ErrAnswered = engine.ErrAnswered
	// ErrNoStudy is wrapped by the Refusal for a saved study that does not exist.
	ErrNoStudy = engine.ErrNoStudy
)

// Open connects to the store.
func Open(ctx context.Context, cfg Config) (*Orchestrator, error) {
	inner := engine.Config{
		Bus: cfg.Bus, Redis: cfg.Redis, Pool: cfg.Pool, Workers: cfg.Workers,
		DailyCostMicros: cfg.DailyCostMicros, Ceiling: cfg.Ceiling, Alerts: cfg.Alerts,
		RetryDelay: cfg.RetryDelay, Sweep: cfg.Sweep, Retention: cfg.Retention,
	}
	for _, d := range cfg.Destinations {
		destination := engine.Destination{Name: d.Name, Trusted: d.Trusted, Notify: d.Notify}
		inner.Destinations = append(inner.Destinations, destination)
	}
	e, err := engine.Open(ctx, inner)
	if err != nil {
		return nil, err
	}
	return &Orchestrator{engine: e}, nil
}

// Run applies the pool's results, sweeps its runs, starts its scheduled studies
// and deletes its old runs, until ctx ends.
func (o *Orchestrator) Run(ctx context.Context) error { return o.engine.Run(ctx) }

// Ready returns why the orchestrator cannot serve at this moment, or nil.
func (o *Orchestrator) Ready(ctx context.Context) error { return o.engine.Ready(ctx) }

// Close releases the store. Run must have returned.
func (o *Orchestrator) Close() error { return o.engine.Close() }

// Workers returns the pool's live workers, by kind.
func (o *Orchestrator) Workers(ctx context.Context) ([]*forayv1.Announcement, error) {
	return o.engine.Workers(ctx)
}

// Planner is the kind of worker that turns a plain goal into a plan. Run it
// beside an orchestrator whose pool has a model.
func Planner() workers.Spec { return planner.Spec() }

// Checker is the kind that holds other workers' findings to their evidence. Run
// it beside an orchestrator. It calls no model and no tool, so it shows that a
// quote is in the text that the worker stored, not that the address served it.
func Checker() workers.Spec { return check.Spec() }
