package plan

import (
	"slices"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// oversight is who has had a hand in a run, and what others have rejected of it.
type oversight struct {
	authors []string
	// objections are the rejections by others than the owner that no approval has lifted, the oldest first.
	objections []*forayv1.Wait
}

// oversee follows an event that has been applied.
func (s *State) oversee(event *forayv1.Event) {
	switch e := event.Event.(type) {
	case *forayv1.Event_Created_:
		s.addAuthors(e.Created.User, e.Created.Labels[LabelStartedBy])
		s.addAuthors(e.Created.Authors...)
		for _, by := range e.Created.RejectedBy {
			s.objections = append(s.objections, &forayv1.Wait{Kind: waitPlan, Answer: &forayv1.Answer{User: by}})
		}
	case *forayv1.Event_Steered_:
		s.addAuthors(e.Steered.User)
	case *forayv1.Event_Pinned:
		s.addAuthors(e.Pinned.User)
	case *forayv1.Event_Answered_:
		s.overseeAnswer(s.waitByID[e.Answered.WaitId].Wait)
	}
}

func (s *State) addAuthors(names ...string) {
	for _, name := range names {
		if name != "" && !slices.Contains(s.authors, name) {
			s.authors = append(s.authors, name)
		}
	}
}

func (s *State) overseeAnswer(w *forayv1.Wait) {
	a := w.Answer
	if a.Edited {
		s.addAuthors(a.User)
	}
	switch {
	case a.Verdict == rejected && a.User != "" && a.User != s.created.User:
		s.objections = append(s.objections, w)
	case a.Verdict == approved && len(w.RejectedBy) > 0:
		s.objections = slices.DeleteFunc(s.objections, func(o *forayv1.Wait) bool {
			return alike(o, w) && o.TaskId == w.TaskId
		})
	}
}

// alike reports whether two waits ask for the same sort of consent. It ignores their tasks, which a new plan renames.
func alike(a, b *forayv1.Wait) bool { return a.Kind == b.Kind && a.Tool == b.Tool }

// objectors returns whose rejections match. It lists all, or an author could hide another's behind their own.
func (s *State) objectors(match func(*forayv1.Wait) bool) (names []string) {
	for _, o := range s.objections {
		if match(o) && !slices.Contains(names, o.Answer.User) {
			names = append(names, o.Answer.User)
		}
	}
	return names
}

// objectorsTo returns who has rejected the like of a new wait.
func (s *State) objectorsTo(w *forayv1.Wait) []string {
	return s.objectors(func(o *forayv1.Wait) bool { return alike(o, w) })
}

// PlanObjectors returns whose rejections of the plan stand.
func (s *State) PlanObjectors() []string { return s.objectorsTo(&forayv1.Wait{Kind: waitPlan}) }

// Objectors returns whose rejections a fork could get round. It could not get
// round one of a review that the operator requires, which the fork meets again.
func (s *State) Objectors() []string {
	return s.objectors(func(o *forayv1.Wait) bool { return !o.Required })
}

// Overrules reports whether going on as user would set aside the rejection of someone else.
func Overrules(user string, objectors []string) bool {
	return slices.ContainsFunc(objectors, func(objector string) bool { return objector != user })
}

// Meant returns the open waits that a request would close. For one that Answer refuses, it returns none.
func (s *State) Meant(req *forayv1.AnswerWaitRequest) (meant []*forayv1.Wait) {
	waits, err := s.selectWaits(req)
	if err != nil {
		return nil
	}
	for _, w := range waits {
		meant = append(meant, w.Wait)
	}
	return meant
}
