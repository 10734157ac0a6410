package engine

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/metrics"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// scrapeTimeout keeps a scrape within Prometheus's timeout while NATS is away.
const scrapeTimeout = 4 * time.Second

func (o *Orchestrator) meter() metrics.Meter { return metrics.For(o.bus.Metrics(), o.cfg.Pool) }

// load is an open run as the last sweep saw it. A scrape reads this, so that it
// never waits for the store.
type load struct {
	paused bool
	held   map[string]int
}

func (r *run) noteLoad() {
	if s := r.state; s.Created() == nil || s.Finished() {
		r.load.Store(nil)
	} else {
		r.load.Store(&load{s.Paused(), s.Held(time.Now())})
	}
}

// watchPool starts the orchestrator's series, and reports the pool's gauges
// until stop is called.
func (o *Orchestrator) watchPool(ctx context.Context) (stop func()) {
	m := o.meter()
	m.Add(ctx, metrics.StoreErrors, 0)
	for _, status := range []string{"complete", "partial", "failed", "cancelled"} {
		m.Add(ctx, metrics.RunsEnded, 0, status)
	}
	return m.Watch(o.readGauges, metrics.Backlog, metrics.OldestWait, metrics.Workers, metrics.OpenRuns)
}

func (o *Orchestrator) readGauges(ctx context.Context, set metrics.Set) {
	loads := o.loads()
	paused := map[bool]float64{}
	for _, l := range loads {
		paused[l.paused]++
	}
	set(metrics.OpenRuns, paused[false], "running")
	set(metrics.OpenRuns, paused[true], "paused")

	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	live := map[string]int{}
	for _, w := range o.roster.live() {
		live[w.Kind]++
	}
	for kind, n := range o.heldTasks(loads, plan.KindPlan) {
		set(metrics.Workers, float64(live[kind]), kind)
		set(metrics.Backlog, float64(n), kind, "held")
		// An unknown backlog is left out: zero would scale the workers down.
		if q, err := o.bus.Backlog(ctx, o.cfg.Pool, kind); err == nil {
			set(metrics.Backlog, float64(q.Queued), kind, "queued")
			set(metrics.Backlog, float64(q.InFlight), kind, "in_flight")
			set(metrics.OldestWait, q.Oldest.Seconds(), kind)
		}
	}
}

func (o *Orchestrator) loads() (loads []*load) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id := range o.open {
		if r := o.runs[id]; r != nil {
			if l := r.load.Load(); l != nil {
				loads = append(loads, l)
			}
		}
	}
	return loads
}

// heldTasks counts the tasks that are ready but not dispatched. It lists the
// built-in specialists, the announced kinds and any more, even if they have none.
func (o *Orchestrator) heldTasks(loads []*load, more ...string) map[string]int {
	held := map[string]int{plan.KindSearch: 0, plan.KindSummarize: 0, plan.KindReport: 0}
	for _, kind := range slices.AppendSeq(more, maps.Keys(o.roster.kinds())) {
		held[kind] = 0
	}
	for _, l := range loads {
		for kind, n := range l.held {
			held[kind] += n
		}
	}
	return held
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
