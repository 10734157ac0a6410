package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/sleep"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// resendEvery is how many sweeps pass between checks that the queues still
// hold every running attempt.
const resendEvery = 5

// maxBackoffSweeps is the most sweeps that pass over a run which keeps failing.
const maxBackoffSweeps = 10

// runsLog lists every run, oldest first.
const runsLog = "runs"

func poolLog(pool string) string { return "pool." + pool }

// mark records in an index that a run is open, or that it has been wrapped up.
func (o *Orchestrator) mark(ctx context.Context, log string, marks ...*forayv1.Event_Indexed) error {
	entry := store.Entry(time.Now())
	for _, e := range marks {
		entry.Events = append(entry.Events, &forayv1.Event{Event: &forayv1.Event_Indexed_{Indexed: e}})
	}
	err := o.store.Add(ctx, log, entry)
	if err == nil && log == poolLog(o.cfg.Pool) {
		// A close counts only once the sweep has read it, since the sweep can
		// tell that a failover lost an entry only if its cursor had passed it.
		for _, e := range marks {
			if !e.Closed {
				o.noteMark(e)
			}
		}
	}
	return err
}

func (o *Orchestrator) noteMark(e *forayv1.Event_Indexed) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch epoch, open := o.open[e.RunId]; {
	case !e.Closed:
		o.open[e.RunId] = max(epoch, e.Epoch)
	case open && e.Epoch >= epoch: // a late close does not undo a reopening
		delete(o.open, e.RunId)
		if r := o.runs[e.RunId]; r != nil && r.users == 0 {
			delete(o.runs, e.RunId)
		}
	}
}

// sweep applies the dispatch rule to the open runs whose home this is, on load
// and then periodically, so that the queues can always be rebuilt from the logs.
func (o *Orchestrator) sweep(ctx context.Context) {
	tick := time.NewTicker(o.cfg.Sweep)
	defer tick.Stop()
	var cursor store.Cursor
	for round := 0; ; round++ {
		var resend time.Time
		if round%resendEvery == 0 {
			resend = time.Now().Add(-time.Duration(min(round, resendEvery)) * o.cfg.Sweep)
		}
		var runs errgroup.Group
		runs.SetLimit(16)
		for _, id := range o.openRuns(ctx, &cursor) {
			runs.Go(func() error {
				o.reconcile(ctx, id, resend)
				return nil
			})
		}
		_ = runs.Wait()
		for waiting := true; waiting; {
			select {
			case <-ctx.Done():
				return
			case id := <-o.due:
				o.reconcile(ctx, id, time.Time{})
			case <-tick.C:
				waiting = false
			}
		}
	}
}

func (o *Orchestrator) openRuns(ctx context.Context, cursor *store.Cursor) []string {
	var err error
	*cursor, err = o.store.Read(ctx, poolLog(o.cfg.Pool), *cursor, func(entry *forayv1.LogEntry) {
		for _, e := range entry.Events {
			o.noteMark(e.GetIndexed())
		}
	})
	if errors.Is(err, store.ErrRewound) {
		*cursor = store.Cursor{}
	} else {
		o.warn(ctx, "", err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(maps.Keys(o.open))
}

// reconcile advances a run whose home this is, and queues again its lost attempts from before resend.
func (o *Orchestrator) reconcile(ctx context.Context, id string, resend time.Time) {
	r, release := o.acquire(id)
	defer release()
	if o.home(id) != o.name || time.Now().Before(r.retryAt) {
		return
	}
	err := o.with(ctx, id, func(r *run) error { return o.advance(ctx, r, resend) })
	if err == nil {
		r.failures = 0
		return
	}
	o.warn(ctx, id, err)
	r.failures++
	r.retryAt = time.Now().Add(sleep.Backoff(r.failures, o.cfg.Sweep, maxBackoffSweeps*o.cfg.Sweep))
}

func (o *Orchestrator) advance(ctx context.Context, r *run, resend time.Time) error {
	defer r.noteLoad()
	o.mu.Lock()
	epoch, open := o.open[r.id]
	o.mu.Unlock()
	switch {
	// The index is written first, so the log may not have caught up.
	case !open || r.state.Created().GetPool() != o.cfg.Pool || r.state.Epoch() < epoch:
		return nil
	case r.state.Finished():
		return o.wrapUp(ctx, r.state)
	}
	if err := o.commit(ctx, r, func(*plan.Batch, *plan.State) error { return nil }); err != nil {
		return err
	}
	return o.requeue(ctx, r, resend)
}

// repeat calls f once a sweep until ctx ends, and less often while it fails.
func (o *Orchestrator) repeat(ctx context.Context, f func() error) {
	for failures := 0; ctx.Err() == nil; {
		pause := o.cfg.Sweep
		if err := f(); err != nil {
			failures++
			pause = sleep.Backoff(failures, pause, 10*pause)
		} else {
			failures = 0
		}
		_ = sleep.For(ctx, pause) // the loop's condition has the same error
	}
}
