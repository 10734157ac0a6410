package plan

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// undoLog holds what a batch has overwritten, so that a lost append does not cost a fold of the whole log.
// Whatever an event changes in place must be saved here first. The simulation compares the result with a fresh fold.
type undoLog struct {
	// steps each put one thing back, and run in reverse.
	steps []func()
	// incomplete is set by an event that reworks the plan. Such events are few, and touch most of it.
	incomplete bool
}

// Undo takes back a batch that was not appended. If it returns false, the state must be folded anew.
func (b *Batch) Undo() bool {
	if b.undo.incomplete {
		return false
	}
	for _, step := range slices.Backward(b.undo.steps) {
		step()
	}
	b.undo = undoLog{}
	b.Events = nil
	return true
}

// saveValue records how to put back what p points to.
// Slices that only grow, or shrink from the front, come back with it.
func saveValue[T any](u *undoLog, p *T) {
	old := *p
	u.steps = append(u.steps, func() { *p = old })
}

func saveEntry[K comparable, V any](u *undoLog, m map[K]V, key K) {
	old, had := m[key]
	u.steps = append(u.steps, func() {
		if had {
			m[key] = old
		} else {
			delete(m, key)
		}
	})
}

// saveState records the parts of s that do not grow with the plan, before the batch changes anything.
func (u *undoLog) saveState(s *State) {
	if len(u.steps) > 0 {
		return
	}
	old := *s
	old.busy = maps.Clone(s.busy)
	old.counts = maps.Clone(s.counts)
	old.retries = slices.Clone(s.retries)
	old.usage = proto.CloneOf(s.usage)
	old.charges = map[charge]*forayv1.Usage{}
	for c, used := range s.charges {
		budget.AddTo(old.charges, c, used)
	}
	u.steps = append(u.steps, func() { *s = old })
	for _, l := range s.lanes {
		saveValue(u, l)
	}
	for _, o := range s.outages {
		saveValue(u, o)
	}
}

// saveEvent records what applying e will change, beyond what saveState covers.
func (u *undoLog) saveEvent(s *State, e *forayv1.Event) {
	if u.incomplete {
		return
	}
	u.saveState(s)
	switch e := e.Event.(type) {
	case *forayv1.Event_Dispatched_:
		u.saveTask(s, s.tasks[e.Dispatched.TaskId])
	case *forayv1.Event_Settled_:
		u.saveResult(s, e.Settled.Result)
	case *forayv1.Event_Corrected_:
		u.saveTask(s, s.tasks[e.Corrected.TaskId])
	case *forayv1.Event_Skipped_:
		u.saveTask(s, s.tasks[e.Skipped.TaskId])
	case *forayv1.Event_Planned_:
		u.savePlan(s, e.Planned)
	case *forayv1.Event_Noticed_:
		saveEntry(u, s.noticed, e.Noticed.Text)
	case *forayv1.Event_Asked:
		saveEntry(u, s.waitByID, e.Asked.Id)
		u.saveTask(s, s.tasks[e.Asked.TaskId])
	case *forayv1.Event_Answered_:
		w := s.waitByID[e.Answered.WaitId]
		saveValue(u, w)
		u.saveTask(s, w.task)
		// These are shortened in place.
		s.unanswered = slices.Clone(s.unanswered)
		s.objections = slices.Clone(s.objections)
	case *forayv1.Event_Pinned:
		key := keyOf(e.Pinned.Subject, e.Pinned.Aspect)
		saveEntry(u, s.recalled.pins, key)
		saveEntry(u, s.repinned, key)
	case *forayv1.Event_Steered_:
		saveValue(u, &s.study.Goal)
		saveValue(u, &s.study.AddedToGoal)
	case *forayv1.Event_Concerned_, *forayv1.Event_Limited_, *forayv1.Event_Equipped_,
		*forayv1.Event_Joined_, *forayv1.Event_Paused_, *forayv1.Event_Stopping_:
	default:
		u.incomplete = true
	}
}

// saveTask records a task, which may be nil, and those that its status concerns.
func (u *undoLog) saveTask(s *State, t *task) {
	if t == nil {
		return
	}
	saveValue(u, t)
	t.attempts = slices.Clone(t.attempts) // they are changed in place
	saveEntry(u, s.active, t.spec.Id)
	for _, d := range t.dependents {
		saveValue(u, &d.blockers)
	}
}

func (u *undoLog) saveResult(s *State, r *forayv1.Result) {
	t := s.tasks[r.Address.TaskId]
	u.saveTask(s, t)
	if t.outage != nil { // the end of a probe may free all who wait
		for _, deferred := range t.outage.tasks {
			saveValue(u, deferred)
		}
	}
	for _, f := range r.Output.GetFindings() {
		saveEntry(u, s.cells, keyOf(f.Subject, f.Aspect))
	}
	for _, text := range r.Output.GetNotices() {
		saveEntry(u, s.noticed, text)
	}
	if t.role == Wording {
		u.incomplete = true
	}
}

// savePlan covers tasks that are only added, such as checks, follow-ups and notifications.
func (u *undoLog) savePlan(s *State, p *forayv1.Event_Planned) {
	reworks := p.Anew || len(p.Subjects)+len(p.Aspects)+len(p.Replaced) > 0 || len(s.subjects) != len(s.study.Subjects)
	if reworks || slices.ContainsFunc(s.reports, (*task).ended) {
		u.incomplete = true
		return
	}
	for _, spec := range p.Tasks {
		saveEntry(u, s.tasks, spec.Id)
		for _, id := range spec.DependsOn {
			if dep := s.tasks[id]; dep != nil {
				saveValue(u, &dep.dependents)
			}
		}
	}
}
