package engine

import (
	"context"
	"errors"
	"time"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// undoTimeout bounds how long a request that has failed waits for its hold to be given back.
const undoTimeout = 3 * time.Second

// undoHold gives back what a submission or a resumption took of the day's
// budget before it failed. If the store is still away, Run tries again.
func (o *Orchestrator) undoHold(ctx context.Context, holder *forayv1.Run) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	err := o.with(ctx, holder.Id, func(r *run) error { return o.restoreHold(ctx, r, holder) })
	if err != nil {
		o.strayHolds.Store(holder.Key, holder)
	}
	return err
}

// restoreHold sets a hold to what the run's log justifies. The log decides,
// since an append that reported an error may have been stored.
func (o *Orchestrator) restoreHold(ctx context.Context, r *run, holder *forayv1.Run) error {
	s := r.state
	if s.Created().GetKey() != holder.Key {
		return o.releaseDay(ctx, holder)
	}
	run := s.Summary()
	if s.Finished() || s.Idle() {
		return o.releaseDay(ctx, run)
	}
	most := run.Study.Limits.GetCostMicros()
	if s.Paused() { // only the tasks that were handed out can still spend
		most = s.Committed()[budget.Cost]
	}
	day := dayOf(time.Now())
	today, before := spentOn(day, run.Charges)
	return o.store.Add(ctx, dayLog(day), held(run.Key, max(today, most-before)))
}

func (o *Orchestrator) retryStrayHolds(ctx context.Context) {
	o.repeat(ctx, func() (faults error) {
		for key, holder := range o.strayHolds.Range {
			o.strayHolds.Delete(key)
			faults = errors.Join(faults, o.undoHold(ctx, holder.(*forayv1.Run)))
		}
		return faults
	})
}
