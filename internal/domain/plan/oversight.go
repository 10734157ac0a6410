package plan

import (
	"cmp"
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
		if by := e.Created.RejectedBy; by != "" {
			s.objections = []*forayv1.Wait{{Kind: waitPlan, Answer: &forayv1.Answer{User: by}}}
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
	case a.Verdict == approved && w.RejectedBy != "":
		s.objections = slices.DeleteFunc(s.objections, func(o *forayv1.Wait) bool {
			return alike(o, w) && o.TaskId == w.TaskId
		})
	}
}

// alike reports whether two waits ask for the same sort of consent. It ignores their tasks, which a new plan renames.
func alike(a, b *forayv1.Wait) bool { return a.Kind == b.Kind && a.Tool == b.Tool }

func (s *State) latestObjector(match func(*forayv1.Wait) bool) string {
	for _, o := range slices.Backward(s.objections) {
		if match(o) {
			return o.Answer.User
		}
	}
	return ""
}

// objector returns who has rejected the like of a new wait, or "".
func (s *State) objector(w *forayv1.Wait) string {
	return s.latestObjector(func(o *forayv1.Wait) bool { return alike(o, w) })
}

// PlanObjector returns whose rejection of the plan stands, or "".
func (s *State) PlanObjector() string { return s.objector(&forayv1.Wait{Kind: waitPlan}) }

// Objector returns whose rejection a fork could get round, or "". It could not get
// round one of a review that the operator requires, which the fork meets again.
func (s *State) Objector() string {
	return cmp.Or(s.PlanObjector(), s.latestObjector(func(o *forayv1.Wait) bool { return !o.Required }))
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
