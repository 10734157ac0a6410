package engine

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/plan"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// forked returns a submission with its study laid over that of the run that it
// forks. What that run sent, and the review of its plan, are not taken over,
// but a rejection that stands is.
func (o *Orchestrator) forked(ctx context.Context, sub Submission) (Submission, error) {
	if sub.From == "" {
		return sub, nil
	}
	if sub.ID == sub.From {
		return sub, refuse("a fork is a new run, and cannot be named %s too (choose another --id)", sub.From)
	}
	if err := checkText("an addition to the goal", sub.Steer); err != nil {
		return sub, err
	}
	changes := sub.Study
	var found *forayv1.Discovery
	err := o.read(ctx, sub.From, func(s *plan.State) {
		sub.Study = s.Study()
		found = s.Discovery()
		sub.inheritObjection(s, s.Objectors())
		sub.NoMemory = sub.NoMemory || s.Created().NoMemory
	})
	if err != nil {
		return sub, err
	}
	st := sub.Study
	st.Deliver = nil
	if st.Review != nil {
		st.Review.Plan = false
	}
	limits := overlay(st.Limits, changes.GetLimits())
	changes.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		st.ProtoReflect().Set(field, value)
		return true
	})
	sub.Study = proto.CloneOf(st)
	sub.Study.Limits = limits
	// A fork gets these with the list.
	sub.Study.Subjects = discovery.Without(sub.Study.Subjects, found)
	return sub, nil
}

// inheritObjection carries the rejections in an earlier run over to a submission, unless all are its owner's.
func (sub *Submission) inheritObjection(earlier *plan.State, objectors []string) {
	if plan.Overrules(sub.User, objectors) {
		sub.rejectedBy = objectors
		sub.authors = append(sub.authors, earlier.Summary().Authors...)
	}
}

// inherited returns what a fork takes over, if anything, and gives it the words of its run.
func (o *Orchestrator) inherited(ctx context.Context, c *forayv1.Event_Created) (work *plan.Inheritance, err error) {
	if c.ForkedFrom == "" {
		return nil, nil
	}
	err = o.read(ctx, c.ForkedFrom, func(s *plan.State) {
		c.Words = append(c.Words, s.Words()...)
		c.Discovery = s.ForkDiscovery(c.Study)
		work = s.Inheritance(c)
	})
	return work, err
}
