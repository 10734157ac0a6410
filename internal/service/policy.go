package service

import (
	"context"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// rule is what an operation needs of its caller.
type rule struct {
	needs right
	// owners find whom the things that a request changes belong to. The caller must be allowed to change each.
	owners []ownerFunc
	// repeatable reports whether a request may be sent again when its outcome is unknown. Nil means never.
	repeatable func(req any) bool
}

type ownerFunc func(ctx context.Context, s *operations, req any) (owner string, err error)

var ownRun = []ownerFunc{runOwner}

// exceptions holds the operations whose rule does not follow from the schema as ruleOf says.
var exceptions = map[protoreflect.Name]rule{
	// These name a run that is not theirs to change, or that does not exist yet.
	"SubmitRun": {needs: toRun, repeatable: ifNamed},
	"ForkRun":   {needs: toRun, repeatable: ifNamed},

	"PauseRun": {needs: toRun, owners: ownRun, repeatable: always},
	// The engine asks mayAnswer as it commits, since a run can gain authors.
	"AnswerWait": {needs: toRun, owners: []ownerFunc{waitOwner}, repeatable: ifNamed},
	// A pin reaches everyone's later runs, so it has an owner as a run does.
	"PinCell": {needs: toRun, owners: []ownerFunc{runOwner, pinOwner}, repeatable: always},
	// A saved study can change hands, so the engine asks mayChange as it commits.
	"SaveStudy":       {needs: toRun, repeatable: unlessOnlyNew},
	"DeleteStudy":     {needs: toRun},
	"PauseStudy":      {needs: toRun, repeatable: always},
	"RunStudy":        {needs: toAskForStudies, repeatable: ifNamed},
	"SetStudyAddress": {needs: toRun},

	"ReceiveWebhook": {needs: toSendWebhooks, repeatable: always},

	// The operation keeps anyone but an admin to their own sessions.
	"EndSessions":    {needs: toRead},
	"GetAccessAudit": {needs: toChangeAny, repeatable: always},
}

// ruleOf returns the rule of an operation. Any reader may call one that has no side effects. A change
// to a run is for the run's owner, and any other change is for an admin.
func ruleOf(method protoreflect.MethodDescriptor) rule {
	if r, ok := exceptions[method.Name()]; ok {
		return r
	}
	level := method.Options().(*descriptorpb.MethodOptions).GetIdempotencyLevel()
	switch {
	case level == descriptorpb.MethodOptions_NO_SIDE_EFFECTS:
		return rule{needs: toRead, repeatable: always}
	case method.Input().Fields().ByName("run_id") != nil:
		return rule{needs: toRun, owners: ownRun}
	}
	return rule{needs: toChangeAny}
}

func methodOf(spec connect.Spec) protoreflect.MethodDescriptor {
	return spec.Schema.(protoreflect.MethodDescriptor)
}

// authorize returns nil if the context's caller may make a request.
func (s *operations) authorize(ctx context.Context, spec connect.Spec, req any) error {
	c := callerOf(ctx)
	r := ruleOf(methodOf(spec))
	if !c.has(r.needs) {
		return c.lacks(r.needs)
	}
	if c.has(toChangeAny) {
		return nil
	}
	for _, find := range r.owners {
		owner, err := find(ctx, s, req)
		if err != nil {
			return err
		}
		if err := c.mayChange(owner); err != nil {
			return err
		}
	}
	return nil
}

func (c Caller) lacks(r right) error {
	switch {
	case c.Role == "":
		return errorf(connect.CodeUnauthenticated, "the request has no caller")
	case (r == toRun || r == toAskForStudies) && c.Role == Read:
		return denied("%s may only read (ask for the role run)", c.Name)
	case r == toChangeAny:
		return denied("that concerns everyone, so only an admin may do it")
	case r == toSendWebhooks:
		return denied("only a signed webhook may do that (send it to /v1/webhooks)")
	}
	return denied("the role %s may not do that", c.Role)
}

// mayChange returns nil if c may change what belongs to owner.
func (c Caller) mayChange(owner string) error {
	switch {
	case !c.has(toRun):
		return c.lacks(toRun)
	case owner == c.Name || c.has(toChangeAny) || owner == "" && c.has(toChangeUnowned):
		return nil
	case c.Role == Assistant:
		return denied("that was not started by an assistant, so only a person may change it")
	}
	return denied("that belongs to %s, and only an admin may change another's", owner)
}

// mayRunStudy returns nil if c may start a saved study of an owner's. Its run spends the owner's money,
// sends to the owner's readers, and is what the next is compared with, so that is a change to the study.
func (c Caller) mayRunStudy(owner string) error {
	if c.has(toRunStudies) {
		return nil
	}
	return c.mayChange(owner)
}

// MayChange reports whether the context's caller may change what belongs to
// owner, or with no owner, make something new. A page asks before it shows a button.
func MayChange(ctx context.Context, owner string) bool { return callerOf(ctx).mayChange(owner) == nil }

// IsAdmin reports whether the context's caller may act for everyone.
func IsAdmin(ctx context.Context) bool { return callerOf(ctx).has(toChangeAny) }

func denied(format string, args ...any) error {
	return errorf(connect.CodePermissionDenied, format, args...)
}

func runOwner(ctx context.Context, s *operations, req any) (string, error) {
	run, err := s.engine.Summary(ctx, req.(interface{ GetRunId() string }).GetRunId())
	return run.GetUser(), err
}

// waitOwner is runOwner, except that every wait is a reviewer's own.
func waitOwner(ctx context.Context, s *operations, req any) (string, error) {
	if c := callerOf(ctx); c.has(toReview) {
		return c.Name, nil
	}
	return runOwner(ctx, s, req)
}

func pinOwner(ctx context.Context, s *operations, req any) (string, error) {
	asked := req.(*forayv1.PinCellRequest)
	return s.engine.PinnedBy(ctx, asked.RunId, asked.Pin.GetSubject(), asked.Pin.GetAspect())
}

// Repeatable reports whether a request may be sent again when its outcome is unknown.
func Repeatable(spec connect.Spec, req any) bool {
	repeatable := ruleOf(methodOf(spec)).repeatable
	return repeatable != nil && repeatable(req)
}

func always(any) bool { return true }

// unlessOnlyNew is for SaveStudy, whose second arrival would find the name taken by the first.
func unlessOnlyNew(req any) bool { return !req.(*forayv1.SaveStudyRequest).OnlyNew }

// ifNamed reports whether a request has a name by which a second arrival is known.
func ifNamed(req any) bool {
	switch req := req.(type) {
	case *forayv1.SubmitRunRequest:
		return req.RunId != "" || req.IdempotencyKey != ""
	case *forayv1.RunStudyRequest:
		return req.RunId != "" || req.IdempotencyKey != ""
	case *forayv1.ForkRunRequest:
		return req.NewRunId != ""
	case *forayv1.AnswerWaitRequest:
		return req.IdempotencyKey != ""
	}
	return false
}
