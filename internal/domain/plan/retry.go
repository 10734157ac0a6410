package plan

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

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
	b.emit(&forayv1.Event{Event: &forayv1.Event_Resumed_{Resumed: &forayv1.Event_Resumed{
		ExtraPass: true, RetryAt: timestamppb.New(b.env.Now.Add(wait)), Reopened: again.ids(s),
		Limits: s.limits, AskedCostMicros: s.askedCost, Model: s.model,
	}}})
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
	b.emit(&forayv1.Event{Event: &forayv1.Event_Resumed_{Resumed: &forayv1.Event_Resumed{
		ExtraPass: true, LostInputs: true, Reopened: again.ids(s),
		Limits: s.limits, AskedCostMicros: s.askedCost, Model: s.model,
	}}})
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
