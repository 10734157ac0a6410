package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	waitPlan     = forayv1.WaitKind_WAIT_KIND_PLAN
	waitTask     = forayv1.WaitKind_WAIT_KIND_TASK
	waitCall     = forayv1.WaitKind_WAIT_KIND_CALL
	waitQuestion = forayv1.WaitKind_WAIT_KIND_QUESTION

	approved  = forayv1.Verdict_VERDICT_APPROVED
	rejected  = forayv1.Verdict_VERDICT_REJECTED
	answered  = forayv1.Verdict_VERDICT_ANSWERED
	withdrawn = forayv1.Verdict_VERDICT_WITHDRAWN

	// questionLife is how long a question waits unless the study says otherwise.
	questionLife = 24 * time.Hour
	// maxWaitsShown bounds the waits of a summary, of a notification and of one attempt.
	maxWaitsShown = 100
)

// wait holds the latest form of a Wait, which is replaced and never changed.
type wait struct {
	*forayv1.Wait
	number int
	// task is nil for a plan.
	task *task
}

// waiting is what a run has asked of people.
type waiting struct {
	// asked and unanswered are in order of number.
	asked, unanswered []*wait
	waitByID          map[string]*wait
	// planWait is the plan's open review.
	planWait     *wait
	planApproved bool
	// lastReview is the plan's latest review, open or closed, and reviewed the plan that it was of.
	lastReview *wait
	reviewed   digest
	// wakeups is what Wakeups returns.
	wakeups int
}

func (s *State) openWait(e *forayv1.Wait) {
	w := &wait{Wait: e, number: len(s.asked) + 1, task: s.tasks[e.TaskId]}
	s.asked = append(s.asked, w)
	s.unanswered = append(s.unanswered, w)
	s.waitByID[e.Id] = w
	if w.task == nil {
		s.planWait = w
		s.lastReview = w
		s.reviewed = s.planDigest()
		return
	}
	if send := w.task.spec.Send; send != nil {
		w.Wait = proto.CloneOf(e)
		w.Send = send
	}
	w.task.asked = append(w.task.asked, w)
	s.move(w.task, suspended)
}

func (s *State) closeWait(w *wait, a *forayv1.Answer) {
	w.Wait = proto.CloneOf(w.Wait)
	w.Answer = a
	s.wakeups++
	i, _ := slices.BinarySearchFunc(s.unanswered, w.number, func(other *wait, n int) int { return other.number - n })
	s.unanswered = slices.Delete(s.unanswered, i, i+1)
	switch t := w.task; {
	case t == nil:
		s.planWait = nil
		s.planApproved = a.Verdict == approved
		if a.Verdict == rejected && a.Text != "" {
			s.feedback = append(s.feedback, a.Text)
		}
	case w.Kind == waitTask && a.Verdict == rejected:
		t.err = rejection(a)
		s.move(t, skipped)
	case !slices.ContainsFunc(t.asked, func(other *wait) bool { return other.Answer == nil }):
		s.move(t, pending)
	}
}

// withdraw closes the open waits that match.
func (s *State) withdraw(at time.Time, match func(*wait) bool) {
	for _, w := range slices.Backward(slices.Clone(s.unanswered)) {
		if match(w) {
			s.closeWait(w, &forayv1.Answer{Verdict: withdrawn, Time: timestamppb.New(at)})
		}
	}
}

func rejection(a *forayv1.Answer) string {
	if a.Expired {
		return "nobody approved it in time"
	}
	return strings.TrimSuffix("rejected by "+cmp.Or(a.User, "a user")+": "+a.Text, ": ")
}

// Idle reports whether only a person, or an expiry, can make the run go on.
func (s *State) Idle() bool {
	ready := func(tasks []*task) bool { return slices.ContainsFunc(tasks, (*task).ready) }
	switch {
	case len(s.unanswered) == 0 || len(s.active)+s.deferred > 0 || s.stopping != nil || ready(s.outbox):
		return false
	case s.planner != nil:
		return !s.planner.ready()
	case s.planWait != nil || s.concluded != nil:
		return true
	}
	researchReady := ready(s.retries) || slices.ContainsFunc(s.lanes, func(l *lane) bool { return ready(l.queue) })
	reportReady := s.reportDue() && (ready(s.reports) || ready(s.sections))
	return len(s.replanReasons) == 0 && !researchReady && !reportReady
}

// needsReview reports whether a task may start only once it is approved, and is not.
func (s *State) needsReview(t *task) bool {
	wanted := t.spec.Review || t.reviewable && slices.Contains(s.study.Review.GetKinds(), t.spec.Kind)
	approves := func(w *wait) bool { return w.Kind == waitTask && w.Answer.GetVerdict() == approved }
	return wanted && !slices.ContainsFunc(t.asked, approves)
}

// ask opens a wait, for a task or, with none, for the plan.
func (b *Batch) ask(t *task, w *forayv1.Wait) {
	s := b.s
	w.Id = fmt.Sprint("w", len(s.asked)+1)
	w.RunId = s.created.Id
	w.OpenedAt = timestamppb.New(b.env.Now)
	if t != nil {
		w.TaskId = t.spec.Id
		w.Subject = t.spec.Subject
	}
	w.AskedAgain = s.whyAgain(t)
	w.RejectedBy = s.objectorsTo(w)
	life, verdict := expiry(s.study.Review, w)
	if life > 0 {
		w.ExpiresAt = timestamppb.New(b.env.Now.Add(life))
		w.OnExpiry = verdict
	}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Asked{Asked: w}})
}

// expiry returns how long a wait stays open, or zero for ever, and what it then counts as.
func expiry(review *forayv1.Review, w *forayv1.Wait) (time.Duration, forayv1.Verdict) {
	life := review.GetExpire().AsDuration()
	switch {
	case w.Kind == waitQuestion:
		return cmp.Or(life, questionLife), answered
	case review.GetApproveOnExpiry() && !w.Required && len(w.RejectedBy) == 0:
		return life, approved
	}
	return life, rejected
}

// checkWaits returns clean copies of what a worker says that a task waits for.
// It fails a task that asks again what was answered, which would never end.
func (t *task) checkWaits(reported []*forayv1.Wait) (waits []*forayv1.Wait, _ *forayv1.Failure) {
	seen := map[string]bool{}
	for _, w := range t.answers() {
		seen[w.ActionId] = true
	}
	for _, w := range reported[:min(len(reported), maxWaitsShown)] {
		if w.ActionId == "" || seen[w.ActionId] || w.Kind != waitCall && w.Kind != waitQuestion {
			return nil, &forayv1.Failure{
				Code: "bad_wait", Permanent: true,
				Message: "the worker waits for something that is unnamed, of no known kind, or already answered",
			}
		}
		seen[w.ActionId] = true
		waits = append(waits, &forayv1.Wait{
			Kind: w.Kind, ActionId: w.ActionId, Text: w.Text, Tool: w.Tool, Arguments: w.Arguments,
			Choices: w.Choices, DefaultAnswer: w.DefaultAnswer, Required: w.Required,
		})
	}
	return waits, nil
}

// answers returns what people have said to a task's calls and questions.
func (t *task) answers() (waits []*forayv1.Wait) {
	for _, w := range t.asked {
		if w.ActionId != "" && w.Answer != nil && w.Answer.Verdict != withdrawn {
			waits = append(waits, &forayv1.Wait{Id: w.Id, Kind: w.Kind, ActionId: w.ActionId, Answer: w.Answer})
		}
	}
	return waits
}

// Waits counts the run's open and closed waits.
func (s *State) Waits() (open, closed int) {
	return len(s.unanswered), len(s.asked) - len(s.unanswered)
}

// Wakeups counts the events that can set an idle run going: answers, additions to the goal and resumptions.
func (s *State) Wakeups() int { return s.wakeups }
