package plan

import (
	"errors"
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// expectRenewed requires that one wait can no longer be approved, and that another stands in its place.
func (d *driver) expectRenewed(old, fresh, why string) {
	d.t.Helper()
	err := d.answer(&forayv1.AnswerWaitRequest{WaitId: old, Verdict: approved})
	if !errors.Is(err, ErrAnswered) || !strings.Contains(err.Error(), why) {
		d.t.Fatalf("approving %s gives %v, want %q", old, err, why)
	}
	if waits := d.View().Waits; len(waits) != 1 || waits[0].Id != fresh || !strings.Contains(waits[0].AskedAgain, why) {
		d.t.Fatalf("the run waits for %v, want %s because %q", waits, fresh, why)
	}
}

func TestAPlanIsAskedAboutAgainWhenItsTermsChange(t *testing.T) {
	c := creation(reviewed(matrixStudy(2, "a"), &forayv1.Review{Plan: true}), "m")
	c.Limits = limits(5e6, 1e9, 1e6)
	d := drive(t, c)
	resume := func(r Resumption) { d.step(func(b *Batch) { b.Resume(r) }) }

	resume(Resumption{Model: "m", Limits: limits(5e6, 1e9, 1e6)})
	resume(Resumption{Model: "m", Limits: limits(1e6, 1e9, 1e6), AskedCost: 5e6})
	if w := d.View().Waits[0]; w.Id != "w1" || w.AskedAgain != "" {
		t.Fatalf("with the same terms, it waits for %v", w)
	}
	resume(Resumption{User: "bo", Model: "m", Limits: limits(500e6, 1e9, 1e6)})
	d.expectRenewed("w1", "w2", "bo changed the cap from $5")
	resume(Resumption{User: "bo", Model: "m", Limits: limits(500e6, 2e9, 1e6)})
	d.expectRenewed("w2", "w3", "bo changed the caps")
	resume(Resumption{Model: "dearer", Limits: d.limits})
	d.expectRenewed("w3", "w4", "model changed")
	d.step(func(b *Batch) { _ = b.Steer("only in Europe", "bo") })
	d.expectRenewed("w4", "w5", "bo added to the goal")

	edit := Editable(d.View())
	edit.Subjects = edit.Subjects[:1]
	if err := d.answer(&forayv1.AnswerWaitRequest{WaitId: "w5", Verdict: withdrawn, Edit: edit}); err != nil {
		t.Fatal(err)
	}
	d.expectRenewed("w5", "w6", "kim edited the plan")
	d.expect()
	if got := d.View().Waits[0].Estimate.ToolCalls; got != 10 {
		t.Errorf("the estimate for one subject is %d calls", got)
	}
	d.say("w6", approved, "")
	d.expect("search-s1")
}

func TestARejectedPlanEndsTheRunOrSaysWhyItIsBack(t *testing.T) {
	d := drive(t, creation(&forayv1.Study{Goal: "g", Review: &forayv1.Review{Plan: true}}, "m"))
	d.report("plan", &forayv1.Result{Output: &forayv1.Output{Proposal: searches("x")}})
	for _, round := range []struct{ planner, search, want string }{
		{"plan-2", "x", "This is the same plan as before, which was rejected by kim: add y"},
		{"plan-3", "y", "This is a revised plan. The one before was rejected by kim: add y"},
	} {
		d.say("", rejected, "add y")
		d.report(round.planner, &forayv1.Result{Output: &forayv1.Output{Proposal: searches(round.search)}})
		if got := d.View().Waits[0].AskedAgain; got != round.want {
			t.Errorf("it says %q, want %q", got, round.want)
		}
	}
	if err := d.answer(&forayv1.AnswerWaitRequest{Verdict: approved, EndRun: true}); err == nil {
		t.Error("an approval could end the run")
	}
	if err := d.answer(&forayv1.AnswerWaitRequest{Verdict: rejected, Text: "too dear", EndRun: true}); err != nil {
		t.Fatal(err)
	}
	if run := d.View(); run.Status != runCancelled || !strings.Contains(run.Error, "rejected by kim: too dear") {
		t.Errorf("the run is %v: %s", run.Status, run.Error)
	}
}

func TestAPinRenewsTheMessageThatWaits(t *testing.T) {
	d := drive(t, sending(1, sendReport))
	pin := func(value string) {
		d.step(func(b *Batch) { _ = b.Pin(&forayv1.Pin{Subject: "S1", Aspect: "a", Value: value}) })
	}
	d.succeed(supported, "search-s1", "summarize-s1", "report")
	pin("while it is written")
	d.suspend("send_1", waitCall, "first")
	d.suspend("send_2", waitCall, "second")
	d.expectRenewed("w1", "w2", "a cell was pinned")
	pin("while it waits")
	if got := d.sentRun("send_3").Findings[0].Value; got != "while it waits" {
		t.Errorf("the new draft has %q", got)
	}
	d.suspend("send_3", waitCall, "third")
	d.expectRenewed("w2", "w3", "a cell was pinned")
	d.say("w3", approved, "")
	run := d.finish()
	if run.Status != runComplete || len(run.Receipts) != 1 || run.Receipts[0].ActionId != "third" || run.Notices != nil {
		t.Errorf("the run is %v, with the sends %v and the notices %q", run.Status, run.Receipts, run.Notices)
	}
}

func TestAPinAfterAFailedSendRenewsItsMessage(t *testing.T) {
	d := drive(t, sending(1, sendReport))
	d.succeed(supported, "search-s1", "summarize-s1", "report")
	d.report("send_1", &forayv1.Result{Failure: &forayv1.Failure{Message: "down", Permanent: true}})
	d.step(func(b *Batch) { _ = b.Pin(&forayv1.Pin{Subject: "S1", Aspect: "a", Value: "corrected"}) })
	d.step(func(b *Batch) { b.Resume(Resumption{Model: "m", Limits: d.limits}) })
	d.expect("send_2")
	if got := d.sentRun("send_2").Findings[0].Value; got != "corrected" {
		t.Errorf("the new draft has %q", got)
	}
	if run := d.finish(); run.Status != runComplete || len(run.Receipts) != 1 {
		t.Errorf("the run is %v, with the sends %v", run.Status, run.Receipts)
	}
}
