package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// check holds the run to its invariants after a batch was appended.
func (w *world) check(b *Batch, before budget.Amount) {
	s := b.s
	for _, e := range b.Events {
		w.checkEvent(s, e)
	}
	w.checkOutages(s)
	if deadline := s.deadline(s.last).Add(overtime + time.Second); s.ticking() && s.Wake().After(deadline) {
		w.fail("the run would sleep until %v, past its time cap", s.Wake())
	}
	w.checkWriting(s)
	if w.finds {
		w.checkFinding(b)
	}
	// A command leaves a run that is idle, and stays with any other.
	stalled := len(s.active)+s.deferred == 0 && !s.Finished() && !slices.ContainsFunc(s.retries, (*task).ready)
	if stalled && !s.Idle() || s.Idle() && s.ticking() {
		w.fail("the run is stalled: %t, and idle: %t, with %v", stalled, s.Idle(), s.View().Tasks)
	}
	// A lowered cap may be below what was spent before it.
	_, overCap := s.cap().Max(before).Lacks(s.Committed())
	if overCap && !w.lostTail || s.plans > 1+maxReplans+len(s.feedback) {
		w.fail("%v is spent and %v granted, of %v, after %d plans", s.spent, s.granted, s.cap(), s.plans)
	}
}

// checkEvent checks one event, and counts what the seed has met with it.
func (w *world) checkEvent(s *State, e *forayv1.Event) {
	if settled := e.GetSettled(); settled != nil {
		attempt := fmt.Sprint(settled.Result.Address.TaskId, "/", settled.Result.Address.Attempt)
		if w.settled[attempt] {
			w.fail("%s was settled twice", attempt)
		}
		w.settled[attempt] = true
		switch outage := settled.Result.Outage; {
		case outage.GetOver():
			w.met["outage waited out"]++
		case outage != nil && settled.Status == failed:
			w.fail("%s failed of an outage", attempt)
		case outage == nil && settled.Status == pending:
			w.met["retry"]++
		}
	}
	if e.GetCorrected() != nil {
		w.met["correction"]++
	}
	if e.GetResumed().GetExtraPass() {
		w.met["extra pass"]++
		if e.GetResumed().RetryAt != nil {
			w.met["subject retry"]++
		}
		if e.GetResumed().LostInputs {
			w.met["lost input"]++
		}
	}
	if e.GetAnswered().GetAnswer().GetExpired() {
		w.met["expiry"]++
	}
	if a := e.GetAnswered().GetAnswer(); a.GetText() == pinnedSinceDraft {
		w.met["renewed draft"]++
	} else if a.GetVerdict() == withdrawn && a.Text != "" {
		w.met["renewed review"]++
	}
	if d := e.GetDispatched(); d != nil {
		w.checkDispatch(s, d)
	}
}

func (w *world) checkDispatch(s *State, d *forayv1.Event_Dispatched) {
	t := s.tasks[d.TaskId]
	switch {
	case d.Probe:
		w.met["probe"]++
	case t.stage == StageDelivery:
		w.met["send"]++
	case t.role == Checking:
		w.met["check"]++
	case t.spec.ForOutline && t.spec.Subject != "":
		w.met["outline column"]++
	case t.spec.ForOutline:
		w.met["outline research"]++
	case t.spec.Section != nil:
		w.met["section"]++
	}
	if t.replaced {
		w.fail("%s started though it was replaced", d.TaskId)
	}
	if t.role == Planning && s.plans > 1 {
		w.met["replan"]++
	}
	if s.needsReview(t) || s.study.Review.GetPlan() && !s.planApproved && t.planned {
		w.fail("%s started without approval", d.TaskId)
	}
	for _, other := range s.order {
		comesFirst := slices.Contains(t.spec.DependsOn, other.spec.Id) ||
			t.role == Reporting && other != t && (t.outlines() || other.spec.Section == nil)
		if comesFirst && !other.ended() && other.stage != StageDelivery {
			w.fail("%s started before %s had ended", d.TaskId, other.spec.Id)
		}
	}
}

func (w *world) checkWriting(s *State) {
	researched := 0
	for _, t := range s.order {
		if t.spec.ForOutline {
			researched++
		}
		if t.spec.Section == nil {
			continue
		}
		current := slices.Contains(s.sections, t)
		if current == t.replaced || t.replaced && !t.ended() || current && s.reports[0].status != done {
			w.fail("section %s is %v, and its outline is %v", t.spec.Id, t.state(), s.reports[0].state())
		}
		if t.replaced {
			w.met["replaced section"]++
		}
	}
	usersQuestions := len(s.created.Study.Aspects) > 0
	if researched > 2*max(brief.MaxQuestions, len(s.study.Subjects)) || researched > 0 && usersQuestions {
		w.fail("outlines asked for %d tasks of research", researched)
	}
}

func (w *world) checkOutages(s *State) {
	deferred, probing := 0, 0
	for _, t := range s.order {
		if t.outage != nil {
			deferred++
		}
		if t.outage != nil && t.status == running {
			probing++
		}
	}
	if deferred != s.deferred || probing > 1 || deferred > 0 && len(s.Outages()) == 0 {
		w.fail("%d tasks are deferred and %d probe; the run counts %d, and shows %v",
			deferred, probing, s.deferred, s.Outages())
	}
}
