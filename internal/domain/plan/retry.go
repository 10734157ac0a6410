package plan

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// retrySubjects reopens, after a wait, the research that a transient cause left incomplete. It is for
// when the research is done and the report has not begun, so nobody is told of a gap that then closes.
func (b *Batch) retrySubjects() {
	s := b.s
	waits := s.created.RetryWaits
	if s.subjectRetries >= len(waits) || !s.reportUnstarted() {
		return
	}
	again := redo{}
	for _, t := range s.order {
		if t.researches() && !t.spec.Optional && !b.late(t) && t.failedTransiently() {
			again.add(t)
		}
	}
	if len(again) == 0 {
		return
	}
	subjects := map[string]bool{}
	for t := range again {
		subjects[t.spec.Subject] = true
	}
	wait := waits[s.subjectRetries].AsDuration()
	const format = "Retry %d of %d, after %s, of the research that failed for a cause that may pass (subjects: %d)."
	b.Notice(fmt.Sprintf(format, s.subjectRetries+1, len(waits), wait, len(subjects)))
	b.reopenResearch(again, &forayv1.Event_Resumed{RetryAt: timestamppb.New(b.env.Now.Add(wait))})
}

// redoLostInputs reopens the tasks whose inputs the bus no longer holds, and those that made them.
// It does so once, until a person resumes the run.
func (b *Batch) redoLostInputs() {
	s := b.s
	if s.redidLostInputs || !s.reportUnstarted() {
		return
	}
	again := redo{}
	for _, t := range s.order {
		if t.researches() && t.status == failed && t.code == forayv1.CodeInputLost && !b.late(t) {
			again.addWithInputs(s, t)
		}
	}
	if len(again) == 0 {
		return
	}
	b.Notice("Stored pages were lost from NATS, so the research that needed them was done again.")
	b.reopenResearch(again, &forayv1.Event_Resumed{LostInputs: true})
}

// reopenResearch has tasks done again by the run's own decision, on the terms that it has. e says for what cause.
func (b *Batch) reopenResearch(again redo, e *forayv1.Event_Resumed) {
	s := b.s
	e.ExtraPass = true
	e.Reopened = again.ids(s)
	e.Limits = s.limits
	e.AskedCostMicros = s.askedCost
	e.Model = s.model
	b.emit(&forayv1.Event{Event: &forayv1.Event_Resumed_{Resumed: e}})
}

// reportUnstarted reports whether the plan has a report, and research may still be reopened before it.
func (s *State) reportUnstarted() bool {
	return len(s.reports) > 0 && s.reports[0].ready() && !s.reports[0].parked()
}

// researches reports whether a task is part of the plan's research. One that found the
// subjects is not: to reopen it would plan them a second time.
func (t *task) researches() bool { return t.stage == StageResearch && t.planned }

// failedTransiently reports whether a task ran out of attempts, or is a search
// that a transient cause kept from a watched page or from an answer.
func (t *task) failedTransiently() bool {
	if t.status == failed {
		return t.failures+1 >= maxAttempts
	}
	if t.status != done || t.inherited {
		return false
	}
	if slices.ContainsFunc(t.output.GetPageComparison().GetUnchecked(), (*forayv1.Unread).GetTransient) {
		return true
	}
	return slices.ContainsFunc(t.output.Unread, (*forayv1.Unread).GetTransient) &&
		slices.ContainsFunc(t.dependents, (*task).lackedSources)
}

// lackedSources reports whether a task left a cell blocked or stale.
func (t *task) lackedSources() bool {
	return t.found(blocked) || slices.ContainsFunc(t.output.GetFindings(), (*forayv1.Finding).GetStale)
}

// awaitsRetry reports whether the run does nothing until its subjects are tried again.
func (s *State) awaitsRetry() bool {
	return !s.over() && s.working == 0 && s.retryAt.After(s.last) && s.unended[StageResearch] > 0
}

const (
	// maxExtraPasses is how often a run goes back to the tasks that its cap cut
	// short. The first pass shares out what is left. The last gives all of it to one
	// task after another, so a task that still stops lacked room for a single call.
	maxExtraPasses = 2
	// worthAPass is the part of the cap, as a divisor, that must be left for one.
	worthAPass = 25
)

// extraPass reopens the tasks that were stopped by their grants, if the others
// have left enough. It is for when the research is done and the report has not begun.
func (b *Batch) extraPass() {
	s := b.s
	if s.extraPasses == maxExtraPasses || !s.reportUnstarted() {
		return
	}
	again := redo{}
	for _, t := range s.order {
		if !t.researches() || t.spec.Optional || !b.worthAPass(t) {
			continue
		}
		again.add(t)
		if t.found(outOfBudget) {
			again.addWithInputs(s, t)
		}
	}
	if len(again) > 0 {
		b.reopenResearch(again, &forayv1.Event_Resumed{})
	}
}

// worthAPass reports whether money or tokens stopped a task, and enough of them is left.
func (b *Batch) worthAPass(t *task) bool {
	for _, part := range []int{budget.Cost, budget.Tokens} {
		if t.cap == budget.Name(part) && !b.late(t) {
			e := b.escrow(t)
			return e.Left()[part] > e.Cap[part]/worthAPass
		}
	}
	return false
}
