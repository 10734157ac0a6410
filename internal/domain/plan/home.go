package plan

import forayv1 "github.com/foray/foray/proto/foray/v1"

// The labels of a run that a saved study started.
const (
	// LabelStudy holds the study's name.
	LabelStudy = "saved_study"
	// LabelStartedBy holds the user, the schedule or the webhook that started it.
	LabelStartedBy = "started_by"
	// LabelVia holds "slack" or "mail" in any run that was started that way.
	LabelVia = "via"
)

// Home returns the saved study that the run belongs to, or nil.
func (s *State) Home() *forayv1.StudyRef {
	// v0.1.0 only labelled the run.
	if name := s.created.GetLabels()[LabelStudy]; s.home == nil && name != "" {
		return &forayv1.StudyRef{Pool: s.created.Pool, Name: name}
	}
	return s.home
}

// Revision grows with each event of the run's log.
func (s *State) Revision() int64 { return s.revision }

// Join makes the run one of a saved study's, unless it is.
func (b *Batch) Join(e *forayv1.Event_Joined) {
	if b.s.home.GetId() != e.Study.Id {
		b.emit(&forayv1.Event{Event: &forayv1.Event_Joined_{Joined: e}})
	}
}
