package engine

import (
	"context"
	"slices"
	"time"

	"github.com/foray/foray/internal/runtime/busops"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// resultsPatience bounds the wait for a queue of results that does not move: one that cannot be applied stays.
const resultsPatience = time.Minute

// unqueued holds running attempts that were in no queue. Each was lost, or else has finished, and a worker
// queues its result before it removes the task. So those that earlier results do not settle were lost.
type unqueued struct {
	attempts []*forayv1.Address
	// lastResult is the position of the last result that was waiting when they were missed.
	lastResult uint64
	// firstResult has been at the head of the queue, with the stores well, since a time.
	firstResult uint64
	since       time.Time
}

// requeue dispatches again the attempts from before a time that the queues have lost. If results
// are waiting, a later call finishes that. With the zero time it only does the latter.
func (o *Orchestrator) requeue(ctx context.Context, r *run, before time.Time) (err error) {
	u := r.unqueued
	if len(u.attempts) == 0 {
		u.attempts, err = busops.Of(o.bus).Unqueued(ctx, r.state.Running(before))
		if err != nil || len(u.attempts) == 0 {
			return err
		}
	}
	first, last, err := busops.Of(o.bus).ResultsWaiting(ctx, o.cfg.Pool)
	if err != nil {
		return err
	}
	if u.since.IsZero() {
		u.lastResult = last
	}
	if u.since.IsZero() || first != u.firstResult || len(o.Faults()) > 0 {
		u.firstResult = first
		u.since = time.Now()
	}
	if first != 0 && first <= u.lastResult && time.Since(u.since) < resultsPatience {
		r.unqueued = u
		return nil
	}
	r.unqueued = unqueued{}
	// Another replica may have applied them.
	if err := o.catchUp(ctx, r); err != nil {
		return err
	}
	settled := func(a *forayv1.Address) bool { return !r.state.Expects(&forayv1.Result{Address: a}) }
	return o.dispatch(ctx, o.begin(r.state), taskIDs(slices.DeleteFunc(u.attempts, settled)))
}
