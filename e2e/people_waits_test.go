//go:build unix

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// waiting waits until a run can only go on through a person.
func (f *deployment) waiting(id string) (run *forayv1.Run) {
	f.t.Helper()
	eventually(f.t, "run "+id+" waits", func() bool {
		run = f.get(id)
		if run.FinishedAt != nil {
			f.t.Fatalf("it ended instead:\n%s\n%q", essence(run), run.Notices)
		}
		return run.Status == forayv1.RunStatus_RUN_STATUS_WAITING
	})
	return run
}

func TestPlanIsReviewedByCommand(t *testing.T) {
	t.Parallel()
	d, vendors := newDesk(t), newMarket(t, 2)
	first := d.run(4, "run", "--id", "r", "--review-plan", "--json", vendors.flags(), aspects(2)).says("search-birch",
		"Estimate: about", "which cancels the run")
	if r := first.result(); r.Status != "waiting" || vendors.requests() > 0 {
		t.Fatalf("the run is %s after %d requests", r.Status, vendors.requests())
	}
	d.run(0, "waits").says("w1", "plan")
	d.run(4, "resume", "r")
	d.run(2, "answer", "r", "yes").says("approve or reject it")

	d.write("editor", "echo 'tasks: [{id: x, kind: crmm, subject: each}]' >> \"$1\"\n")
	editing := d.with("EDITOR=sh editor", "PATH=/usr/bin:/bin")
	editing.run(2, "approve", "r", "--edit").says(`no worker has the kind "crmm"`, "kept in foray-plan-r.yaml")
	if kept := d.read("foray-plan-r.yaml"); !strings.Contains(kept, "crmm") {
		t.Errorf("the refused edit was kept as %s", kept)
	}
	d.write("editor",
		"#!/bin/sh\nsed -i.bak '/crmm/d; s/Where is customer data hosted/How long is the free trial/' \"$1\"\n")
	approval := editing.paste(first.hint("To approve: ") + " --edit --json").wait(0)
	r := approval.result()
	r.wantAll(t, 4, "excerpt")
	if r.Findings[1].Aspect != topics[2].question {
		t.Errorf("the second aspect is %q", r.Findings[1].Aspect)
	}
	d.run(2, "reject", "r").says("already approved by")
	d.run(0, "waits").says("Nothing waits")

	d.run(4, "run", "--id", "no", "--review-plan", vendors.flags(), aspects(1))
	d.run(0, "reject", "no").says("is cancelled")
	d.run(2, "fork", "no", "--id", "no").says("a fork is a new run")

	d.run(4, "run", "--id", "careful", "--review-kind", "search", vendors.flags(), aspects(1))
	d.write("goal.yaml", "goal: Another goal\n")
	d.run(4, "fork", "careful", "-f", "goal.yaml", "--expire", "2d", "--allow-private").says("Start this search task?")
	d.run(2, "run", "--review-tool", "fetsch", vendors.flags(), aspects(1)).says(`no worker has the tool "fetsch"`)
}

func TestPlannerAsksAndHeedsFeedback(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t), newModel(t, when(asks(demomodel.Other, "also the trial"), proposes(1, 2),
		when(asks(demomodel.Other, "answered: security"), proposes(1),
			when(asks(demomodel.Other, "answered: price"), proposes(0), when(planning, asksInWhatWay, demomodel.Reader())))))
	goal := plainGoal(t, "Is Acme fit?", m.flags())
	d.run(4, append(goal, "--review-plan")...).says("Fit in what way?", "2. security", "the answer is: price")
	d.run(4, "answer", "plain", "2", "--resume", "--allow-private", m.flags()).says(topics[1].question)
	d.run(0, "reject", "plain", "also the trial").says("No process is working")
	d.run(4, "resume", "plain", "--allow-private", m.flags()).says(topics[2].question)
	r := d.run(0, "approve", "plain", "--resume", "--json", "--allow-private", m.flags()).result()
	r.wantAnswered(t, 1, 2)
	m.wantBill(t, r.Usage)
	m.wantRepeats(t, 0, 0)

	for id, flag := range map[string]string{"expiring": "--expire=1s", "unasked": "--no-questions"} {
		r = d.run(0, append(slices.Clone(goal), "--id", id, "--no-memory", flag)...).result()
		r.wantAnswered(t, 0)
		if !r.noticed(`taken to be "price"`) {
			t.Errorf("%s: notices are %q", flag, r.Notices)
		}
	}
}

func TestApprovalAfterEveryProcessWasRestarted(t *testing.T) {
	t.Parallel()
	vendors := newMarket(t, 2)
	pricing := vendors[0].url + "/pricing"
	m := newModel(t, demomodel.Reader())
	f := newDeployment(t, m, "serve", "serve", "search", "summarize", "report")
	st := vendors.study(2, "")
	st.Review = &forayv1.Review{Tools: []string{"fetch"}}
	f.submit("r", st)
	user := f.user()

	// Birch is let through to its end while Acme waits at its pricing page.
	atPricing := func(w *forayv1.Wait) bool { return strings.Contains(w.Arguments, pricing) }
	var held *forayv1.Wait
	for more := true; more; {
		more = false
		for _, w := range f.waiting("r").Waits {
			if atPricing(w) {
				held = w
				continue
			}
			_, err := f.client.AnswerWait(t.Context(),
				&forayv1.AnswerWaitRequest{RunId: "r", WaitId: w.Id, Verdict: forayv1.Verdict_VERDICT_APPROVED})
			must(t, err)
			more = true
		}
	}
	before := f.get("r")
	if before.Findings[2].Status != forayv1.FindingStatus_FINDING_STATUS_SUPPORTED ||
		vendors[0].requests()["/pricing"] > 0 || len(m.Requests()) == 0 {
		t.Fatalf("while Acme waits, after %v:\n%s", vendors[0].requests(), essence(before))
	}
	eventually(t, "no message is queued or unacknowledged", func() bool {
		_, queues := f.nats[0].probe("/jsz?consumers=true")
		return strings.Contains(queues, "default_search") &&
			!regexp.MustCompile(`"num_(ack_)?pending": ?[1-9]`).MatchString(queues)
	})

	all := slices.Concat(f.services["serve"], f.services["search"], f.services["summarize"], f.services["report"], f.nats,
		[]*daemon{f.redis})
	for _, d := range all {
		d.kill()
	}
	for _, d := range slices.Backward(all) {
		d.start()
	}
	for _, d := range all[:5] {
		d.ready()
	}
	user.run(0, "waits", "r").says(pricing)
	if now := f.get("r"); now.Elapsed.AsDuration() != before.Elapsed.AsDuration() {
		t.Errorf("the run's clock went from %s to %s", before.Elapsed.AsDuration(), now.Elapsed.AsDuration())
	}

	one, two := user.start("approve", "r", held.Id), user.start("approve", "r", held.Id)
	if one.code() != 0 {
		one, two = two, one
	}
	one.wait(0).says("Approved " + held.Id)
	two.wait(2).says("already approved by")
	for p := user.start("resume", "r"); p.code() != 0; p = user.start("approve", "r", "--all", "--resume") {
		p.wait(4)
	}
	run := f.wantComplete("r", 4)
	vendors.wantNoRefetch(t)
	m.wantRepeats(t, 0, 0)
	if run.Usage.CostMicros != m.micros() {
		t.Errorf("the run counts %d micro-dollars, and the server %d", run.Usage.CostMicros, m.micros())
	}
}

func TestPauseAndForkByCommand(t *testing.T) {
	t.Parallel()
	d, vendors, h := newDesk(t), newMarket(t, 3), newHold(1)
	m := newModel(t, h.at(asks(demomodel.Extract, "Birch"), demomodel.Reader()))
	p := d.start("run", "--id", "r", vendors[:2].flags(), aspects(2), m.flags())
	p.await(h.reached)
	d.run(0, "pause", "r").says("is paused")
	h.release()
	p.wait(4).says("is paused")
	if n := m.count(asks(demomodel.Section, "")); n > 0 {
		t.Fatalf("the report was asked for %d times during the pause", n)
	}
	d.paste(p.hint("To go on: ")+" --json").wait(0).result().wantAll(t, 4, "supported")

	fetched, calls := vendors[:2].requests(), len(m.Requests())
	d.run(2, "fork", "r", "--allow-private").says("give --model")
	r := d.run(0, "fork", "r", "--id", "f", "--json", vendors[2:].flags(), m.flags()).result()
	r.wantAll(t, 6, "supported")
	if vendors[:2].requests() != fetched || r.Usage.ModelCalls != int64(len(m.Requests())-calls) {
		t.Errorf("the fork fetched %d old pages, and counts %d model calls",
			vendors[:2].requests()-fetched, r.Usage.ModelCalls)
	}
	d.run(0, "verify", "f")
	d.run(0, "status", "r", "--json").result().wantAll(t, 4, "supported")
}

func TestASteerTakesTheDailyCapBackUp(t *testing.T) {
	t.Parallel()
	h := newHold(1)
	m := newModel(t, h.at(asks(demomodel.Other, "also the trial"), when(planning, proposes(1), demomodel.Reader())))
	f := planDeployment(newDesk(t).with("FORAY_DAILY_CAP=3"), 1, append(m.flags(), "--allow-private")...)
	f.startStores()
	f.up("serve", "search")
	st := &forayv1.Study{
		Goal: "Is Acme fit?", Sources: []string{newSite(t, "Acme").url},
		Review: &forayv1.Review{Kinds: []string{"search"}}, Limits: &forayv1.Limits{CostMicros: new(int64(2e6))},
	}
	f.submit("first", st)
	f.waiting("first")
	f.user().run(0, "steer", "first", "also the trial")
	f.submit("second", st)
	if f.get("second").Study.Limits.GetCostMicros() > 1e6 {
		t.Errorf("beside a run that plans anew with $2, another has %v", f.get("second").Study.Limits)
	}
	h.release()
}

func TestAWaitingRunHoldsNoneOfTheDailyCap(t *testing.T) {
	t.Parallel()
	vendors, h := newMarket(t, 2), newHold(1)
	m := newModel(t, h.at(asks(demomodel.Extract, "Birch"), demomodel.Reader()))
	d := newDesk(t).with("FORAY_DAILY_CAP=3", "FORAY_MAX_COST=2")
	d.run(4, "run", "--id", "first", "--review-plan", vendors[:1].flags(), aspects(1), m.flags())
	second := d.start("run", "--id", "second", "--json", vendors[1:].flags(), aspects(1), m.flags())
	second.await(h.reached)
	r := d.run(0, "approve", "first", "--resume", "--json", "--allow-private", m.flags()).result()
	if !r.noticed("leaves this run $1.") {
		t.Errorf("the run that went on says %q", r.Notices)
	}
	h.release()
	if second.wait(0).result().noticed("daily cap") {
		t.Errorf("the waiting run held back %s", second)
	}
}
