package plan

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/studyfield"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ForkDiscovery returns what a fork takes over of the run's list. If the list was settled and the fork looks for
// the same, that is the whole list. If its size is to differ, its search failed, or it was cut short and the caps
// differ, the search goes on from the verdicts so far. With other criteria or sources, all are tested anew.
func (s *State) ForkDiscovery(fork *forayv1.Study) *forayv1.Discovery {
	if s.found == nil || fork.Find == nil {
		return nil
	}
	d := s.listFor(fork)
	d.Compared = false
	return d
}

func (s *State) listFor(fork *forayv1.Study) *forayv1.Discovery {
	sameTest := slices.Equal(discovery.Criteria(fork.Find), discovery.Criteria(s.study.Find)) &&
		studyfield.Agree(fork, s.study, studyfield.ShapesFindings)
	if !sameTest {
		return discovery.Recall(s.found)
	}
	toppedUp := discovery.CutShort(s.found) && !proto.Equal(fork.Limits, s.study.Limits)
	failed := s.found.StopReason == discovery.StopSearchFailed
	if !proto.Equal(fork.Find, s.study.Find) || toppedUp || failed || len(s.reports) == 0 {
		return discovery.Continue(s.found)
	}
	// The fork may name as a subject one that was found.
	given, _ := Matrix(fork)
	list := discovery.Open(s.found, fork.Find, given)
	list.DropGiven()
	return list.Discovery
}

// withFound returns the study of a run that is to be created, with the subjects of a list that it starts with.
// It returns nil if the run has yet to find them.
func withFound(c *forayv1.Event_Created) *forayv1.Study {
	if c.Study.Find == nil {
		return c.Study
	}
	if c.Discovery.GetStopReason() == "" {
		return nil
	}
	study := proto.CloneOf(c.Study)
	given, _ := Matrix(study)
	study.Subjects = slices.Concat(given, discovery.Subjects(c.Discovery))
	return study
}
