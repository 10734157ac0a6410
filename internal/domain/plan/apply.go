package plan

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Apply folds an entry of the run's log into s.
func (s *State) Apply(entry *forayv1.LogEntry) {
	for _, e := range entry.Events {
		s.apply(entry.Time.AsTime(), e)
	}
}

func (s *State) apply(at time.Time, e *forayv1.Event) {
	s.tick(at, e)
	s.revision++
	defer s.oversee(e)
	switch e := e.Event.(type) {
	case *forayv1.Event_Created_:
		s.create(at, e.Created)
	case *forayv1.Event_Planned_:
		s.extend(e.Planned)
	case *forayv1.Event_Dispatched_:
		s.start(at, e.Dispatched)
	case *forayv1.Event_Settled_:
		s.settle(at, e.Settled)
	case *forayv1.Event_Corrected_:
		s.correct(e.Corrected)
	case *forayv1.Event_Skipped_:
		t := s.tasks[e.Skipped.TaskId]
		t.err = e.Skipped.Reason
		t.cap = e.Skipped.Cap
		s.move(t, skipped)
	case *forayv1.Event_Concerned_:
		s.replanReasons = append(s.replanReasons, e.Concerned.Reason)
		if e.Concerned.Exhausted {
			s.replanReasons = nil
			s.outOfReplans = true
		}
	case *forayv1.Event_Noticed_:
		s.notice(e.Noticed.Text)
		if e.Noticed.Alert {
			s.alerts = append(s.alerts, e.Noticed.Text)
		}
	case *forayv1.Event_Asked:
		s.openWait(e.Asked)
	case *forayv1.Event_Answered_:
		s.closeWait(s.waitByID[e.Answered.WaitId], e.Answered.Answer)
	case *forayv1.Event_Inherited_:
		t := s.tasks[e.Inherited.TaskId]
		t.inherited = true
		s.produce(t, e.Inherited.Output)
		s.move(t, done)
	case *forayv1.Event_Limited_:
		s.limits = proto.CloneOf(s.limits)
		s.limits.CostMicros = &e.Limited.CostMicros
		s.askedCost = e.Limited.AskedCostMicros
	case *forayv1.Event_Steered_:
		s.wakeups++
		s.study.Goal += "\n" + e.Steered.Text
		s.study.AddedToGoal = strings.TrimPrefix(s.study.AddedToGoal+"\n"+e.Steered.Text, "\n")
	case *forayv1.Event_Equipped_:
		s.model = e.Equipped.Model
		s.choices = e.Equipped.ModelChoices
	case *forayv1.Event_Joined_:
		s.home = e.Joined.Study
	case *forayv1.Event_Discovered_:
		s.applyDiscovered(e.Discovered)
	case *forayv1.Event_Paused_:
		s.status = runPaused
	case *forayv1.Event_Resumed_:
		s.resume(e.Resumed)
	case *forayv1.Event_Stopping_:
		s.stopping = e.Stopping
		s.halted = e.Stopping.Status == runFailed
	case *forayv1.Event_Concluded:
		s.conclude(at, e.Concluded)
	case *forayv1.Event_Finished_:
		s.finish(at, e.Finished)
	case *forayv1.Event_Pinned:
		s.applyPin(e.Pinned)
	}
}

func (s *State) create(at time.Time, c *forayv1.Event_Created) {
	*s = State{
		created:   c,
		createdAt: at,
		last:      at,
		status:    runRunning,
		study:     proto.CloneOf(c.Study),
		limits:    c.Limits,
		askedCost: c.AskedCostMicros,
		model:     c.Model,
		proposal:  c.Plan,
		recalled:  recall(c),
		graph:     newGraph(),
		finding:   startFinding(c),
		waiting:   waiting{waitByID: map[string]*wait{}},
		subjects:  map[string]*forayv1.Subject{},
		usage:     &forayv1.Usage{},
		charges:   map[charge]*forayv1.Usage{},
		cells:     map[cellKey]cell{},
		noticed:   map[string]bool{},
		repinned:  map[cellKey]int64{},
		words:     wordList{},
	}
	s.learnWords(c.Words)
}

// extend adds tasks to the plan, or replaces it.
func (s *State) extend(p *forayv1.Event_Planned) {
	if p.Anew {
		s.discardPlan()
		s.study.Tasks = p.Spelled
	}
	s.dropNamesakes(p.Subjects)
	if len(p.Subjects)+len(p.Aspects) > 0 || p.Anew {
		s.study.Subjects = p.Subjects
		s.study.Aspects = s.words.fill(p.Aspects)
	}
	if len(s.subjects) != len(s.study.Subjects) {
		for _, subject := range s.study.Subjects {
			s.subjects[subject.Name] = subject
		}
	}
	for _, id := range p.Replaced {
		t := s.tasks[id]
		t.err = "replaced by a new plan"
		t.replaced = true
		t.outdated = t.role == Sending
		s.move(t, skipped)
	}
	for _, t := range s.add(p.Tasks, len(s.study.Aspects)) {
		s.admit(t)
	}
	if s.matrix() {
		s.replanReasons = nil
	}
	// New research outdates a report that is written, unless its outline asked for that research.
	unforeseen := func(spec *forayv1.TaskSpec) bool { return StageOf(spec) < StageReport && !spec.ForOutline }
	for _, t := range s.reports {
		if t.ended() && slices.ContainsFunc(p.Tasks, unforeseen) {
			s.forgetNotices(t)
			s.dropSections()
			s.move(t, pending)
		}
	}
}

// discardPlan drops a plan before any of it has run. It is kept as rejected until a
// new one comes, in case the planner gives none.
func (s *State) discardPlan() {
	s.rejected = s.currentPlan()
	s.dropPlanned()
	clear(s.subjects)
	clear(s.cells)
	if s.lastReview != nil && s.lastReview.Answer.GetEdited() { // the plan is no longer the model's
		s.proposal = nil
	}
}

// admit hands a new task what has been waiting for one of its role.
func (s *State) admit(t *task) {
	switch t.role {
	case Planning:
		s.plans++
		t.reasons = s.replanReasons
		s.replanReasons = nil
	case Research:
		s.researchedForOutline = s.researchedForOutline || t.spec.ForOutline
	case Reporting:
		if t.outlines() { // every whole plan has one
			s.rejected = nil
			s.wordsDue = true
		} else {
			s.sectionsPlanned++
		}
	case Wording:
		s.wordings++
		s.wordsDue = false
	case Finding:
		s.admitFinding(t)
	case Sending:
		t.results = s.results
		t.redrafts = s.wasOutdated(t.spec.Send)
	case Notifying:
		if t.spec.Send.Content == sendWaits {
			s.waitsNotified = len(s.asked)
		} else {
			s.alertsNotified = len(s.alerts)
		}
	}
}

func (s *State) start(at time.Time, d *forayv1.Event_Dispatched) {
	t := s.tasks[d.TaskId]
	t.attempts = append(t.attempts, attempt{dispatchedAt: at})
	t.grant = budget.Of(d.Grant)
	t.share = budget.Of(d.Share)
	s.granted = s.granted.Plus(t.grant)
	s.promised = s.promised.Plus(t.share)
	// A task that was suspended keeps its goal, or it would not retrace its steps to the approved call.
	if len(t.answers()) == 0 {
		t.goal = s.study.Goal
	}
	if t.planned {
		s.wordsDue = false
	}
	t.began = s.revision
	if len(t.attempts) == 1 {
		t.firstBegan = s.revision
	}
	if d.Probe {
		t.outage.prober = t
	} else {
		s.release(t)
	}
	s.move(t, running)
}

func (s *State) settle(at time.Time, e *forayv1.Event_Settled) {
	r := e.Result
	t := s.tasks[r.Address.TaskId]
	s.granted = s.granted.Minus(t.grant)
	s.promised = s.promised.Minus(t.share)
	for model, u := range r.Usage {
		s.charge(at, t, model, u)
	}
	t.endAttempt(at, r)
	t.cancelled = t.latest().revoked && s.stopping.GetStatus() == runCancelled
	if t.outage != nil && (r.Outage == nil || r.Outage.Over) {
		// Even a probe that failed frees the others, to find out for themselves.
		s.endOutage(t.outage)
	}
	switch {
	case e.Status == done:
		s.produce(t, r.Output)
	case e.Status == pending && t.latest().deferred:
		s.deferTask(t, r.Outage, e.RetryAt.AsTime())
	case e.Status == pending:
		if !t.latest().revoked {
			t.failures++
		}
		t.retryAt = e.RetryAt.AsTime()
	}
	for _, text := range r.Output.GetNotices() {
		s.notice(text)
	}
	s.move(t, e.Status)
}

// endAttempt records how the running attempt ended.
func (t *task) endAttempt(at time.Time, r *forayv1.Result) {
	t.clearOutcome()
	t.err = r.Failure.GetMessage()
	t.code = r.Failure.GetCode()
	t.stopReason = r.StopReason
	if r.Capped {
		t.cap = r.StopReason
	}
	a := t.latest()
	a.endedAt = at
	a.usage = r.Usage
	a.err = t.err
	a.revoked = t.code == forayv1.CodeRevoked
	a.deferred = r.Outage != nil
}

// clearOutcome forgets why a task last stopped.
func (t *task) clearOutcome() {
	t.err, t.code, t.cap, t.stopReason = "", "", "", ""
	t.retryAt = time.Time{}
	t.cancelled = false
}

// charge adds what an attempt that ended at a time used of one model.
func (s *State) charge(at time.Time, t *task, model string, u *forayv1.Usage) {
	s.spent = s.spent.Plus(budget.Used(u))
	budget.Add(s.usage, u)
	day := at.UTC().Format(time.DateOnly)
	budget.AddTo(s.charges, charge{day, t.spec.Kind, model}, u)
	s.lastCharged = max(s.lastCharged, day)
}

func (s *State) correct(e *forayv1.Event_Corrected) {
	t := s.tasks[e.TaskId]
	a := &t.attempts[e.Attempt-1]
	for model, u := range a.usage {
		s.charge(a.endedAt, t, model, budget.Negative(u))
	}
	a.usage = e.Usage
	for model, u := range a.usage {
		s.charge(a.endedAt, t, model, u)
	}
}

// produce keeps a task's output. Findings that still need a check enter no cell.
func (s *State) produce(t *task, out *forayv1.Output) {
	t.output = out
	if len(out.GetFindings()) > 0 && !t.needsCheck() && t.role != Finding {
		s.merge(t)
	}
	if t.role == Planning && len(t.reasons) == 0 && !t.inherited {
		s.proposal = out.Proposal
	}
	if t.role == Wording {
		s.learnWords(out.GetProposal().GetAspects())
	}
}

func (s *State) conclude(at time.Time, f *forayv1.Event_Finished) {
	s.skipThrough(StageReport, at, f)
	s.concluded = f
	s.concludedAt = at
	s.stopping = nil
	s.results = s.digest()
}

func (s *State) finish(at time.Time, f *forayv1.Event_Finished) {
	s.skipThrough(StageDelivery, at, f)
	s.status = f.Status
	s.finished = f
	s.finishedAt = s.last
}

// skipThrough skips the tasks that have not ended, of a stage and those before it.
func (s *State) skipThrough(last Stage, at time.Time, f *forayv1.Event_Finished) {
	s.withdraw(at, func(w *wait) bool { return w.task == nil || w.task.stage <= last })
	for _, t := range s.order {
		if t.status == pending && t.stage <= last {
			t.err = s.stopping.GetReason()
			t.cancelled = s.stopping.GetStatus() == runCancelled
			if s.stopping.GetStatus() == runPartial {
				t.cap = f.StopReason
			}
			s.move(t, skipped)
		}
	}
}
