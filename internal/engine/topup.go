package engine

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// askedLimits returns a run's limits, with the money cap as it was before the day's budget lowered it.
func askedLimits(run *forayv1.Run) *forayv1.Limits {
	if run.AskedCostMicros > 0 {
		return overlay(run.Study.Limits, &forayv1.Limits{CostMicros: &run.AskedCostMicros})
	}
	return run.Study.Limits
}

// toppedUp returns a request with what it adds to some limits turned into the limits that result.
func toppedUp(limits *forayv1.Limits, req Resumption) (Resumption, error) {
	add := req.Add
	if proto.Size(add) == 0 {
		return req, nil
	}
	for _, amount := range []*int64{add.CostMicros, add.Tokens, add.ToolCalls} {
		if amount != nil && *amount <= 0 {
			return req, refuse("a top-up must be above zero")
		}
	}
	raised := sum(limits, add)
	switch seen := overlay(limits, req.AddTo); {
	case add.Time != nil && add.Time.AsDuration() <= 0 || raised.Time.AsDuration() < 0:
		return req, refuse("the time to add must be above zero, and less than a century")
	case !proto.Equal(overlay(raised, req.Limits), overlay(req.Limits, raised)):
		return req, refuse("a cap can be set or added to, but not both")
	case proto.Equal(seen, limits):
	case proto.Equal(overlay(seen, sum(seen, add)), limits): // this very top-up has been made
		raised = nil
	default:
		return req, refuse("the caps have changed since you saw them, and that on cost is now %s "+
			"(look again before you add to them)", budget.Dollars(limits.GetCostMicros()))
	}
	req.Limits = overlay(req.Limits, raised)
	return req, nil
}

// sum returns the limits that add has a value for, each raised by it.
func sum(limits, add *forayv1.Limits) *forayv1.Limits {
	raised := &forayv1.Limits{}
	if add.CostMicros != nil {
		raised.CostMicros = new(limits.GetCostMicros() + *add.CostMicros)
	}
	if add.Tokens != nil {
		raised.Tokens = new(limits.GetTokens() + *add.Tokens)
	}
	if add.ToolCalls != nil {
		raised.ToolCalls = new(limits.GetToolCalls() + *add.ToolCalls)
	}
	if add.Time != nil {
		raised.Time = durationpb.New(limits.GetTime().AsDuration() + add.Time.AsDuration())
	}
	return raised
}
