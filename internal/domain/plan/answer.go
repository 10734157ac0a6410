package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ErrAnswered is wrapped by the error for a wait that is closed.
var ErrAnswered = errors.New("came too late")

// Answer closes the waits that a request means, and returns them. A request
// that repeats the key of an earlier one changes nothing. Its edit, if any,
// must be normalized.
func (b *Batch) Answer(user string, req *forayv1.AnswerWaitRequest) (closed []*forayv1.Wait, err error) {
	s := b.s
	for _, w := range s.asked {
		if req.IdempotencyKey != "" && w.Answer.GetIdempotencyKey() == req.IdempotencyKey {
			closed = append(closed, w.Wait)
		}
	}
	if closed != nil {
		return closed, nil
	}
	waits, err := s.selectWaits(req)
	if err != nil {
		return nil, err
	}
	isPlan := func(w *wait) bool { return w.Kind == waitPlan }
	if req.EndRun && (req.Verdict != rejected || !slices.ContainsFunc(waits, isPlan)) {
		return nil, errors.New("only the rejection of a plan can end the run (cancel it instead)")
	}
	var edited *forayv1.Event_Planned
	if req.Edit != nil {
		if req.Verdict == rejected || len(waits) > 1 || waits[0].Kind != waitPlan {
			return nil, errors.New("only the approval of a plan can carry an edit")
		}
		edited, err = s.edited(req.Edit)
		if err != nil {
			return nil, err
		}
	}
	for _, w := range waits {
		a := &forayv1.Answer{
			Verdict: req.Verdict, Text: req.Text, User: user, Edited: edited != nil, IdempotencyKey: req.IdempotencyKey,
			Via: req.Via,
		}
		if req.EndRun && isPlan(w) {
			b.endUnapproved(a)
		}
		b.close(w, a)
		closed = append(closed, w.Wait)
	}
	if edited != nil {
		b.editList(edited)
		b.plan(edited)
	}
	return closed, nil
}

// selectWaits returns the open waits that a request is about.
func (s *State) selectWaits(req *forayv1.AnswerWaitRequest) ([]*wait, error) {
	if req.WaitId != "" {
		w := s.waitByID[req.WaitId]
		if w == nil {
			return nil, fmt.Errorf("there is no wait %.40q (see foray waits)", req.WaitId)
		}
		return []*wait{w}, w.refuses(req.Verdict)
	}
	open := taking(req.Verdict, s.unanswered)
	if len(open) > 1 && !req.All {
		const format = "%d things wait for that, from %s on: name one (see foray waits), or give --all"
		return nil, fmt.Errorf(format, len(open), open[0].Id)
	}
	if len(open) > 0 {
		return open, nil
	}
	// No open wait takes the verdict. Say why of the one that the user most likely meant.
	if closed := taking(req.Verdict, s.asked); len(closed) > 0 {
		latest := slices.MaxFunc(closed, func(a, b *wait) int {
			return cmp.Or(a.Answer.Time.AsTime().Compare(b.Answer.Time.AsTime()), a.number-b.number)
		})
		return nil, latest.refuses(req.Verdict)
	}
	if len(s.unanswered) > 0 {
		return nil, s.unanswered[0].refuses(req.Verdict)
	}
	return nil, errors.New("nothing waits for a person")
}

// takes reports whether a verdict suits a wait: a question is answered, and all else approved or rejected.
func (w *wait) takes(verdict forayv1.Verdict) bool {
	return (w.Kind == waitQuestion) == (verdict == answered)
}

// taking returns the waits that a verdict suits.
func taking(verdict forayv1.Verdict, waits []*wait) []*wait {
	return slices.DeleteFunc(slices.Clone(waits), func(w *wait) bool { return !w.takes(verdict) })
}

// refuses returns why a verdict cannot close a wait, or nil.
func (w *wait) refuses(verdict forayv1.Verdict) error {
	switch a := w.Answer; {
	case a.GetVerdict() == withdrawn && withdrawal(a) != "":
		return fmt.Errorf("this %w: %s was withdrawn, because %s (see foray waits)", ErrAnswered, w.Id, withdrawal(a))
	case a.GetVerdict() == withdrawn:
		return fmt.Errorf("this %w: %s was withdrawn when the run ended or was planned anew", ErrAnswered, w.Id)
	case a.GetExpired():
		return fmt.Errorf("this %w: %s expired, and counts as %s", ErrAnswered, w.Id, enum.Word(a.Verdict))
	case a != nil:
		user := cmp.Or(a.User, "a user")
		return fmt.Errorf("this %w: %s was already %s by %s", ErrAnswered, w.Id, enum.Word(a.Verdict), user)
	case w.takes(verdict):
		return nil
	case w.Kind == waitQuestion:
		return fmt.Errorf("%s is a question: answer it (foray answer)", w.Id)
	}
	return fmt.Errorf("%s is no question: approve or reject it", w.Id)
}

// TakesFeedback reports whether a model plans anew when a plan is rejected with a reason. It does not for a
// study that finds its subjects, since it could name some that nothing has checked.
func TakesFeedback(study *forayv1.Study, model string) bool {
	return model != "" && len(study.Tasks) == 0 && study.Find == nil
}

// close records an answer. A rejected plan is made anew if a model can use the
// feedback, and otherwise ends the run.
func (b *Batch) close(w *wait, a *forayv1.Answer) {
	s := b.s
	a.Time = timestamppb.New(b.env.Now)
	e := &forayv1.Event_Answered{WaitId: w.Id, Answer: a}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Answered_{Answered: e}})
	if w.Kind != waitPlan || a.Verdict != rejected || s.stopping != nil {
		return
	}
	if a.Text == "" || !TakesFeedback(s.study, s.model) {
		b.endUnapproved(a)
		return
	}
	b.plan(&forayv1.Event_Planned{
		Anew: true, Subjects: s.study.Subjects, Aspects: s.study.Aspects,
		Tasks: []*forayv1.TaskSpec{s.plannerSpec(true)},
	})
}

func (b *Batch) endUnapproved(a *forayv1.Answer) {
	b.stop(runCancelled, "the plan was not approved ("+rejection(a)+")", a.User)
}

// Expire gives the waits whose time is up their stated default.
func (b *Batch) Expire() {
	var due []*wait
	for _, w := range b.s.unanswered {
		if w.ExpiresAt != nil && !b.env.Now.Before(w.ExpiresAt.AsTime()) {
			due = append(due, w)
		}
	}
	for _, w := range due {
		b.close(w, &forayv1.Answer{Verdict: w.OnExpiry, Text: w.DefaultAnswer, Expired: true})
		b.Notice(expiryNotice(w))
	}
}

func expiryNotice(w *wait) string {
	if w.Kind == waitQuestion {
		const format = "Nobody answered %q in time, so the answer was taken to be %q."
		return fmt.Sprintf(format, cut.Line(w.Text, 200), cut.Line(w.DefaultAnswer, 200))
	}
	return fmt.Sprintf("The review of a %s expired, and counts as %s.", enum.Word(w.Kind), enum.Word(w.OnExpiry))
}
