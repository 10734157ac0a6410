// Package engine advances runs: it loads a run's log, decides, appends,
// dispatches and only then acknowledges. Any number of orchestrators may serve
// one pool; there is no leader.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/engine/people"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/health"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Config is what an orchestrator needs.
type Config struct {
	Bus *bus.Bus
	// Redis is the URL of the Redis that holds the logs. Empty means the bus does.
	Redis string
	// Pool is the pool whose runs it submits and advances. Empty means "default".
	Pool string
	// StudyPool is the pool whose saved studies it shows and runs when asked. Empty means Pool.
	// Only that pool's own orchestrators follow their schedules.
	StudyPool string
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
	// RetryWaits holds, for a run that a schedule or a webhook starts, the wait before each
	// new try at the subjects that failed for a transient cause. With none, it tries once.
	RetryWaits []time.Duration
	// Sweep is how often open runs are checked for what a crash or another
	// process left to do. Zero means 1 s.
	Sweep time.Duration
	// Retention is how long the pool's runs, and those of private pools, are kept after they end. Zero means for ever.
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
	cfg    Config
	bus    *bus.Bus
	store  store.Store
	roster *roster
	// unmetered is store without its wrapper, which would hide its type from the checks of package store.
	unmetered store.Store
	// listening is set once the roster follows the pool.
	listening atomic.Bool
	// name tells this process from other replicas. It is sent with each notification of a change too.
	name     string
	replicas replicas
	// faults are those that the last check of the stores found.
	faults atomic.Pointer[[]*health.Fault]
	// triggers are those of Config.StudyPool, and otherTriggers has those of further pools, by name.
	triggers      triggers
	otherTriggers sync.Map
	// people are those of Config.StudyPool.
	people *people.Log

	// strayHolds has, by key, the runs whose hold undoHold could not yet give back.
	strayHolds sync.Map

	mu   sync.Mutex
	runs map[string]*run
	// open holds the epoch of each run of the pool that has not been wrapped up.
	open map[string]int32
	// due receives the ids of runs whose timer has fired.
	due chan string
}

// Refusal is an error that the caller's request caused. Nothing was changed.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// ErrNotFound is wrapped by the Refusal for a run that does not exist.
var ErrNotFound = errors.New("there is no run")

// IsNewerFormat reports whether err comes of a record that a newer foray wrote.
func IsNewerFormat(err error) bool {
	var newer interface{ NewerFormat() }
	return errors.As(err, &newer)
}

// IsCorrupt reports whether err comes of a record that cannot be decoded.
func IsCorrupt(err error) bool { return errors.Is(err, proto.Error) }

// Open connects to the store.
func Open(ctx context.Context, cfg Config) (*Orchestrator, error) {
	if cfg.Bus == nil {
		return nil, errors.New("an orchestrator needs a bus")
	}
	cfg.Pool = cmp.Or(cfg.Pool, "default")
	cfg.StudyPool = cmp.Or(cfg.StudyPool, cfg.Pool)
	cfg.RetryDelay = cmp.Or(cfg.RetryDelay, time.Second)
	cfg.Sweep = cmp.Or(cfg.Sweep, time.Second)
	st, err := store.Open(ctx, cfg.Bus, cfg.Redis)
	if err != nil {
		return nil, err
	}
	o := &Orchestrator{
		cfg: cfg, bus: cfg.Bus, unmetered: st, roster: newRoster(), name: rand.Text(),
		runs: map[string]*run{}, open: map[string]int32{}, due: make(chan string, 1024),
	}
	o.triggers.pool = cfg.StudyPool
	o.store = meteredStore{st, o.meter()}
	o.people = people.Open(o.store, cfg.StudyPool)
	for _, a := range cfg.Workers {
		o.roster.hear(a)
	}
	return o, nil
}

// Running reports whether Run has been called, so that this process advances its pool's runs.
func (o *Orchestrator) Running() bool { return o.listening.Load() }

// Served reports whether any process serves a pool.
func (o *Orchestrator) Served(ctx context.Context, pool string) (bool, error) {
	if pool == o.cfg.Pool && o.Running() {
		return true, nil
	}
	return o.bus.Served(ctx, pool)
}

// Close releases the store. Run must have returned.
func (o *Orchestrator) Close() error { return o.store.Close() }

// Run applies the pool's results, sweeps its runs, starts its scheduled studies
// and deletes its old runs, until ctx ends.
func (o *Orchestrator) Run(ctx context.Context) error {
	if err := o.bus.Announcements(ctx, o.cfg.Pool, o.roster.hear); err != nil {
		return fmt.Errorf("listen for workers: %w", err)
	}
	o.listening.Store(true)
	// The loops hold runs' locks, which readers wait for. What they give up, the sweep finds again.
	ctx = health.Impatient(ctx)
	defer o.watchPool(ctx)()
	var loops sync.WaitGroup
	loops.Go(func() { o.expireHourly(ctx) })
	loops.Go(func() { o.watchStores(ctx) })
	loops.Go(func() { o.joinReplicas(ctx) })
	loops.Go(func() { o.sweep(ctx) })
	loops.Go(func() { o.fireSchedules(ctx) })
	loops.Go(func() { o.prepareKinds(ctx) })
	loops.Go(func() { o.retryStrayHolds(ctx) })
	o.bus.Results(ctx, o.cfg.Pool, func(id string, results []*forayv1.Result) error {
		return o.routeResults(ctx, id, results)
	})
	loops.Wait()
	return nil
}

// warn logs a fault that a redelivery or the next sweep will meet again. One of a store is left to watchStores.
func (o *Orchestrator) warn(ctx context.Context, id string, err error) {
	if err != nil && ctx.Err() == nil && health.FaultOf(err) == nil {
		o.bus.Logger().Warn("cannot advance a run; will try again", "run_id", id, "error", err)
	}
}
