package engine

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/metrics"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// revoke ends every running attempt. A revocation in the journal makes the
// worker's next intent fail, so no further call starts, while those in flight end
// and are recorded.
//
// A run that is stopping does not wait for them: it charges their reservations,
// and is corrected when the worker reports. One that goes on does wait, since
// the task's next attempt would fence the worker and pay for the calls again.
func (o *Orchestrator) revoke(ctx context.Context, b *plan.Batch, s *plan.State, reason string) error {
	attempts := s.Running(b.Now().Add(24 * time.Hour))
	traceparent := s.Created().Traceparent
	stopping := s.Stopping() != ""
	results := make([]*forayv1.Result, len(attempts))
	var fences errgroup.Group
	fences.SetLimit(64)
	for i, a := range attempts {
		fences.Go(func() error {
			j, err := o.fence(ctx, a, traceparent, reason)
			if err == nil && (stopping || !j.InFlight(a.Attempt)) {
				results[i] = j.Settlement(a, reason)
			}
			return err
		})
	}
	if err := fences.Wait(); err != nil {
		return err
	}
	for _, r := range results {
		if r != nil {
			b.Report(r)
		}
	}
	return nil
}

// fence writes a revocation to an attempt's journal, unless the attempt is over, and returns the journal.
func (o *Orchestrator) fence(
	ctx context.Context, a *forayv1.Address, traceparent, reason string,
) (*journal.Journal, error) {
	j := journal.Open(o.bus, a)
	revocation := &forayv1.JournalEntry_Revocation_{Revocation: &forayv1.JournalEntry_Revocation{Reason: reason}}
	over := func() bool { return j.Revoked >= a.Attempt || j.Result(a.Attempt) != nil }
	fenced, err := j.Seize(ctx, a.Attempt, &forayv1.JournalEntry{Entry: revocation}, over)
	if err != nil {
		return nil, err
	}
	// A fenced worker emits no spans, so whoever fenced it does.
	if d := j.Last(); fenced && d != nil && d.Attempt == a.Attempt && !d.Closed() {
		d.Emit(ctx, o.bus.Tracing(), a, traceparent, d.Ended, j.Settlement(a, reason))
		j.Measure(ctx, metrics.For(o.bus.Metrics(), a.Pool), a.Kind, d, time.Now(), metrics.Revoked, nil)
	}
	return j, nil
}

// correctUsage charges revoked attempts what their journals have since
// recorded, in case the workers' reports of it were not applied.
func (o *Orchestrator) correctUsage(ctx context.Context, b *plan.Batch, s *plan.State) error {
	for _, a := range s.Unconfirmed() {
		j := journal.Open(o.bus, a)
		if err := j.Read(ctx); err != nil {
			return err
		}
		if j.Revoked >= a.Attempt { // or the journal is gone, and says nothing
			b.Report(j.Settlement(a, ""))
		}
	}
	return nil
}

// wrapUp does what follows the end of a run. Doing it twice is harmless.
func (o *Orchestrator) wrapUp(ctx context.Context, s *plan.State) error {
	c := s.Created()
	run := s.Summary()
	if !c.NoMemory {
		if err := memory.Remember(ctx, o.store, s.View(), s.Researched(), s.Precedent()); err != nil {
			return err
		}
	}
	if err := o.recordState(ctx, s); err != nil {
		return err
	}
	if err := o.releaseDay(ctx, run); err != nil {
		return err
	}
	if run.Progress.Skipped > 0 { // revoked tasks may still be queued
		if err := o.bus.Withdraw(ctx, c.Pool, c.Key); err != nil {
			return err
		}
	}
	closing := &forayv1.Event_Indexed{RunId: c.Id, Epoch: s.Epoch(), Closed: true}
	if _, closed := s.Waits(); closed > 0 {
		if err := o.mark(ctx, waitsLog, closing); err != nil {
			return err
		}
	}
	return o.mark(ctx, poolLog(c.Pool), closing)
}
