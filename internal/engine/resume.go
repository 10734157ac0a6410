package engine

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/provider"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Resumption asks to go on with a run.
type Resumption struct {
	User string
	// Limits replace the run's, field by field. They count from the run's start.
	Limits *forayv1.Limits
	// Retry also redoes blocked subjects, and leaves what a cap cut short unless the limits change.
	Retry bool
	// Add is added to the run's limits. AddTo, if set, is what the caller took those to be.
	Add, AddTo *forayv1.Limits
	// Aspect, if set, names with Subject the one cell to research again.
	Subject, Aspect string
}

// Resume goes on with a run of this pool that was paused or whose process died,
// or redoes the unfinished work of one that has ended, if it has any. Of another
// pool's run, it can only lift the pause.
func (o *Orchestrator) Resume(ctx context.Context, id string, req Resumption) error {
	// holder is set once the run may have taken a hold on the day's budget.
	var holder *forayv1.Run
	err := o.with(ctx, id, func(r *run) error {
		s := r.state
		switch {
		case s.Created() == nil:
			return notFound(id)
		case s.Created().Pool != o.cfg.Pool:
			return o.unpause(ctx, r, req)
		}
		run := s.Summary()
		req, err := toppedUp(askedLimits(run), req)
		if err != nil {
			return err
		}
		next, err := o.resumption(run, req)
		if err != nil || req.Aspect == "" && !s.Resumable(next) {
			return err
		}
		if req.Aspect != "" {
			if _, err := s.Redoable(req.Subject, req.Aspect); err != nil {
				return refusing(id, err)
			}
		}
		if err := o.checkPrices(run.Study.Model, req.Limits, s.Created().Study.Limits); err != nil {
			return err
		}
		var hold dayHold
		// Once the research is concluded only sends are left, and they take no budget.
		if s.Finished() || run.Research == forayv1.RunStatus_RUN_STATUS_UNSPECIFIED {
			hold, err = o.holdDay(ctx, run.Key, next.Limits, run.Charges)
			if !errors.As(err, &Refusal{}) {
				holder = run
			}
			if err != nil {
				return err
			}
			next.AskedCost = hold.asked
		}
		return o.reopen(ctx, r, req, next, hold)
	})
	if err != nil && holder != nil {
		_ = o.undoHold(ctx, holder) // it is tried again
	}
	return err
}

// unpause lifts the pause of another pool's run.
func (o *Orchestrator) unpause(ctx context.Context, r *run, req Resumption) error {
	run := r.state.Summary()
	if !r.state.Paused() || proto.Size(req.Limits)+proto.Size(req.Add) > 0 || req.Aspect != "" {
		return refuse("run %s belongs to pool %s, whose processes must resume it", r.id, run.Pool)
	}
	return o.commit(ctx, r, func(b *plan.Batch, _ *plan.State) error {
		b.Resume(plan.Resumption{User: req.User, Model: run.Model, Limits: run.Study.Limits, AskedCost: run.AskedCostMicros})
		return nil
	})
}

// resumption returns the limits and the model with which a run would go on.
func (o *Orchestrator) resumption(run *forayv1.Run, req Resumption) (plan.Resumption, error) {
	limits, err := o.limit(askedLimits(run), req.Limits)
	model, _ := o.models(run.Study.Model)
	model = provider.Kept(model, o.modelChoices(), run.ModelChoices)
	return plan.Resumption{User: req.User, Retry: req.Retry, Limits: limits, Model: model}, err
}

// reopen records a resumption, and queues the run's running tasks again.
func (o *Orchestrator) reopen(ctx context.Context, r *run, req Resumption, next plan.Resumption, hold dayHold) error {
	reopening := &forayv1.Event_Indexed{RunId: r.id, Epoch: r.state.Epoch()}
	if r.state.Finished() {
		reopening.Epoch++
	}
	if err := o.mark(ctx, poolLog(o.cfg.Pool), reopening); err != nil {
		return err
	}
	err := o.commit(ctx, r, func(b *plan.Batch, s *plan.State) error {
		if err := o.correctUsage(ctx, b, s); err != nil {
			return err
		}
		if req.Aspect == "" {
			b.Resume(next)
		} else if err := b.Redo(next, req.Subject, req.Aspect); err != nil {
			return refusing(r.id, err)
		}
		hold.tell(b)
		if _, lacks := budget.Cap(next.Limits).Lacks(s.Committed()); lacks {
			return o.revoke(ctx, b, s, "the run's cap was lowered")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return o.requeue(ctx, r, time.Now())
}
