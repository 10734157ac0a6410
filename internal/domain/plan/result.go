package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const maxAttempts = 3

// Report settles the attempt that a result answers, checks the result against
// what counts as done, and adjusts the plan. It returns false, having done
// nothing, for a result that neither answers a running attempt nor corrects the
// usage of a revoked one.
func (b *Batch) Report(reported *forayv1.Result) bool {
	s := b.s
	for _, u := range reported.Usage {
		budget.Clamp(u)
	}
	if !s.Expects(reported) {
		return b.correct(reported)
	}
	t := s.active[reported.Address.TaskId]
	r, waits := s.checkResult(t, reported)
	e := b.settlement(t, r, len(waits) > 0)
	if r.Outage != nil && e.Status == pending && s.knownOutage(r.Outage) == nil {
		b.Notice("The run had to wait for a model. " + r.Outage.Reason)
	}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Settled_{Settled: e}})

	for _, w := range waits {
		if t.stage == StageDelivery {
			w.Text = strings.TrimSuffix(t.spec.Brief, ".") + "?"
		}
		b.ask(t, w)
	}
	b.alertOnSpend()
	if r.Failure.GetHaltsRun() && t.stage != StageDelivery {
		b.stop(runFailed, r.Failure.Message, "")
	}
	b.addCheck(t)
	if s.stopping == nil && t.ended() {
		b.adjustPlan(t)
	}
	return true
}

// checkResult returns a result as the log is to hold it, and the waits that it
// asks for, each of which gets an event of its own. The result is a copy, since
// the caller may have to report the original again after a conflict.
func (s *State) checkResult(t *task, reported *forayv1.Result) (r *forayv1.Result, waits []*forayv1.Wait) {
	r = &forayv1.Result{
		Format:     reported.Format,
		Address:    &forayv1.Address{TaskId: reported.Address.TaskId, Attempt: reported.Address.Attempt},
		Output:     cmp.Or(reported.Output, &forayv1.Output{}),
		Failure:    reported.Failure,
		Usage:      reported.Usage,
		StopReason: reported.StopReason,
		Capped:     reported.Capped,
		Outage:     reportedOutage(reported),
	}
	s.confine(t, r.Output)
	if r.Failure == nil && len(reported.Waits) > 0 {
		waits, r.Failure = t.checkWaits(reported.Waits)
	} else if r.Failure == nil {
		r.Failure = s.checkDone(t, r)
	}
	if r.Failure != nil || len(waits) > 0 {
		r.Output = &forayv1.Output{Notices: r.Output.Notices}
	}
	return r, waits
}

// settlement decides what becomes of a task whose attempt ended with a result.
func (b *Batch) settlement(t *task, r *forayv1.Result, waits bool) *forayv1.Event_Settled {
	e := &forayv1.Event_Settled{Result: r, Status: pending}
	switch {
	case waits:
		e.Status = suspended
	case r.Failure == nil:
		e.Status = done
	case b.s.stopping != nil || r.Capped:
		e.Status = skipped
	case r.Outage != nil:
		e.RetryAt = timestamppb.New(b.nextProbe(t, r.Outage))
	case r.Failure.Code == forayv1.CodeRevoked:
		e.RetryAt = timestamppb.New(b.env.Now)
	case r.Failure.Permanent || t.failures+1 >= maxAttempts:
		e.Status = failed
	default:
		backoff := b.env.RetryDelay << (2 * t.failures)
		e.RetryAt = timestamppb.New(b.env.Now.Add(backoff))
	}
	return e
}

// Expects reports whether a result answers a running attempt.
func (s *State) Expects(r *forayv1.Result) bool {
	t := s.taskAt(r.Address)
	return t != nil && t.status == running && int(r.Address.Attempt) == len(t.attempts)
}

// taskAt returns the task of this run that an address names, or nil.
func (s *State) taskAt(a *forayv1.Address) *task {
	t := s.tasks[a.GetTaskId()]
	if t == nil || a.Kind != t.spec.Kind {
		return nil
	}
	if c := s.created; a.RunKey != c.Key || a.RunId != c.Id || a.Pool != c.Pool {
		return nil
	}
	return t
}

// correct takes the true usage of calls that were in flight when their attempt was revoked.
func (b *Batch) correct(r *forayv1.Result) bool {
	t := b.s.taskAt(r.Address)
	n := r.Address.GetAttempt()
	if t == nil || n < 1 || int(n) > len(t.attempts) {
		return false
	}
	// Results come in any order. The one that confirms more calls is the later.
	if a := t.attempts[n-1]; !a.revoked || budget.Sum(r.Usage).UnconfirmedCalls >= a.total().UnconfirmedCalls {
		return false
	}
	corrected := &forayv1.Event_Corrected{TaskId: t.spec.Id, Attempt: n, Usage: r.Usage}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Corrected_{Corrected: corrected}})
	return true
}

// Unconfirmed returns the revoked attempts that are charged for calls whose end is not known.
func (s *State) Unconfirmed() (attempts []*forayv1.Address) {
	for _, t := range s.order {
		for i, a := range t.attempts {
			if a.revoked && a.total().UnconfirmedCalls > 0 {
				address := s.address(t)
				address.Attempt = int32(i + 1)
				attempts = append(attempts, address)
			}
		}
	}
	return attempts
}

// confine keeps an output to the cells of its own task, so that nothing read
// for one subject can touch another.
func (s *State) confine(t *task, out *forayv1.Output) {
	confineFinding(t, out)
	// Nothing checks a site, a hint, an unread page or a page's edit, so only the built-in search may give them.
	if t.spec.Kind != KindSearch {
		out.Site = ""
		out.Hints = nil
		out.Unread = nil
		out.UnreadOmitted = 0
		out.PageComparison = nil
	}
	for _, u := range out.Unread {
		u.Subject = t.spec.Subject
	}
	for _, c := range out.PageComparison.GetChanges() {
		c.Subject = t.spec.Subject
	}
	for _, u := range out.PageComparison.GetUnchecked() {
		u.Subject = t.spec.Subject
	}
	for _, h := range out.Hints {
		h.Subject = t.spec.Subject
	}
	if len(out.Findings) == 0 {
		return
	}
	aspects := s.aspectsOf(t)
	for _, f := range out.Findings {
		f.Subject = t.spec.Subject
		if t.spec.Kind != KindSummarize { // a verdict can hide a change
			f.Comparison = nil
		}
		if f.Aspect == "" && len(aspects) == 1 {
			f.Aspect = aspects[0].Question
		}
	}
	// In a matrix, a task about no subject has no cells.
	asked := map[string]bool{}
	for _, aspect := range aspects {
		asked[aspect.Question] = t.spec.Subject != "" || !s.matrix() || t.role == Finding
	}
	out.Findings = slices.DeleteFunc(out.Findings, func(f *forayv1.Finding) bool { return !asked[f.Aspect] })
}

// checkDone returns a failure if a result without an error lacks what its task must give.
func (s *State) checkDone(t *task, r *forayv1.Result) *forayv1.Failure {
	missing := cmp.Or(missingFindResult(t, r), s.missingFrom(t, r.Output))
	if missing == "" {
		return nil
	}
	failure := &forayv1.Failure{Code: "incomplete", Message: missing}
	if r.StopReason != "" {
		// The same brake would stop another attempt.
		failure.Permanent = true
		failure.Message = fmt.Sprintf("%s (stopped on %s)", missing, r.StopReason)
	}
	return failure
}

func (s *State) missingFrom(t *task, out *forayv1.Output) string {
	if t.spec.DoneWhen == forayv1.DoneWhen_DONE_WHEN_ARTIFACT && out.Artifact == "" {
		return "the task returned nothing for the tasks after it"
	}
	if t.spec.Section != nil && len(out.Takeaways) > 0 {
		return "its worker is of a release that writes no sections"
	}
	if !t.owesFindings() {
		return ""
	}
	for _, aspect := range slices.Backward(s.aspectsOf(t)) {
		if !slices.ContainsFunc(out.Findings, func(f *forayv1.Finding) bool { return f.Aspect == aspect.Question }) {
			return fmt.Sprintf("the task returned no finding for %q", aspect.Question)
		}
	}
	return ""
}
