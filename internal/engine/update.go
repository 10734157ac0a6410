package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/runtime/metrics"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// sharedFor is how long after another process has appended to a log that it is read before each
// decision. A conflict costs more than the read that the cache saves.
const sharedFor = 10 * time.Second

// applyResults returns an error if the results are to be delivered again.
func (o *Orchestrator) applyResults(ctx context.Context, id string, results []*forayv1.Result) error {
	err := o.report(ctx, id, results)
	if errors.As(err, &Refusal{}) {
		return nil
	}
	o.warn(ctx, id, err)
	return err
}

// report applies results to their run.
func (o *Orchestrator) report(ctx context.Context, id string, results []*forayv1.Result) error {
	expected := func(r *run) bool {
		unexpected := func(res *forayv1.Result) bool { return !r.state.Expects(res) }
		return time.Since(r.sharedAt) > sharedFor && !slices.ContainsFunc(results, unexpected)
	}
	return o.withCached(ctx, id, expected, func(r *run) error {
		if r.state.Created() == nil {
			return nil
		}
		return o.commit(ctx, r, func(b *plan.Batch, s *plan.State) error {
			for _, res := range results {
				if !b.Report(res) {
					telemetry.RunLogger(o.bus.Logger(), id, s.Created().Traceparent).
						Debug("ignored a result that answers no running attempt", "task_id", res.Address.GetTaskId())
				}
			}
			return nil
		})
	})
}

// read calls f on the state of a run that exists.
func (o *Orchestrator) read(ctx context.Context, id string, f func(*plan.State)) error {
	return o.with(ctx, id, func(r *run) error {
		if r.state.Created() == nil {
			return notFound(id)
		}
		f(r.state)
		return nil
	})
}

func notFound(id string) error { return refuse("%w named %q (see foray list)", ErrNotFound, id) }

// change decides something for a run. It is called again after a conflict.
type change func(*plan.Batch, *plan.State) error

// update applies a change to a run that exists, and carries out what follows.
func (o *Orchestrator) update(ctx context.Context, id string, f change) error {
	return o.with(ctx, id, func(r *run) error {
		if r.state.Created() == nil {
			return notFound(id)
		}
		return o.commit(ctx, r, f)
	})
}

func (o *Orchestrator) begin(s *plan.State) *plan.Batch {
	return s.Begin(plan.Env{Now: time.Now().Round(0), Kinds: o.roster.kinds(), RetryDelay: o.cfg.RetryDelay})
}

// commit appends a change and all that follows from it, then acts on it. If
// the process dies in between, the sweep finds the same work in the log.
func (o *Orchestrator) commit(ctx context.Context, r *run, f change) error {
	s := r.state
	wasFinished := s.Finished()
	b := o.begin(s)
	err := o.decide(ctx, r, b, f)
	if err == nil && len(b.Events) > 0 {
		err = o.append(ctx, r, entryOf(s, b.Now(), b.Events...))
	}
	if err != nil {
		r.undo(b)
		return err
	}
	o.setTimer(r)
	if len(b.Events) > 0 {
		defer o.bus.Changed(r.id, o.note(s))
	}
	return o.act(ctx, r, b, wasFinished)
}

// decide fills a batch with a change and all that follows from it.
func (o *Orchestrator) decide(ctx context.Context, r *run, b *plan.Batch, f change) error {
	s := r.state
	waitsBefore, _ := s.Waits()
	lastCharged := s.LastCharged()
	if err := f(b, s); err != nil {
		return err
	}
	// Only the run's own pool knows its workers, and so may make grants.
	if s.Created().GetPool() == o.cfg.Pool || s.Stopping() != "" {
		model, _ := o.models(s.Created().Study.Model)
		b.Equip(model, o.modelChoices())
		// An expired wait can set an idle run going, which then needs a hold on the day before any grant.
		b.Expire()
		if err := o.renewDay(ctx, r, b); err != nil {
			return err
		}
		b.Advance()
	}
	// The indexes are written before the log, so that a crash between the two hides no wait and no charge.
	if s.LastCharged() != lastCharged {
		if err := o.indexLateCharges(ctx, s.Summary()); err != nil {
			return err
		}
	}
	if waits, _ := s.Waits(); waitsBefore == 0 && waits > 0 {
		return o.mark(ctx, waitsLog, &forayv1.Event_Indexed{RunId: r.id, Epoch: s.Epoch()})
	}
	return nil
}

// act carries out a batch that has been appended.
func (o *Orchestrator) act(ctx context.Context, r *run, b *plan.Batch, wasFinished bool) error {
	s := r.state
	log := telemetry.RunLogger(o.bus.Logger(), r.id, s.Created().GetTraceparent())
	var dispatched []string
	corrected := false
	for _, event := range b.Events {
		switch e := event.Event.(type) {
		case *forayv1.Event_Dispatched_:
			dispatched = append(dispatched, e.Dispatched.TaskId)
		case *forayv1.Event_Corrected_:
			corrected = true
		case *forayv1.Event_Noticed_:
			log.Info("notice", "text", e.Noticed.Text)
		case *forayv1.Event_Asked:
			log.Info("waiting for a person", "wait_id", e.Asked.Id, "kind", enum.Word(e.Asked.Kind))
		}
	}
	if slices.ContainsFunc(b.Events, changesRecord) {
		o.warn(ctx, r.id, o.recordState(context.WithoutCancel(ctx), s))
	}
	switch {
	case s.Finished() && !wasFinished:
		status := enum.Word(s.Summary().Status)
		log.Info("run ended", "status", status)
		metrics.For(o.bus.Metrics(), s.Created().Pool).Add(ctx, metrics.RunsEnded, 1, status)
		o.traceEnd(ctx, s)
		o.warn(ctx, r.id, o.wrapUp(context.WithoutCancel(ctx), s))
	case s.Finished() && corrected:
		o.warn(ctx, r.id, o.releaseDay(ctx, s.Summary()))
	case s.Stopping() != "":
		return o.commit(ctx, r, func(b *plan.Batch, s *plan.State) error { return o.revoke(ctx, b, s, s.Stopping()) })
	default:
		o.warn(ctx, r.id, errors.Join(o.dispatch(ctx, b, dispatched), o.renewDay(ctx, r, nil)))
	}
	return nil
}

// dispatch queues running tasks. One that is already queued is left alone.
func (o *Orchestrator) dispatch(ctx context.Context, b *plan.Batch, ids []string) error {
	tasks := make([]*forayv1.Task, len(ids))
	for i, id := range ids {
		tasks[i] = b.Task(id)
	}
	return o.bus.Dispatch(ctx, tasks...)
}

// setTimer has the sweep look at a run when a retry, its deadline or a wait's expiry is due.
func (o *Orchestrator) setTimer(r *run) {
	if r.timer != nil {
		r.timer.Stop()
	}
	if wait := time.Until(r.state.Wake()); wait > 0 && wait < 2*o.cfg.Sweep {
		r.timer = time.AfterFunc(wait, func() {
			select {
			case o.due <- r.id:
			default: // the next sweep will do
			}
		})
	}
}

// refusing turns an error of the plan into a Refusal that names the run.
func refusing(id string, err error) error {
	if err != nil {
		return Refusal{fmt.Errorf("run %s: %w", id, err)}
	}
	return nil
}

func taskIDs(attempts []*forayv1.Address) (ids []string) {
	for _, a := range attempts {
		ids = append(ids, a.TaskId)
	}
	return ids
}
