package plan

import (
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Resumption is a request to go on with a run.
type Resumption struct {
	User, Model string
	// Limits are those in force from now on, with every field set. If they are
	// below what is committed, the running attempts must be revoked first.
	Limits *forayv1.Limits
	// AskedCost is the money cap before the day's budget lowered it, or zero.
	AskedCost int64
	// Retry also redoes blocked subjects, and leaves what a cap cut short unless the limits change.
	Retry bool
}

// Resumable reports whether Resume has anything to do: a run goes on if it was
// paused or its process died, and is reopened if it ended with work unfinished.
func (s *State) Resumable(r Resumption) bool {
	if s.finished == nil {
		return true
	}
	unchanged := proto.Equal(r.Limits, s.limits) && (r.Model == "" || s.model != "")
	cutShort := s.waited > 0 && s.finished.StopReason == "time" || slices.ContainsFunc(s.order, (*task).outOfQuota)
	if s.status == runComplete && unchanged && !cutShort {
		return false
	}
	return len(s.unfinished(r)) > 0
}

// Resume goes on with a run that is Resumable. The time that it has waited for
// models is given back, or a run that an outage ended would end again at once.
func (b *Batch) Resume(r Resumption) {
	var reopened []string
	if b.s.finished != nil {
		reopened = b.s.unfinished(r)
	}
	b.resume(r, reopened)
}

func (b *Batch) resume(r Resumption, reopened []string) {
	e := &forayv1.Event_Resumed{
		User: r.User, Limits: r.Limits, Model: r.Model, AskedCostMicros: r.AskedCost, Reopened: reopened,
	}
	if b.s.waited > 0 {
		e.Excused = durationpb.New(b.s.waited)
	}
	if change := b.s.changeOfTerms(r); change != "" {
		b.renewReview(r.User, change)
	}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Resumed_{Resumed: e}})
}

// redo is a set of tasks to do again.
type redo map[*task]bool

// add adds a task, with all that depend on it.
func (r redo) add(t *task) {
	if r[t] || t.replaced {
		return
	}
	r[t] = true
	for _, d := range t.dependents {
		r.add(d)
	}
}

// addWithInputs also adds the tasks that t reads: what a search lacked, only another search can make up.
func (r redo) addWithInputs(s *State, t *task) {
	r.add(t)
	for _, id := range t.spec.DependsOn {
		r.add(s.tasks[id])
	}
}

// addOutline has the outline made again in place of its sections, unless they are all that there is to do.
func (r redo) addOutline(s *State) {
	if !slices.ContainsFunc(s.order, func(t *task) bool { return r[t] && t.spec.Section == nil }) {
		return
	}
	for _, t := range s.reports {
		r[t] = true
	}
	for _, t := range s.sections {
		delete(r, t)
	}
}

// ids lists the set in the plan's order.
func (r redo) ids(s *State) (ids []string) {
	for _, t := range s.order {
		if r[t] {
			ids = append(ids, t.spec.Id)
		}
	}
	return ids
}

// unfinished returns the tasks worth doing again, with all that depend on them.
func (s *State) unfinished(r Resumption) []string {
	if ids := s.unfinishedFinding(); len(ids) > 0 {
		return ids
	}
	again := redo{}
	topUp := !r.Retry || !proto.Equal(r.Limits, s.limits) || s.waited > 0
	var planner *task
	for _, t := range s.order {
		if t.role == Planning {
			planner = t
		}
		if !t.planned {
			continue
		}
		capped := t.cap != ""
		stoppedShort := t.outOfQuota() || capped && topUp || !capped && t.status != done
		lackedModel := t.found(excerpt) && r.Model != "" && (topUp || !capped)
		part := t.output.GetWritten()
		wroteLess := part != nil && part.Basis == 0 && !proto.Equal(r.Limits, s.limits)
		if stoppedShort || lackedModel || wroteLess {
			again.add(t)
		}
		lackedBudget := t.found(outOfBudget) && (topUp || t.outOfQuota())
		if lackedBudget || t.found(notDone) || t.lackedSources() && r.Retry {
			again.addWithInputs(s, t)
		}
	}
	// A plan is made again only if none came of it.
	if planner != nil && len(s.reports) == 0 {
		again[planner] = true
	}
	if len(again) > 0 {
		again.addOutline(s)
		return again.ids(s)
	}
	for _, t := range s.outbox {
		again[t] = t.undelivered() && t.code != forayv1.CodeUnknownOutcome
	}
	return again.ids(s)
}
