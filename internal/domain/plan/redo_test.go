package plan

import (
	"slices"
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (d *driver) redo(name, question string) {
	d.t.Helper()
	d.step(func(b *Batch) {
		if err := b.Redo(Resumption{Model: "m", Limits: d.limits}, name, question); err != nil {
			d.t.Fatal(err)
		}
	})
}

func TestOneCellIsResearchedAgain(t *testing.T) {
	d := drive(t, creation(matrixStudy(3, "a", "b"), "m"))
	if _, err := d.Redoable("S1", "a"); err == nil {
		t.Error("a cell could be redone while its run goes on")
	}
	d.succeed(supported, "search-s1", "search-s2", "search-s3", "summarize-s1")
	d.succeed(blocked, "summarize-s2", "summarize-s3")
	d.finish()
	if _, err := d.Redoable("S1", "c"); err == nil {
		t.Error("a cell that the run lacks could be redone")
	}

	d.redo("s2", "A")
	d.expect("search-s2")
	want := []forayv1.FindingStatus{supported, supported, supported, supported, blocked, blocked}
	if got := statuses(d.finish()); !slices.Equal(got, want) {
		t.Errorf("the cells are %v", got)
	}

	d.redo("S1", "b")
	d.expect("search_redo_2")
	if got := d.finish().Findings; got[0].Value != "by summarize-s1" || got[1].Value != "by summarize_redo_2" {
		t.Errorf("the cells are %v", got)
	}
}

func TestAnExcerptIsResearchedAfreshAndItsAnswerOutlivesAResume(t *testing.T) {
	d := drive(t, creation(matrixStudy(1, "a", "b"), "m"))
	d.succeed(excerpt, "search-s1", "summarize-s1")
	d.finish()
	d.redo("S1", "a")
	d.expect("search_redo_1")
	d.finish()
	d.step(func(b *Batch) { b.Resume(Resumption{Model: "m", Limits: d.limits, Retry: true}) })
	d.succeed(excerpt, "summarize-s1")
	if got := statuses(d.finish()); !slices.Equal(got, []forayv1.FindingStatus{supported, excerpt}) {
		t.Errorf("the cells are %v", got)
	}
}

func TestWhatStillHoldsOfABriefOutlivesACancel(t *testing.T) {
	d := drive(t, creation(matrixStudy(3, "a"), "m"))
	d.succeed(supported, "search-s1", "search-s2", "search-s3", "summarize-s1", "summarize-s2")
	d.succeed(blocked, "summarize-s3")
	d.report("report", &forayv1.Result{Output: &forayv1.Output{Takeaways: []*forayv1.Takeaway{
		{Text: "one", Findings: []string{"f1"}}, {Text: "two", Findings: []string{"f2"}},
	}}})
	cancelled := func() *forayv1.Run {
		d.step(func(b *Batch) { _ = b.Cancel("kim") })
		d.report(d.running()[0], &forayv1.Result{Failure: &forayv1.Failure{Code: forayv1.CodeRevoked}})
		d.expectStatus(runCancelled)
		return d.View()
	}
	d.step(func(b *Batch) { b.Resume(Resumption{Model: "m", Limits: d.limits, Retry: true}) })
	if run := cancelled(); len(run.Takeaways) != 2 || !strings.Contains(run.Notices[0], "the one from before") {
		t.Errorf("it has the takeaways %v and the notices %q", run.Takeaways, run.Notices)
	}
	d.step(func(b *Batch) { b.resume(Resumption{Model: "m", Limits: d.limits}, []string{"summarize-s2", "report"}) })
	d.succeed(forayv1.FindingStatus_FINDING_STATUS_CONFLICTING, "summarize-s2")
	if run := cancelled(); len(run.Takeaways) != 1 || run.Takeaways[0].Text != "one" {
		t.Errorf("after the second cell has changed, it has the takeaways %v", run.Takeaways)
	}
}

func TestQuestionsAddedToAGoalsPlanAreAnsweredBesideItsOwn(t *testing.T) {
	d := drive(t, creation(&forayv1.Study{Goal: "g", Review: &forayv1.Review{Plan: true}}, "m"))
	d.report("plan", &forayv1.Result{Output: &forayv1.Output{Proposal: searches("x", "y")}})
	for _, change := range []func(*forayv1.Study){
		func(st *forayv1.Study) { st.Aspects = []*forayv1.Aspect{{Question: "first"}} },
		func(st *forayv1.Study) {
			st.Tasks[1].Brief = "z"
			st.Aspects = []*forayv1.Aspect{{Question: "price", Type: forayv1.AspectType_ASPECT_TYPE_PRICE}}
		},
	} {
		edit := Editable(d.View())
		change(edit)
		if err := d.answer(&forayv1.AnswerWaitRequest{Verdict: withdrawn, Edit: edit}); err != nil {
			t.Fatal(err)
		}
	}
	d.say("w3", approved, "")
	d.expect("question-1", "x", "y")
	if got := d.task("question-1").Brief.Aspects; got[0].Type != forayv1.AspectType_ASPECT_TYPE_PRICE {
		t.Errorf("the added question is asked as %v", got)
	}
	var asked []string
	for _, f := range d.finish().Findings {
		asked = append(asked, f.Aspect)
	}
	if !slices.Equal(asked, []string{"x", "z", "price"}) {
		t.Errorf("it answers %q", asked)
	}
}

func TestWhatARedoFindsCountsEvenIfItIsLess(t *testing.T) {
	for found, wantStale := range map[forayv1.FindingStatus]bool{notFound: false, blocked: true, excerpt: true} {
		d := drive(t, creation(matrixStudy(1, "a"), "m"))
		d.succeed(supported, "search-s1")
		first := answers(d.task("summarize-s1"), supported)
		first.Findings[0].Judged = []uint64{1}
		d.report("summarize-s1", &forayv1.Result{Output: first})
		d.finish()
		d.redo("S1", "a")
		d.succeed(supported, "search_redo_1")
		if earlier := d.task("summarize_redo_1").Brief.Earlier; len(earlier) != 1 || earlier[0].Judged != nil {
			t.Errorf("the redo could keep %v without asking a model", earlier)
		}
		d.succeed(found, "summarize_redo_1")
		if f := d.Researched()[0]; f.Stale != wantStale || (f.Status == supported) != wantStale {
			t.Errorf("after a redo that gave %v, the cell is %v", found, f)
		}
	}
}

func TestNeitherAResumeNorAForkBringsBackWhatARedoReplaced(t *testing.T) {
	d := drive(t, creation(withTasks(matrixStudy(1, "a", "b"), &forayv1.StudyTask{Id: "memo", Kind: "crm"}), "m"))
	d.finish()
	d.redo("S1", "a")
	d.finish()
	fork := d.fork(func(*forayv1.Study) {}, "")
	fork.expect("search-s1")

	d.step(func(b *Batch) { b.resume(Resumption{Model: "m", Limits: d.limits}, []string{"summarize-s1", "report"}) })
	if got := d.finish().Findings[0].Value; got != "by summarize_redo_1" {
		t.Errorf("after its first task was done again, the cell is %q", got)
	}
}

func TestACancelledRunIsResumedBeforeACellIsRedone(t *testing.T) {
	d := drive(t, creation(matrixStudy(2, "a"), "m"))
	d.step(func(b *Batch) { _ = b.Cancel("u") })
	d.finish()
	if _, err := d.Redoable("S1", "a"); err == nil || !strings.Contains(err.Error(), "resume it") {
		t.Errorf("Redoable = %v", err)
	}
}

func TestTheViewOfARunSaysWhichCellsCanBeRedone(t *testing.T) {
	d := drive(t, creation(crmStudy(), "m"))
	d.succeed(blocked, "crm_s2", "crm_s2__check")
	d.finish()
	want := map[string]bool{"S1 a": true, "S1 b": false, "S2 a": true, "S2 b": true}
	for _, name := range []string{"S1", "S2"} {
		row, _ := d.Part([]string{name})
		for _, f := range row.Findings {
			cell := name + " " + f.Aspect
			_, err := d.Redoable(name, f.Aspect)
			if shown := CheckRedo(row, f); (shown == nil) != want[cell] || (err == nil) != want[cell] {
				t.Errorf("%s: its row says %v, and the run %v", cell, shown, err)
			}
		}
	}
}

func TestARedoThatFindsLessLeavesASpecialistsAnswer(t *testing.T) {
	crm := &forayv1.StudyTask{Id: "crm", Kind: "crm", EachSubject: true, Optional: true}
	d := drive(t, creation(withTasks(matrixStudy(1, "a"), crm), "m"))
	d.succeed(supported, "search-s1", "summarize-s1")
	d.finish()
	d.redo("S1", "a")
	d.succeed(notFound, "search_redo_1", "summarize_redo_1")
	if got := d.Researched()[0]; got.Status != supported || got.Value != "by crm_s1__check" {
		t.Errorf("the cell is %v", got)
	}
}
