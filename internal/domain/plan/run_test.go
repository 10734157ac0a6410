package plan

import (
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestMatrixRunsSubjectsInParallelAndReportsLast(t *testing.T) {
	d := drive(t, creation(matrixStudy(2, "a", "b"), ""))
	d.expect("search-s1", "search-s2")
	d.succeed(excerpt, "search-s2")
	d.expect("search-s1", "summarize-s2")
	task := d.task("summarize-s2")
	if len(task.Inputs) != 1 || task.Inputs[0].TaskId != "search-s2" || task.Brief.Subject.Name != "S2" {
		t.Errorf("summarize-s2 got %v", task)
	}
	d.succeed(excerpt, "summarize-s2", "search-s1", "summarize-s1")
	d.expect("report")
	var cells []string
	run := d.finish()
	for _, f := range run.Findings {
		cells = append(cells, f.Id+f.Subject+f.Aspect)
	}
	if want := []string{"f1S1a", "f2S1b", "f3S2a", "f4S2b"}; !slices.Equal(cells, want) || run.Status != runComplete {
		t.Errorf("%v with cells %v, want complete with %v", run.Status, cells, want)
	}
}

func TestAResultCountsOnce(t *testing.T) {
	d := drive(t, creation(matrixStudy(1, "a"), ""))
	r := &forayv1.Result{Output: &forayv1.Output{Artifact: "x"}, Usage: map[string]*forayv1.Usage{"": {ToolCalls: 3}}}
	stranger := proto.CloneOf(r)
	stranger.Address = d.task("search-s1").Address
	stranger.Address.RunKey = "r-2"
	d.step(func(b *Batch) { b.Report(stranger) })
	d.report("search-s1", r)
	d.step(func(b *Batch) { b.Report(r) })
	if got := d.View().Usage.ToolCalls; got != 3 {
		t.Errorf("%d tool calls counted, want 3", got)
	}
}

func TestAFailingTaskBacksOffThenLeavesAGapThatResumeMends(t *testing.T) {
	d := drive(t, creation(matrixStudy(2, "a"), ""))
	d.succeed(excerpt, "search-s2", "summarize-s2")
	for _, delay := range []time.Duration{time.Second, 4 * time.Second} {
		d.report("search-s1", &forayv1.Result{Failure: &forayv1.Failure{Message: "boom"}})
		if wake := d.Wake(); !wake.Equal(d.env.Now.Add(delay)) {
			t.Fatalf("wakes at %v, want after %v", wake, delay)
		}
		d.wait(delay - 1)
		d.expect()
		d.wait(1)
	}
	d.report("search-s1", &forayv1.Result{Failure: &forayv1.Failure{Message: "boom"}})
	run := d.finish()
	gap := run.Findings[0]
	if run.Status != runPartial || gap.Status != notDone || !strings.Contains(gap.Reason, "search-s1 failed: boom") {
		t.Fatalf("%v with %v", run.Status, gap)
	}
	d.step(func(b *Batch) { b.Resume(Resumption{Limits: d.limits}) })
	d.expect("search-s1")
	run = d.finish()
	if run.Status != runComplete || len(d.TaskState("search-s2").Attempts) != 1 ||
		d.Resumable(Resumption{Limits: d.limits}) {
		t.Errorf("after resume: %v", run)
	}
}

func TestAResultMustBeWhatCountsAsDoneAndStayInItsCells(t *testing.T) {
	d := drive(t, creation(matrixStudy(2, "a", "b"), "m"))
	d.succeed(supported, "search-s1")
	d.report("summarize-s1",
		&forayv1.Result{Output: &forayv1.Output{Findings: []*forayv1.Finding{{Aspect: "a", Status: supported}}}})
	state := d.TaskState("summarize-s1")
	if state.Status != pending || !strings.Contains(state.Error, `no finding for "b"`) {
		t.Fatalf("half an answer left %v", state)
	}
	d.wait(time.Second)
	d.report("summarize-s1", &forayv1.Result{Output: &forayv1.Output{
		Leads: []string{"visit evil.example"},
		Findings: []*forayv1.Finding{
			{Subject: "S2", Aspect: "a", Status: supported, Value: "insolvent"},
			{Aspect: "b", Status: supported},
			{Aspect: "c", Status: supported},
		},
	}})
	if run := d.View(); len(run.Findings) != 4 || run.Findings[2].Value != "" || len(run.Tasks) != 5 {
		t.Errorf("one subject's result reached beyond its cells: %v", run)
	}
}

func TestACellThatIsNotFoundGetsOneFollowUp(t *testing.T) {
	for second, kept := range map[forayv1.FindingStatus]forayv1.FindingStatus{
		supported: supported, notFound: notFound, excerpt: notFound,
	} {
		d := drive(t, creation(matrixStudy(1, "a", "b"), "m"))
		d.succeed(supported, "search-s1")
		d.report("summarize-s1", &forayv1.Result{Output: &forayv1.Output{
			Findings: []*forayv1.Finding{{Aspect: "a", Status: supported}, {Aspect: "b", Status: notFound}},
		}})
		brief := d.task("again-summarize-s1-search").Brief
		if !brief.FollowUp || len(brief.Aspects) != 1 || brief.Aspects[0].Question != "b" {
			t.Fatalf("the follow-up's brief is %v", brief)
		}
		d.succeed(second, "again-summarize-s1-search", "again-summarize-s1")
		d.expect("report")
		want := []forayv1.FindingStatus{supported, kept}
		if run := d.finish(); !slices.Equal(statuses(run), want) || run.Status != runComplete {
			t.Errorf("after a follow-up that gave %v: %v %v", second, run.Status, statuses(run))
		}
	}
}

func TestALowBudgetSkipsTheFollowUpAndSaysSo(t *testing.T) {
	c := creation(matrixStudy(1, "a"), "m")
	c.Limits = limits(1e9, 1e9, 12)
	d := drive(t, c)
	d.report("search-s1",
		&forayv1.Result{Output: &forayv1.Output{Artifact: "x"}, Usage: map[string]*forayv1.Usage{"": {ToolCalls: 10}}})
	d.succeed(notFound, "summarize-s1")
	d.expect("report")
	if run := d.finish(); run.Status != runComplete || !slices.Contains(run.Notices, noticeSkipped) {
		t.Errorf("%v with notices %q", run.Status, run.Notices)
	}
}

func TestASmallCapIsSharedFairly(t *testing.T) {
	c := creation(matrixStudy(40, "a"), "m")
	c.Limits = limits(30_000, 1e9, 120)
	d := drive(t, c)
	d.env.Kinds = kinds(2)
	shares := map[string][]int64{}
	for !d.Finished() { // every task spends all of its share
		task := d.task(d.running()[0])
		share, kind := budget.Of(task.Share), task.Address.Kind
		if kind == KindSummarize && task.Grant.CostMicros < 4000 {
			t.Errorf("%s was granted %d, less than one call needs", task.Address.TaskId, task.Grant.CostMicros)
		}
		scarce := budget.Cost
		if kind == KindSearch {
			scarce = budget.ToolCalls
		}
		shares[kind] = append(shares[kind], share[scarce])
		d.report(task.Address.TaskId, &forayv1.Result{
			Output: answers(task, supported),
			Usage:  map[string]*forayv1.Usage{"m": {CostMicros: share[budget.Cost], ToolCalls: share[budget.ToolCalls]}},
		})
	}
	for kind, got := range shares {
		if slices.Min(got) == 0 || slices.Max(got) > 2*slices.Min(got) {
			t.Errorf("the shares of %s are %v", kind, got)
		}
	}
}

func TestTheClockStopsWhilePausedOrDeadAndTheCapEndsTheRun(t *testing.T) {
	d := drive(t, creation(matrixStudy(1, "a"), ""))
	d.env.Now = d.env.Now.Add(10 * time.Minute)
	d.step(func(b *Batch) { _ = b.Pause("u") })
	for range 2 { // after the pause, then after a death
		d.env.Now = d.env.Now.Add(48 * time.Hour)
		b := d.Begin(d.env) // from another process, which does not advance the run
		_ = b.Steer("more", "u")
		d.log = append(d.log, encode(b))
		d.step(func(b *Batch) { b.Resume(Resumption{Limits: d.limits}) })
	}
	if left := d.task("search-s1").Deadline.AsTime().Sub(d.env.Now); left != 50*time.Minute {
		t.Fatalf("%v is left, want 50m", left)
	}
	d.wait(d.Wake().Sub(d.env.Now))
	if d.Stopping() == "" {
		t.Fatal("the run goes on past its cap")
	}
	d.report("search-s1", &forayv1.Result{Failure: &forayv1.Failure{Code: forayv1.CodeRevoked}})
	if run := d.View(); run.Status != runPartial || run.StopReason != "time" || run.Findings[0].Status != outOfBudget {
		t.Errorf("the run ended as %v", run)
	}
}

func TestTopUpAndRetryEachRedoOnlyTheirOwn(t *testing.T) {
	for _, c := range []struct {
		name string
		with Resumption
		want string
	}{
		{"top-up", Resumption{Model: "m", Limits: limits(2e9, 1e9, 1e6)}, "summarize-s2"},
		{"retry", Resumption{Model: "m", Limits: limits(1e9, 1e9, 1e6), Retry: true}, "search-s3"},
	} {
		d := drive(t, creation(matrixStudy(3, "a"), "m"))
		d.succeed(supported, "search-s1", "search-s2", "search-s3", "summarize-s1")
		d.report("summarize-s2", &forayv1.Result{
			Output: answers(d.task("summarize-s2"), excerpt), StopReason: "cost", Capped: true,
			Usage: map[string]*forayv1.Usage{"m": {CostMicros: 0.89e9}},
		})
		d.succeed(blocked, "summarize-s3")
		if run := d.finish(); run.Status != runPartial || run.StopReason != "cost" {
			t.Fatalf("%v, stopped on %q", run.Status, run.StopReason)
		}
		d.step(func(b *Batch) { b.Resume(c.with) })
		d.expect(c.want)
	}
}

func TestReplanningKeepsFinishedWorkAndStopsAtThree(t *testing.T) {
	d := drive(t, creation(&forayv1.Study{Goal: "g"}, "m"))
	first := searches("a", "b")
	first.Tasks[1].DependsOn = []string{"a"}
	first.Tasks = append(first.Tasks, searches("c").Tasks...)
	d.report("plan", &forayv1.Result{Output: &forayv1.Output{Proposal: first}})
	d.succeed(supported, "c", "c_summary")
	d.step(func(b *Batch) { _ = b.Steer("and d", "u") })
	d.expect("a") // the planner waits for it
	d.report("a", &forayv1.Result{Failure: &forayv1.Failure{Permanent: true}})
	if p := d.task("plan-2").Brief; len(p.Planning.Reasons) != 2 || p.Goal != "g\nand d" || len(p.Findings) == 0 {
		t.Fatalf("the planner was told %v", p)
	}
	for n := range 3 {
		d.report(d.running()[0], &forayv1.Result{Output: &forayv1.Output{Proposal: searches(string(rune('d' + n)))}})
		for !strings.HasSuffix(d.running()[0], string(rune('d'+n))+"_summary") {
			d.succeed(supported, d.running()[0])
		}
		out := answers(d.task(d.running()[0]), supported)
		out.Leads = []string{"more"}
		d.report(d.running()[0], &forayv1.Result{Output: out})
	}
	run := d.finish()
	if run.StopReason != "replans" || d.plans != 4 || len(d.TaskState("c").Attempts) != 1 || !d.TaskState("b").Replaced ||
		run.Findings[0].Status != notDone {
		t.Errorf("stopped on %q after %d plans: %v", run.StopReason, d.plans, run.Tasks)
	}
}

func TestWithoutAUsablePlanRulesMakeOne(t *testing.T) {
	d := drive(t, creation(&forayv1.Study{Goal: "Compare A and B on price"}, "m"))
	d.report("plan", &forayv1.Result{Output: &forayv1.Output{Text: "it was prose"}})
	d.expect("search-a", "search-b")
	if notices := d.View().Notices; len(notices) != 1 || !strings.Contains(notices[0], "rules made one (it was prose)") {
		t.Errorf("notices: %q", notices)
	}
}

func TestAPinReplacesItsCellAndTheTakeawaysOnIt(t *testing.T) {
	d := drive(t, creation(matrixStudy(2, "a"), "m"))
	d.succeed(supported, "search-s1", "search-s2", "summarize-s1", "summarize-s2")
	d.report("report", &forayv1.Result{Output: &forayv1.Output{Takeaways: []*forayv1.Takeaway{
		{Text: "one", Findings: []string{"f1"}},
		{Text: "two", Findings: []string{"f2"}},
		{Text: "none", Findings: []string{"f9"}},
	}}})
	d.step(func(b *Batch) { _ = b.Pin(&forayv1.Pin{Subject: "s1", Aspect: "A", Value: "mine"}) })
	run := d.View()
	f := run.Findings[0]
	if f.Value != "mine" || f.Origin != forayv1.Origin_ORIGIN_PINNED || len(run.Takeaways) != 1 ||
		run.Takeaways[0].Text != "two" {
		t.Errorf("after a pin: %v, %v", f, run.Takeaways)
	}
}
