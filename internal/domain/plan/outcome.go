package plan

import (
	"cmp"
	"slices"

	"github.com/foray/foray/internal/domain/coverage"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// researchOutcome decides how the research ends, once none of it is running.
func (s *State) researchOutcome() *forayv1.Event_Finished {
	if s.stopping.GetStatus() == runPartial {
		return &forayv1.Event_Finished{Status: runPartial, StopReason: "time"}
	}
	if s.stopping != nil {
		return &forayv1.Event_Finished{Status: s.stopping.Status, Error: s.stopping.Reason}
	}
	f := &forayv1.Event_Finished{Status: runComplete}
	firstError := ""
	for _, t := range s.order {
		if !t.planned || t.spec.Optional || t.replaced {
			continue
		}
		f.StopReason = cmp.Or(f.StopReason, t.cap)
		if t.status != done {
			f.Status = runPartial
			firstError = cmp.Or(firstError, t.err)
		}
	}
	if f.StopReason == "" && s.outOfReplans {
		f.StopReason = "replans"
	}
	s.findingOutcome(f)
	findings := s.findings(true)
	if slices.ContainsFunc(findings, func(finding *forayv1.Finding) bool { return coverage.Open(finding, s.model) }) {
		f.Status = runPartial
	}
	attempted := func(finding *forayv1.Finding) bool { return finding.Status != notDone }
	if len(findings) > 0 && !slices.ContainsFunc(findings, attempted) {
		f.Status = runFailed
		f.Error = cmp.Or(firstError, findings[0].Reason)
	}
	return f
}

// deliveryOutcome decides how a run ends whose research was concluded.
func (s *State) deliveryOutcome() *forayv1.Event_Finished {
	f := &forayv1.Event_Finished{Status: s.concluded.Status, StopReason: s.concluded.StopReason, Error: s.concluded.Error}
	if s.stopping != nil {
		f.Status = s.stopping.Status
		f.Error = s.stopping.Reason
	} else if f.Status == runComplete && !s.allDelivered() {
		f.Status = runPartial
	}
	return f
}
