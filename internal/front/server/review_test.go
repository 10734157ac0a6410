package server

import (
	"net/http"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	approved = forayv1.Verdict_VERDICT_APPROVED
	rejected = forayv1.Verdict_VERDICT_REJECTED
)

func TestAnAuthorCannotGetRoundARejection(t *testing.T) {
	t.Parallel()
	r := newRig(t, service.Config{})
	r.open("ann:admin:ann\nbo:review:bo\ncy:run:cy\ndi:review:di", "", settings.Serve{})
	ctx := t.Context()
	ann := r.as("ann")
	answer := func(token, run string, verdict forayv1.Verdict, edit *forayv1.Study) error {
		return errOf(r.as(token).AnswerWait(ctx, &forayv1.AnswerWaitRequest{RunId: run, Verdict: verdict, Edit: edit}))
	}
	barred := func(token, run string, edit *forayv1.Study) {
		t.Helper()
		r.refused(answer(token, run, approved, edit), connect.CodePermissionDenied, "rejected this before")
	}
	fork := func(token, from, id string) {
		t.Helper()
		changes := &forayv1.Study{Review: &forayv1.Review{}}
		r.must(errOf(r.as(token).ForkRun(ctx, &forayv1.ForkRunRequest{RunId: from, NewRunId: id, Changes: changes})))
	}
	r.Study.Review = &forayv1.Review{Plan: true}
	r.save(ann, "weekly")
	r.must(errOf(ann.RunStudy(ctx, &forayv1.RunStudyRequest{Name: "weekly", RunId: "r"})))
	r.refused(answer("cy", "r", rejected, nil), connect.CodePermissionDenied, "belongs to ann")
	r.refused(errOf(r.as("bo").CancelRun(ctx, &forayv1.CancelRunRequest{RunId: "r"})),
		connect.CodePermissionDenied, "belongs to ann")
	r.must(answer("bo", "r", rejected, nil))
	r.Await("r")

	fork("ann", "r", "f")
	barred("ann", "f", nil)
	fork("cy", "f", "by-a-friend")
	barred("cy", "by-a-friend", nil)
	barred("ann", "by-a-friend", nil)

	// An author's own rejection, which they could lift, does not take the place of another's.
	r.must(answer("ann", "by-a-friend", rejected, nil))
	r.Await("by-a-friend")
	fork("ann", "by-a-friend", "past-both")
	barred("ann", "past-both", nil)
	r.must(errOf(ann.ResumeRun(ctx, &forayv1.ResumeRunRequest{RunId: "by-a-friend"})))
	r.refused(answer("ann", "by-a-friend", approved, nil), connect.CodePermissionDenied, "bo and ann rejected")

	fork("bo", "r", "by-the-objector")
	if waits := r.Deployment.Run("by-the-objector").Waits; len(waits) > 0 {
		t.Errorf("the objector's own fork waits for %v", waits)
	}

	r.Study.Review = nil
	r.save(ann, "weekly")
	r.must(errOf(ann.RunStudy(ctx, &forayv1.RunStudyRequest{Name: "weekly", RunId: "edited"})))
	barred("ann", "edited", nil)

	r.must(errOf(ann.ResumeRun(ctx, &forayv1.ResumeRunRequest{RunId: "r"})))
	barred("ann", "r", nil)
	barred("ann", "r", r.Study)
	page := r.browser().withToken("ann").load("/runs/r", nil, http.StatusOK, "you cannot overrule that")
	if strings.Contains(page, `value="approve"`) {
		t.Error("the author is offered an approval")
	}
	r.browser().withToken("di").load("/runs/r", nil, http.StatusOK, `value="approve"`)
	r.must(answer("di", "r", approved, nil))
	fork("ann", "r", "after-the-approval")
	if waits := r.Deployment.Run("after-the-approval").Waits; len(waits) > 0 {
		t.Errorf("a fork of the approved plan waits for %v", waits)
	}
}

func TestAnAdminNeedsASecondPersonOnlyOnceThereIsOne(t *testing.T) {
	t.Parallel()
	r := newRig(t, service.Config{})
	r.open("ann:admin:ann\nbo:review:bo", "", settings.Serve{})
	ctx := t.Context()
	answer := func(token string, verdict forayv1.Verdict) error {
		return errOf(r.as(token).AnswerWait(ctx, &forayv1.AnswerWaitRequest{RunId: "r", Verdict: verdict}))
	}
	r.Study.Review = &forayv1.Review{Plan: true}
	r.must(errOf(r.as("ann").SubmitRun(ctx, &forayv1.SubmitRunRequest{RunId: "r", Study: r.Study})))
	r.must(answer("bo", rejected))
	r.Await("r")
	r.must(errOf(r.as("ann").ResumeRun(ctx, &forayv1.ResumeRunRequest{RunId: "r"})))
	r.refused(answer("ann", approved), connect.CodePermissionDenied, "rejected this before")

	r.changeTokens("ann:run:ann")
	r.refused(answer("ann", approved), connect.CodePermissionDenied, "rejected this before")
	r.changeTokens("ann:admin:ann\nann:read:for-scripts")
	r.must(answer("ann", approved))
}
