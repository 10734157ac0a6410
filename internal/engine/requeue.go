package engine

import (
	"context"
	"slices"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// resultsPatience bounds the wait for queued results, since one that cannot be applied stays queued.
const resultsPatience = time.Minute

// unqueued holds running attempts that were in no queue. Each was lost, or else has finished, and a worker
// queues its result before it removes the task. So those that earlier results do not settle were lost.
type unqueued struct {
	attempts []*forayv1.Address
	// lastResult is the position of the last result that was waiting, at a time.
	lastResult uint64
	at         time.Time
}

// requeue dispatches again the attempts from before a time that the queues have lost. If results
// are waiting, a later call finishes that. With the zero time it only does the latter.
func (o *Orchestrator) requeue(ctx context.Context, r *run, before time.Time) (err error) {
	u := r.unqueued
	if len(u.attempts) == 0 {
		u.attempts, err = o.bus.Unqueued(ctx, r.state.Running(before))
		if err != nil || len(u.attempts) == 0 {
			return err
		}
	}
	first, last, err := o.bus.ResultsWaiting(ctx, o.cfg.Pool)
	if err != nil {
		return err
	}
	if u.at.IsZero() {
		u.lastResult = last
		u.at = time.Now()
	}
	if first != 0 && first <= u.lastResult && time.Since(u.at) < resultsPatience {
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
