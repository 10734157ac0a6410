package plan

import (
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// tick moves the run's clock to the time of an event.
func (s *State) tick(at time.Time, e *forayv1.Event) {
	if !at.After(s.last) || mayComeLate(e) {
		return
	}
	// A resume or a cancel may come long after the run's process died, and that time was not spent.
	byUser := e.GetResumed() != nil || e.GetStopping().GetStatus() == runCancelled
	if s.ticking() && !byUser {
		s.elapsed += at.Sub(s.last)
		if s.deferred > 0 {
			s.waited += at.Sub(s.last)
		}
	}
	s.last = at
}

// mayComeLate reports whether an event can be appended while no process serves
// the run, and so does not show that the run was working until then.
func mayComeLate(e *forayv1.Event) bool {
	switch e.Event.(type) {
	case *forayv1.Event_Steered_, *forayv1.Event_Pinned, *forayv1.Event_Concerned_,
		*forayv1.Event_Noticed_, *forayv1.Event_Answered_, *forayv1.Event_Corrected_:
		return true
	}
	return false
}

// ticking reports whether the run's clock runs: only while research is handed out or waits for a model.
func (s *State) ticking() bool { return s.status == runRunning && s.working+s.deferred > 0 }

// Quiet returns how long a run that has tasks handed out has gone without an event that moves it on.
func (s *State) Quiet(now time.Time) time.Duration {
	if len(s.active) == 0 {
		return 0
	}
	return max(0, now.Sub(s.last))
}

// deadline is when the run's time cap is reached, if its clock runs from now on.
func (s *State) deadline(now time.Time) time.Time {
	if s.ticking() {
		now = s.last
	}
	return now.Add(s.limits.Time.AsDuration() - s.elapsed)
}

// deadlineOf keeps the last tenth of the time, up to a minute, for the report.
func (s *State) deadlineOf(t *task, now time.Time) time.Time {
	if t.stage == StageReport || s.model == "" {
		return s.deadline(now)
	}
	return s.deadline(now).Add(-min(time.Minute, s.limits.Time.AsDuration()/10))
}

// late reports whether a task's time is up.
func (b *Batch) late(t *task) bool { return !b.env.Now.Before(b.s.deadlineOf(t, b.env.Now)) }

// Wake returns when Advance will next have something to do though no result
// has come, or the zero time.
func (s *State) Wake() (wake time.Time) {
	by := func(at time.Time) {
		if !at.IsZero() && (wake.IsZero() || at.Before(wake)) {
			wake = at
		}
	}
	if s.ticking() {
		by(s.deadline(s.last).Add(overtime + time.Millisecond))
	}
	for _, o := range s.outages {
		if t := o.first(); t != nil && s.status == runRunning && o.prober == nil {
			by(o.probeAt)
			by(s.deadlineOf(t, s.last))
		}
	}
	for _, t := range s.retries {
		if t.ready() && s.status == runRunning {
			by(t.retryAt)
		}
	}
	for _, w := range s.unanswered {
		if w.ExpiresAt != nil {
			by(w.ExpiresAt.AsTime())
		}
	}
	return wake
}
