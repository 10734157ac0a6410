package web

import (
	"cmp"
	"net/http"
	"slices"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/studyfield"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// runForm returns the form of a fork of the address's run, or of its plan.
func (v *visit) runForm(mode string) (*studyForm, error) {
	run, err := v.whole(v.r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	st := repeatOf(run)
	allowed := v.May("")
	if mode == "plan" {
		st = plan.Editable(run)
		allowed = runPage{v, run}.MayAnswer()
	}
	if !allowed {
		return nil, errReadOnly
	}
	f := v.formOf(mode, st)
	f.Run = run
	v.Tab = "runs"
	return f, nil
}

func (v *visit) forkForm() error {
	f, err := v.runForm("fork")
	if err != nil {
		return err
	}
	return f.draw(http.StatusOK)
}

// fork shows what a fork would do and cost.
func (v *visit) fork() error {
	f, err := v.runForm("fork")
	if err != nil {
		return err
	}
	st, err := f.read()
	if err := cmp.Or(err, v.checkName(f.Name)); err != nil {
		return f.refuse(err)
	}
	changes := &forayv1.Study{Subjects: st.Subjects, Aspects: st.Aspects, Find: st.Find, Limits: st.Limits}
	res, err := v.ops.ForkRun(v.ctx, &forayv1.ForkRunRequest{
		RunId: f.Run.Id, NewRunId: f.Name, Steer: f.Steer, Changes: changes, Notices: f.notices, DryRun: true,
	})
	if err != nil {
		return f.refuse(v.locate(changes, err))
	}
	v.Title = "Review the fork"
	return v.show("review.html", reviewPage{
		runPage: runPage{v, res.Run}, Estimate: res.Estimate, Notices: f.notices, Packed: pack(changes),
		Steer: f.Steer, Uploaded: f.uploaded,
	})
}

func (v *visit) startFork() error {
	changes, err := v.unpack()
	if err != nil {
		return err
	}
	res, err := v.ops.ForkRun(v.ctx, &forayv1.ForkRunRequest{
		RunId: v.r.PathValue("run"), NewRunId: v.form("id"), Steer: v.form("steer"), Changes: changes, Notices: v.notices(),
	})
	if err != nil {
		return err
	}
	return v.started(res.Run, res.Existed)
}

func (v *visit) editPlanForm() error {
	f, err := v.runForm("plan")
	if err != nil {
		return err
	}
	if !slices.Contains(waitIDs(f.Run.Waits), v.r.PathValue("wait")) {
		return problem(connect.CodeAborted, "this plan is no longer waiting for approval")
	}
	return f.draw(http.StatusOK)
}

// editPlan approves nothing. The edited plan waits in the place of the one that the form was of.
func (v *visit) editPlan() error {
	f, err := v.runForm("plan")
	if err != nil {
		return err
	}
	st, err := f.read()
	if err != nil {
		return f.refuse(err)
	}
	req := &forayv1.AnswerWaitRequest{
		RunId: f.Run.Id, WaitId: v.r.PathValue("wait"), Verdict: forayv1.Verdict_VERDICT_WITHDRAWN,
		Edit: studyfield.With(st, studyfield.Editable),
	}
	req.IdempotencyKey = v.answerKey(req)
	_, err = v.ops.AnswerWait(v.ctx, req)
	if connect.CodeOf(err) == connect.CodeAborted {
		return f.outdated(err)
	}
	if err != nil {
		return f.refuse(v.locate(req.Edit, err))
	}
	return v.redirect(runPath(f.Run.Id) + "?done=edited")
}

// outdated keeps what was typed into the form of a plan that has been asked about again, and aims it at the new wait.
func (f *studyForm) outdated(refusal error) error {
	i := slices.IndexFunc(f.Run.Waits, func(w *forayv1.Wait) bool { return w.Kind == forayv1.WaitKind_WAIT_KIND_PLAN })
	if i < 0 {
		return refusal
	}
	f.Action = runPath(f.Run.Id) + "/waits/" + f.Run.Waits[i].Id
	return f.refuse(problem(connect.CodeInvalidArgument, "the plan changed after you opened this form. %s "+
		"Send the form again to put what is below in its place", sentence(f.Run.Waits[i].AskedAgain)))
}
