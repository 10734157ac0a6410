package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/engine"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// audited checks that a run's records add up, and spells those that are not of a task's own work.
func (a *archive) audited(o *engine.Orchestrator, id string) string {
	a.Helper()
	run := a.await(o, id)
	records, err := o.Audit(a.Context(), id)
	a.must(err)
	total, deeds := &forayv1.Usage{}, []string{}
	for _, r := range records {
		budget.Add(total, r.Usage)
		if r.Step == 0 && r.Action != "allowed" {
			deeds = append(deeds, strings.Join(strings.Fields(r.User+" "+r.Action+" "+r.WaitId), " "))
		}
	}
	if !proto.Equal(total, run.Usage) {
		a.Errorf("the records of %s add up to %v, not %v", id, total, run.Usage)
	}
	return strings.Join(deeds, ", ")
}

func (a *archive) awaitWait(o *engine.Orchestrator, id, wait string) {
	a.Helper()
	ctx, cancel := context.WithTimeout(a.Context(), time.Minute)
	defer cancel()
	err := o.Watch(ctx, id, func(run *forayv1.Run, _ []*forayv1.TaskState) {
		if len(run.Waits) == 1 && run.Waits[0].Id == wait {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		a.Fatalf("run %s never waited at %s: %v", id, wait, err)
	}
}

func TestAuditOfReviewsAForkAndALostJournal(t *testing.T) {
	withArchives(t, func(a *archive) {
		o, ctx := a.serve("default"), a.Context()
		a.must(o.Submit(ctx, engine.Submission{ID: "r", User: "ann", Study: &forayv1.Study{
			Goal: "Compare prices", Sources: []string{"http://acme.test/"},
			Review: &forayv1.Review{Plan: true, Kinds: []string{"report"}},
		}}))
		a.awaitWait(o, "r", "w1")
		_, err := o.Answer(ctx, "bob", &forayv1.AnswerWaitRequest{
			RunId: "r", Verdict: forayv1.Verdict_VERDICT_APPROVED, Edit: vendorRun("", "", "acme").Study,
		})
		a.must(err)
		a.awaitWait(o, "r", "w2")
		a.must(o.Pause(ctx, "r", "bob"))
		a.must(o.Resume(ctx, "r", engine.Resumption{User: "ann"}))
		a.must(o.Resume(ctx, "r", engine.Resumption{User: "ann", Limits: &forayv1.Limits{ToolCalls: new(int64(1000))}}))
		_, err = o.Answer(ctx, "cy", &forayv1.AnswerWaitRequest{RunId: "r", Verdict: forayv1.Verdict_VERDICT_REJECTED})
		a.must(err)
		got := a.audited(o, "r")
		if got != "ann started, asked w1, bob edited w1, asked w2, bob paused, ann resumed, ann limited, cy "+
			"rejected w2, ended" {
			a.Errorf("the audit says %s", got)
		}

		a.must(o.Submit(ctx, engine.Submission{ID: "f", User: "dee", From: "r", Study: &forayv1.Study{}}))
		a.must(o.Cancel(ctx, "f", "ann"))
		if got := a.audited(o, "f"); !strings.HasPrefix(got, "dee forked") ||
			!strings.HasSuffix(got, "ann cancelled, ended") {
			a.Errorf("the audit of the fork says %s", got)
		}
		a.must(a.bus.DeleteJournals(ctx, a.await(o, "r").Key))
		if got := a.audited(o, "r"); !strings.Contains(got, "charged") {
			a.Errorf("without journals, the audit says %s", got)
		}
	})
}

func TestAuditOfAnExpiredWait(t *testing.T) {
	withArchives(t, func(a *archive) {
		o, sub := a.serve("default"), vendorRun("r", "", "acme")
		sub.Study.Review = &forayv1.Review{Plan: true, Expire: durationpb.New(time.Second)}
		a.must(o.Submit(a.Context(), sub))
		if got := a.audited(o, "r"); got != "started, asked w1, rejected w1, cancelled, ended" {
			a.Fatalf("the audit says %s", got)
		}
		if records, err := o.Audit(a.Context(), "r"); err != nil || records[2].Status != "expired" {
			a.Errorf("the records are %v, %v", records, err)
		}
	})
}

func TestAWebhookThatClosedNoWaitCannotCloseALaterOne(t *testing.T) {
	withArchives(t, func(a *archive) {
		o, sub := a.serve("default"), vendorRun("r", "", "acme")
		approve := func(delivery string) error {
			_, err := o.AnswerWebhook(a.Context(), delivery,
				&forayv1.AnswerWaitRequest{RunId: "r", Verdict: forayv1.Verdict_VERDICT_APPROVED}, nil)
			return err
		}
		refused := func(delivery string) {
			a.Helper()
			if err := approve(delivery); !errors.As(err, &engine.Refusal{}) {
				a.Errorf("webhook %s: %v", delivery, err)
			}
		}
		refused("before-the-run")
		sub.Study.Review = &forayv1.Review{Kinds: []string{"report"}}
		a.must(a.replica("idle", 0).Submit(a.Context(), engine.Submission{ID: "r", Study: sub.Study}))
		refused("before-the-wait")
		named := func() {
			a.Helper()
			_, err := o.AnswerWebhook(a.Context(), "named",
				&forayv1.AnswerWaitRequest{RunId: "r", WaitId: "w1", Verdict: forayv1.Verdict_VERDICT_APPROVED}, nil)
			if err == nil || !strings.Contains(err.Error(), `no wait "w1"`) {
				a.Errorf("a webhook that named the wait before it opened: %v", err)
			}
		}
		named()
		a.awaitWait(a.serve("idle"), "r", "w1")
		refused("before-the-run")
		refused("before-the-wait")
		named()
		a.must(approve("in-time"))
	})
}
