package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ErrAnswered is wrapped by the Refusal for a wait that is already closed.
var ErrAnswered = plan.ErrAnswered

// waitsLog lists the runs of every pool that have opened a wait and not ended.
const waitsLog = "waits"

// Answer closes waits of a run of any pool, and returns them. Of two answers
// to one wait, the second is refused.
func (o *Orchestrator) Answer(
	ctx context.Context, user string, req *forayv1.AnswerWaitRequest,
) ([]*forayv1.Wait, error) {
	return o.AnswerIf(ctx, user, req, nil)
}

// WaitCheck is given a run's summary and a wait as they stand at the commit of an answer. Its error stops that.
type WaitCheck func(*forayv1.Run, *forayv1.Wait) error

// AnswerIf is Answer, if may is nil or allows each wait.
func (o *Orchestrator) AnswerIf(
	ctx context.Context, user string, req *forayv1.AnswerWaitRequest, may WaitCheck,
) (closed []*forayv1.Wait, err error) {
	req = proto.CloneOf(req)
	req.Text = strings.TrimSpace(req.Text)
	switch v := req.Verdict; {
	case v == forayv1.Verdict_VERDICT_WITHDRAWN && req.Edit != nil:
	case v < forayv1.Verdict_VERDICT_APPROVED || v > forayv1.Verdict_VERDICT_ANSWERED:
		return nil, refuse("give the verdict: approved, rejected or answered")
	case v == forayv1.Verdict_VERDICT_ANSWERED && req.Text == "":
		return nil, refuse("give the answer")
	}
	err = cmp.Or(checkText("an answer or a reason", req.Text), checkText("an idempotency key", req.IdempotencyKey))
	if err != nil {
		return nil, err
	}
	err = o.update(ctx, req.RunId, func(b *plan.Batch, s *plan.State) (err error) {
		if err := checkWaits(s, req, may); err != nil {
			return err
		}
		if edit := req.Edit; edit != nil {
			req.Edit = &forayv1.Study{
				Goal: s.Summary().Study.Goal, Subjects: edit.Subjects, Aspects: edit.Aspects, Tasks: edit.Tasks,
			}
			_, err = study.Normalize(req.Edit)
			if err != nil {
				return Refusal{err}
			}
			_, err = o.checkNames(req.Edit, s.Created().Pool)
			if err != nil {
				return err
			}
		}
		closed, err = b.Answer(user, req)
		return refusing(req.RunId, err)
	})
	return closed, err
}

func checkWaits(s *plan.State, req *forayv1.AnswerWaitRequest, may WaitCheck) error {
	if may == nil {
		return nil
	}
	run := s.Summary()
	for _, w := range s.Meant(req) {
		if err := may(run, w); err != nil {
			return err
		}
	}
	return nil
}

// Waits returns the open waits of all runs, the oldest first, and at most 100 of each.
func (o *Orchestrator) Waits(ctx context.Context) (waits []*forayv1.Wait, err error) {
	ids, err := o.openIn(ctx, waitsLog)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		run, err := o.Summary(ctx, id)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		waits = append(waits, run.GetWaits()...)
	}
	slices.SortStableFunc(waits, func(a, b *forayv1.Wait) int { return a.OpenedAt.AsTime().Compare(b.OpenedAt.AsTime()) })
	return waits, nil
}

// OpenRuns returns the ids of the pool's runs that have not been wrapped up.
func (o *Orchestrator) OpenRuns(ctx context.Context) ([]string, error) {
	return o.openIn(ctx, poolLog(o.cfg.Pool))
}

// openIn returns the ids of the runs that an index lists as open, sorted.
func (o *Orchestrator) openIn(ctx context.Context, index string) ([]string, error) {
	epochs := map[string]int32{}
	_, err := store.Events(ctx, o.store, index, func(_ time.Time, e *forayv1.Event) {
		if mark := e.GetIndexed(); !mark.Closed {
			epochs[mark.RunId] = mark.Epoch
		} else if mark.Epoch >= epochs[mark.RunId] {
			delete(epochs, mark.RunId)
		}
	})
	return slices.Sorted(maps.Keys(epochs)), err
}
