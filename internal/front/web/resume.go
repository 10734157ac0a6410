package web

import (
	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// MayResume reports whether the caller can take up the work of a run that has ended, from this page.
func (p runPage) MayResume() bool { return p.Mine() && p.Here() && p.Run.FinishedAt != nil }

// Caps are the run's limits for a hidden field, so that a top-up adds to what its sender saw, and only once.
func (p runPage) Caps() string {
	limits := proto.CloneOf(p.Run.Study.Limits)
	limits.CostMicros = new(p.Cap())
	return pack(&forayv1.Study{Limits: limits})
}

// resume goes on with a run, or with one cell of it, and returns what to confirm.
func (v *visit) resume(action string) (string, error) {
	before, err := v.part()
	if err != nil {
		return "", err
	}
	if !(runPage{v, before.Run}).Here() {
		return "", problem(connect.CodeInvalidArgument,
			"this process does not do the work of run %s. Go on with it at a terminal: foray resume %[1]s", before.Run.Id)
	}
	seen, err := v.unpack()
	if err != nil {
		return "", err
	}
	req := &forayv1.ResumeRunRequest{
		RunId: before.Run.Id, Retry: true, AddTo: seen.Limits, RedoSubject: v.form("subject"), RedoAspect: v.form("aspect"),
	}
	req.Add, err = v.limits()
	if err != nil {
		return "", invalid(err)
	}
	if proto.Size(req.Add) > 0 {
		action = "topped"
	} else if seen.Limits != nil && before.Run.FinishedAt == nil {
		return "", problem(connect.CodeInvalidArgument, "give an amount to add")
	}
	if _, err := v.ops.ResumeRun(v.ctx, req); err != nil {
		return "", err
	}
	after, err := v.part()
	if ended := before.Run.FinishedAt; ended != nil && ended.AsTime().Equal(after.GetRun().GetFinishedAt().AsTime()) {
		return "nothing", err
	}
	return action, err
}
