package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// overtime is how long after the time cap workers have to hand in what
	// they have. No call runs during it.
	overtime = 15 * time.Second
	// unservedWindow is how many tasks are queued for a kind with no worker:
	// enough for an autoscaler to see.
	unservedWindow = 32
)

// Advance applies the one dispatch rule, that whatever is ready and unfinished
// runs, and ends the run when nothing is left. Call Expire first.
func (b *Batch) Advance() {
	s := b.s
	if s.created == nil || s.finished != nil {
		return
	}
	if s.ticking() && b.env.Now.After(s.deadline(b.env.Now).Add(overtime)) {
		b.stop(runPartial, "the run's cap on time was reached", "")
	}
	if s.dispatching() {
		// A skip can make other tasks ready, so go on until a pass decides nothing.
		for before := -1; before < len(b.Events); {
			before = len(b.Events)
			b.dispatch()
		}
	}
	if s.concluded == nil && (s.stopped() || s.researchDone()) {
		if !s.hasSends() || s.stopping.GetStatus() == runCancelled {
			b.finish(s.researchOutcome())
			return
		}
		b.conclude()
	}
	if s.stopping == nil {
		b.notify()
	}
	if s.concluded != nil && (s.unended[StageDelivery] == 0 || s.stopped()) {
		b.finish(s.deliveryOutcome())
	}
}

// dispatching reports whether tasks may start.
func (s *State) dispatching() bool { return s.stopping == nil && s.status == runRunning }

// stopped reports whether the run is to stop, and its last attempt has ended.
func (s *State) stopped() bool { return s.stopping != nil && len(s.active) == 0 }

// researchDone reports whether the plan has run its course, the report included.
func (s *State) researchDone() bool {
	planStands := len(s.replanReasons) == 0 && s.planWait == nil && !s.discovering()
	return s.stopping == nil && planStands && s.reportDue() && s.unended[StageReport] == 0
}

func (b *Batch) finish(f *forayv1.Event_Finished) {
	b.emit(&forayv1.Event{Event: &forayv1.Event_Finished_{Finished: f}})
}

// dispatch makes one pass over the stages before delivery.
func (b *Batch) dispatch() {
	s := b.s
	b.requeueRetries()
	if s.concluded != nil {
		return
	}
	b.probeOutages()
	if s.discovering() {
		b.advanceFinding()
		return
	}
	if s.foundNothing() {
		return
	}
	if s.planner != nil || len(s.replanReasons) > 0 {
		b.dispatchPlanner()
		return
	}
	if spec := b.wordsSpec(); spec != nil {
		b.addTasks(spec)
		return
	}
	if (s.study.Review.GetPlan() || len(s.created.RejectedBy) > 0) && !s.planApproved {
		if s.planWait == nil {
			b.ask(nil, &forayv1.Wait{Kind: waitPlan, Text: "Go ahead with this plan?", Estimate: b.Estimate()})
		}
		return
	}
	b.dispatchResearch()
	if s.reportDue() {
		b.redoLostInputs()
	}
	if s.reportDue() {
		b.noticeUs()
		b.extraPass()
	}
	if s.reportDue() {
		b.retrySubjects()
	}
	b.dispatchWriting()
}

// requeueRetries returns the tasks whose backoff is over to their lanes.
func (b *Batch) requeueRetries() {
	waiting := b.s.retries[:0]
	for _, t := range b.s.retries {
		if !t.ready() {
			continue
		}
		if t.retryAt.After(b.env.Now) {
			waiting = append(waiting, t)
		} else if t.lane != nil {
			t.lane.queue = append(t.lane.queue, t)
		}
	}
	b.s.retries = waiting
}

// dispatchPlanner starts a planner once nothing else runs.
func (b *Batch) dispatchPlanner() {
	s := b.s
	if s.planner == nil && s.working+s.deferred == 0 {
		b.addPlanner()
	}
	if s.planner != nil && s.working == 0 {
		b.offer(s.planner)
	}
}

// dispatchResearch starts required tasks before optional ones. Lanes that were
// planned later go first, so that work already paid for turns into findings.
func (b *Batch) dispatchResearch() {
	for _, optional := range []bool{false, true} {
		for _, l := range slices.Backward(b.s.lanes) {
			if l.optional != optional {
				continue
			}
			// A task that waits for refunds is not overtaken, or the others would take them.
			if waits := b.dispatchLane(l); waits {
				return
			}
		}
	}
}

// dispatchLane reports whether the lane's next task must wait for refunds.
func (b *Batch) dispatchLane(l *lane) (waits bool) {
	for len(l.queue) > 0 && b.s.busy[l.kind] < b.window(l.kind) {
		decided := b.offer(l.queue[0])
		if !decided {
			return true
		}
		l.queue = l.queue[1:]
	}
	return false
}

// window bounds a run's attempts of one kind: enough to keep every slot busy,
// few enough that another run gets its turn.
func (b *Batch) window(kind string) int {
	return cmp.Or(2*int(b.env.Kinds[kind].GetSlots()), unservedWindow)
}

// offer dispatches or skips a task if it is due. It returns false if the task
// must wait for refunds.
func (b *Batch) offer(t *task) bool {
	switch {
	case !t.due(b.env.Now):
	case b.s.lacksInputs(t):
		b.skipForInputs(t)
	case b.s.needsReview(t):
		text := fmt.Sprintf("Start this %s task? %s", t.spec.Kind, t.spec.Brief)
		b.ask(t, &forayv1.Wait{Kind: waitTask, Text: text})
	default:
		return b.grant(t, false)
	}
	return true
}

// lacksInputs reports whether a task has dependencies, and none of them is done.
func (s *State) lacksInputs(t *task) bool {
	isDone := func(id string) bool { return s.tasks[id].status == done }
	return len(t.spec.DependsOn) > 0 && !slices.ContainsFunc(t.spec.DependsOn, isDone)
}

// skipForInputs skips a task for the reason that its first dependency gave nothing.
func (b *Batch) skipForInputs(t *task) {
	dep := b.s.tasks[t.spec.DependsOn[0]]
	reason := dep.err
	if dep.status == failed {
		reason = fmt.Sprintf("task %s failed: %s", dep.spec.Id, dep.err)
	}
	b.skip(t, dep.cap, reason)
}

func (b *Batch) skip(t *task, capName, reason string) {
	e := &forayv1.Event_Skipped{TaskId: t.spec.Id, Cap: capName, Reason: reason}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Skipped_{Skipped: e}})
}

// Held counts, for each kind in the plan, the tasks that are ready but not
// dispatched: for the window, for refunds or for a planner. A run that is paused,
// or whose plan is under review, holds none.
func (s *State) Held(now time.Time) map[string]int {
	held := map[string]int{}
	for _, t := range s.order {
		n := 0
		if s.status == runRunning && s.planWait == nil && t.stage == StageResearch && t.due(now) {
			n = 1
		}
		held[t.spec.Kind] += n
	}
	return held
}
