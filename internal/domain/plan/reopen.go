package plan

import (
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// resume applies a resumption: a person's, or one that the run decided on before its report.
func (s *State) resume(r *forayv1.Event_Resumed) {
	switch {
	case r.RetryAt != nil:
		s.subjectRetries++
		s.retryAt = r.RetryAt.AsTime()
	case r.LostInputs:
		s.redidLostInputs = true
	case r.ExtraPass:
		s.extraPasses++
	default:
		s.wakeups++
		s.extraPasses = 0
		s.redidLostInputs = false
		s.elapsed -= r.Excused.AsDuration()
		s.waited = 0
		for _, o := range s.outages {
			s.endOutage(o)
		}
	}
	if s.finished != nil {
		s.reopenRun(r.Reopened)
	}
	s.status = runRunning
	s.limits = r.Limits
	s.askedCost = r.AskedCostMicros
	s.model = r.Model
	for _, id := range r.Reopened {
		s.reopen(s.tasks[id], r.RetryAt)
	}
	s.dropForgottenNotices()
}

// reopenRun undoes the end of a run, some of whose tasks are to be done again.
func (s *State) reopenRun(tasks []string) {
	s.setBriefAside()
	s.epoch++
	s.stopping = nil
	s.finished = nil
	redoesResearch := slices.ContainsFunc(tasks, func(id string) bool { return s.tasks[id].stage != StageDelivery })
	if s.concluded != nil && redoesResearch {
		// The results will be sent anew, if they differ.
		s.concluded = nil
		for _, send := range s.outbox {
			send.replaced = true
		}
	}
	s.halted = s.halted && s.concluded != nil
	delete(s.noticed, noticeSkipped)
}

// reopen makes an ended task pending again, from a time on if one is given.
func (s *State) reopen(t *task, at *timestamppb.Timestamp) {
	s.forgetNotices(t)
	if t.outlines() {
		s.dropSections()
	}
	if t.stage == StageDelivery {
		delete(s.noticed, sendNotice(t))
	}
	if t.role == Finding {
		s.reopenFinding()
	}
	t.failures = 0
	t.clearOutcome()
	if at != nil {
		t.retryAt = at.AsTime()
	}
	// What nobody approved in time is asked again.
	t.asked = slices.DeleteFunc(t.asked, func(w *wait) bool {
		return w.Answer.GetExpired() && w.Answer.Verdict == rejected
	})
	s.move(t, pending)
}
