package engine

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/metrics"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// scrapeTimeout keeps a scrape within Prometheus's timeout while NATS is away.
const scrapeTimeout = 4 * time.Second

func (o *Orchestrator) meter() metrics.Meter { return metrics.For(o.bus.Metrics(), o.cfg.Pool) }

// watchPool starts the orchestrator's series, and reports the pool's gauges
// until stop is called.
func (o *Orchestrator) watchPool(ctx context.Context) (stop func()) {
	m := o.meter()
	m.Add(ctx, metrics.StoreErrors, 0)
	for _, status := range []string{"complete", "partial", "failed", "cancelled"} {
		m.Add(ctx, metrics.RunsEnded, 0, status)
	}
	return m.Watch(o.readGauges, metrics.Backlog, metrics.OldestWait, metrics.Workers, metrics.OpenRuns,
		metrics.Quiet, metrics.BreakerOpen, metrics.StoreWritable, metrics.StoreUsed, metrics.StoreLimit)
}

func (o *Orchestrator) readGauges(ctx context.Context, set metrics.Set) {
	load := o.poolLoad()
	set(metrics.OpenRuns, float64(load.Running), "running")
	set(metrics.OpenRuns, float64(load.Paused), "paused")
	set(metrics.Quiet, load.QuietSeconds)
	for _, kind := range o.roster.kinds() {
		for _, m := range kind.Models {
			load.Deferred[m.Name] += 0 // so that its series exists
		}
	}
	for model, runs := range load.Deferred {
		set(metrics.BreakerOpen, float64(runs), model)
	}

	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	ctx = health.Impatient(ctx)
	live := map[string]int{}
	for _, w := range o.roster.live() {
		live[w.Kind]++
	}
	for kind, n := range o.heldTasks(load, plan.KindPlan) {
		set(metrics.Workers, float64(live[kind]), kind)
		set(metrics.Backlog, float64(n), kind, "held")
		// An unknown backlog is left out: zero would scale the workers down.
		if q, err := o.bus.Backlog(ctx, o.cfg.Pool, kind); err == nil {
			set(metrics.Backlog, float64(q.Queued), kind, "queued")
			set(metrics.Backlog, float64(q.InFlight), kind, "in_flight")
			set(metrics.OldestWait, q.Oldest.Seconds(), kind)
		}
	}
	o.readStore(ctx, set, "nats", o.bus.Capacity)
	if o.cfg.Redis != "" {
		o.readStore(ctx, set, "redis", func(ctx context.Context) (used, limit uint64, err error) {
			return store.Capacity(ctx, o.unmetered)
		})
	}
}

func (o *Orchestrator) readStore(
	ctx context.Context, set metrics.Set, name string, capacity func(context.Context) (used, limit uint64, err error),
) {
	writable := 1.0
	if slices.ContainsFunc(o.Faults(), func(f *health.Fault) bool { return f.Store == name }) {
		writable = 0
	}
	set(metrics.StoreWritable, writable, name)
	used, limit, err := capacity(ctx)
	if err != nil {
		return
	}
	set(metrics.StoreUsed, float64(used), name)
	if limit > 0 {
		set(metrics.StoreLimit, float64(limit), name)
	}
}

// meteredStore counts the faults of a store.
type meteredStore struct {
	store.Store
	meter metrics.Meter
}

func (s meteredStore) count(ctx context.Context, err error) error {
	routine := errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrRewound)
	if err != nil && !routine && !errors.Is(ctx.Err(), context.Canceled) {
		s.meter.Add(ctx, metrics.StoreErrors, 1)
	}
	return err
}

func (s meteredStore) Append(
	ctx context.Context, name string, at store.Cursor, entry *forayv1.LogEntry,
) (store.Cursor, error) {
	at, err := s.Store.Append(ctx, name, at, entry)
	return at, s.count(ctx, err)
}

func (s meteredStore) Read(
	ctx context.Context, name string, after store.Cursor, visit func(*forayv1.LogEntry),
) (store.Cursor, error) {
	after, err := s.Store.Read(ctx, name, after, visit)
	return after, s.count(ctx, err)
}

func (s meteredStore) Backward(ctx context.Context, name string) iter.Seq2[*forayv1.LogEntry, error] {
	return func(yield func(*forayv1.LogEntry, error) bool) {
		for entry, err := range s.Store.Backward(ctx, name) {
			if !yield(entry, s.count(ctx, err)) {
				return
			}
		}
	}
}

func (s meteredStore) Add(ctx context.Context, name string, entry *forayv1.LogEntry) error {
	return s.count(ctx, s.Store.Add(ctx, name, entry))
}

func (s meteredStore) Drop(ctx context.Context, name string, tokens []string) error {
	return s.count(ctx, s.Store.Drop(ctx, name, tokens))
}

func (s meteredStore) Delete(ctx context.Context, name string, at store.Cursor) error {
	return s.count(ctx, s.Store.Delete(ctx, name, at))
}
