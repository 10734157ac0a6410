package engine

import (
	"context"
	"iter"
	"time"

	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// lateLog lists a run each time that it is charged on a later day than its first.
	// With runsLog, it names every run that has been charged since a given day.
	lateLog = "charged.late"
	// backfilledLog has an entry once lateLog also lists the runs of v0.1.0.
	backfilledLog = "charged.backfilled"
	// indexSlack allows for the time between a run's entry in an index and in its own log, and for clocks that differ.
	indexSlack = time.Hour
)

// indexLateCharges lists a run in lateLog if it belongs there.
func (o *Orchestrator) indexLateCharges(ctx context.Context, run *forayv1.Run) error {
	n := len(run.Charges)
	if n == 0 || run.Charges[n-1].Day <= run.CreatedAt.AsTime().Format(time.DateOnly) {
		return nil
	}
	return o.mark(ctx, lateLog, &forayv1.Event_Indexed{RunId: run.Id})
}

// ChargedSince yields the summaries of the runs that were charged on a day (in UTC) or after it, and may
// yield others. With no day it is Runs.
func (o *Orchestrator) ChargedSince(ctx context.Context, day string) iter.Seq2[*forayv1.Run, error] {
	from, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return o.Runs(ctx)
	}
	backfilled, err := store.Last(ctx, o.store, backfilledLog)
	if err != nil || backfilled == nil {
		return o.backfillLateCharges(ctx)
	}
	return o.summaries(ctx, func(yield func(string, error) bool) {
		for _, index := range []string{runsLog, lateLog} {
			for id, err := range o.indexedSince(ctx, index, from.Add(-indexSlack)) {
				if !yield(id, err) {
					return
				}
			}
		}
	})
}

// backfillLateCharges is Runs, and completes lateLog on the way. If a write fails, the next call starts over.
func (o *Orchestrator) backfillLateCharges(ctx context.Context) iter.Seq2[*forayv1.Run, error] {
	return func(yield func(*forayv1.Run, error) bool) {
		complete := true
		for run, err := range o.Runs(ctx) {
			if !yield(run, err) {
				return
			}
			complete = complete && err == nil && o.indexLateCharges(ctx, run) == nil
		}
		if complete {
			_ = o.store.Add(ctx, backfilledLog, store.Entry(time.Now()))
		}
	}
}
