package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (d *driver) outline(plans ...*forayv1.SectionPlan) {
	d.t.Helper()
	written := &forayv1.WrittenBrief{Title: "Title", Outline: plans, Basis: 1}
	d.report(KindReport, &forayv1.Result{Output: &forayv1.Output{Written: written}})
}

// write ends a section's task with a sentence for each finding.
func (d *driver) write(id string, findings ...string) {
	d.t.Helper()
	plan := d.task(id).Brief.Writing.Section
	section := &forayv1.BriefSection{Heading: plan.Heading, Opening: plan.Opening, Rival: plan.Rival}
	for _, f := range findings {
		section.Sentences = append(section.Sentences,
			&forayv1.Sentence{Text: id + " on " + f, Citations: []*forayv1.Citation{{Finding: f}}})
	}
	written := &forayv1.WrittenBrief{Sections: []*forayv1.BriefSection{section}, Basis: 2}
	d.report(id, &forayv1.Result{Output: &forayv1.Output{Written: written}})
}

func (d *driver) sees(id string) string {
	var ids []string
	for _, f := range d.task(id).Brief.Findings {
		ids = append(ids, f.Id)
	}
	return strings.Join(ids, " ")
}

func (d *driver) researchUntilTheOutline() {
	d.t.Helper()
	for !slices.Contains(d.running(), KindReport) {
		d.succeed(supported, d.running()[0])
	}
}

func sentences(run *forayv1.Run) (texts []string) {
	for _, section := range run.Brief.GetSections() {
		for _, s := range section.Sentences {
			texts = append(texts, s.Text)
		}
	}
	return texts
}

// outlinedMatrix has three subjects by two aspects, and its three sections are running.
func outlinedMatrix(t *testing.T) *driver {
	st := matrixStudy(3, "a", "b")
	st.Us = "S1"
	d := drive(t, creation(st, "m"))
	d.researchUntilTheOutline()
	d.outline(&forayv1.SectionPlan{Opening: true},
		&forayv1.SectionPlan{Heading: "B", Aspects: []string{"b"}, Question: "What else?"},
		&forayv1.SectionPlan{Rival: "S3"})
	d.expect("report_1", "report_2", "report_3")
	return d
}

func TestSectionsRunTogetherAndSeeOnlyTheirFindings(t *testing.T) {
	t.Parallel()
	d := outlinedMatrix(t)
	for id, want := range map[string]string{
		"report_1": "f1 f2 f3 f4 f5 f6", "report_2": "f2 f4 f6", "report_3": "f1 f2 f5 f6",
	} {
		if got := d.sees(id); got != want {
			t.Errorf("%s sees %s, want %s", id, got, want)
		}
	}
	d.write("report_3", "f5")
	d.write("report_2", "f2", "f99")
	d.write("report_1", "f1")
	run := d.View()
	want := []string{"report_1 on f1", "report_2 on f2", "report_3 on f5"}
	if run.Status != runComplete || !slices.Equal(sentences(run), want) || run.Brief.Title != "Title" {
		t.Errorf("the run is %v with %v", run.Status, run.Brief)
	}
	if len(run.Takeaways) != 1 || run.Takeaways[0].Text != want[0] {
		t.Errorf("the takeaways are %v", run.Takeaways)
	}
}

func TestAnOutlineHasOneRoundOfResearch(t *testing.T) {
	t.Parallel()
	d := drive(t, creation(&forayv1.Study{Goal: "g"}, "m"))
	d.report("plan", &forayv1.Result{Output: &forayv1.Output{Proposal: searches("one", "two")}})
	d.researchUntilTheOutline()
	if !d.task(KindReport).Brief.Writing.MayResearch {
		t.Fatal("the outline may not ask for research")
	}
	var plans []*forayv1.SectionPlan
	for _, question := range []string{"ONE", "x", "X", "y", "z", "too many"} {
		plans = append(plans, &forayv1.SectionPlan{Heading: question, Question: question, Findings: []string{"f2"}})
	}
	d.outline(plans...)
	d.expect("search_outline_1", "search_outline_2", "search_outline_3")
	d.succeed(supported, d.running()...)
	d.succeed(supported, "summarize_outline_1", "summarize_outline_2")
	// Neither a lead nor a miss brings more.
	missed := answers(d.task("summarize_outline_3"), notFound)
	missed.Leads = []string{"more"}
	d.report("summarize_outline_3", &forayv1.Result{Output: missed})
	d.expect("report_1", "report_2", "report_3", "report_4", "report_5", "report_6")
	if got := d.sees("report_1") + ", " + d.sees("report_3") + ", " + d.sees("report_6"); got != "f1 f2, f2 f3, f2" {
		t.Errorf("the sections see %s", got)
	}

	d.step(func(b *Batch) { _ = b.Steer("and more", "u") })
	for _, id := range d.running() {
		d.write(id, "f2")
	}
	d.report("plan-2", &forayv1.Result{Output: &forayv1.Output{Proposal: searches("three")}})
	d.researchUntilTheOutline()
	if d.task(KindReport).Brief.Writing.MayResearch || d.View().Brief != nil {
		t.Fatalf("after a new plan, the outline is told %v, and the brief is %v",
			d.task(KindReport).Brief.Writing, d.View().Brief)
	}
	d.outline(&forayv1.SectionPlan{Heading: "x", Question: "a new one"})
	d.expect("report_7")
	if earlier := d.task("report_7").Brief.Writing.Earlier; earlier.GetSections()[0].Heading != "x" {
		t.Errorf("the section is offered %v", earlier)
	}
}

func TestAnOutlineAddsItsQuestionsToAMatrixThatAModelPlanned(t *testing.T) {
	t.Parallel()
	d := drive(t, creation(&forayv1.Study{Goal: "S1 or S2?"}, "m"))
	matrix := matrixStudy(2, "a")
	matrix.Aspects[0].Words = []string{"word"}
	proposal := &forayv1.Proposal{Subjects: matrix.Subjects, Aspects: matrix.Aspects}
	d.report("plan", &forayv1.Result{Output: &forayv1.Output{Proposal: proposal}})
	d.researchUntilTheOutline()
	d.outline(&forayv1.SectionPlan{Heading: "A", Aspects: []string{"a"}, Question: "A"},
		&forayv1.SectionPlan{Heading: "B", Question: "b"})
	d.expect("search_outline_1", "search_outline_2")
	if asked := questions(d.task("search_outline_2").Brief.Aspects); !slices.Equal(asked, []string{"b"}) {
		t.Errorf("the search is for %q", asked)
	}
	d.succeed(supported, "search_outline_1", "summarize_outline_1")
	d.report("search_outline_2",
		&forayv1.Result{Capped: true, StopReason: "cost", Failure: &forayv1.Failure{Message: "cap"}})
	if got := d.sees("report_1") + ", " + d.sees("report_2"); got != "f1 f3, f2 f4" {
		t.Errorf("the sections see %s", got)
	}
	want := []forayv1.FindingStatus{supported, supported, supported, outOfBudget}
	if got := statuses(d.finish()); !slices.Equal(got, want) {
		t.Errorf("the cells are %v", got)
	}
}

func TestAResumeWritesOnlyTheSectionThatFailed(t *testing.T) {
	t.Parallel()
	d := outlinedMatrix(t)
	d.write("report_1", "f1")
	d.write("report_3", "f5")
	d.report("report_2", &forayv1.Result{Failure: &forayv1.Failure{Message: "boom", Permanent: true}})
	if run := d.View(); run.Status != runPartial || len(sentences(run)) != 2 {
		t.Fatalf("the run is %v with %q", run.Status, sentences(run))
	}
	d.step(func(b *Batch) { b.Resume(Resumption{Limits: d.limits, Model: "m"}) })
	d.expect("report_2")
	d.write("report_2", "f2")
	if run := d.View(); run.Status != runComplete || len(sentences(run)) != 3 {
		t.Errorf("the run is %v with %q", run.Status, sentences(run))
	}
}

func TestAPinTakesOutTheSentencesThatRestOnItsCell(t *testing.T) {
	t.Parallel()
	d := outlinedMatrix(t)
	d.write("report_1", "f1", "f2")
	counted := &forayv1.BriefSection{
		Sentences: []*forayv1.Sentence{{Text: "counted", Citations: []*forayv1.Citation{{Derived: 1}}}},
		Derived: []*forayv1.Derived{{
			Aspect: "b", Unknown: []string{"S1"},
			Members: []*forayv1.Derived_Member{{Citation: &forayv1.Citation{Finding: "f4"}}},
		}},
	}
	d.report("report_2", &forayv1.Result{Output: &forayv1.Output{
		Written: &forayv1.WrittenBrief{Sections: []*forayv1.BriefSection{counted}},
	}})
	d.write("report_3", "f5")
	if got := sentences(d.View()); len(got) != 4 {
		t.Fatalf("got %q", got)
	}
	d.step(func(b *Batch) { _ = b.Pin(&forayv1.Pin{Subject: "S1", Aspect: "b", Value: "mine"}) })
	run := d.View()
	if !slices.Equal(sentences(run), []string{"report_1 on f1", "report_3 on f5"}) ||
		!strings.HasSuffix(run.Notices[0], ": 2.") {
		t.Errorf("got %q, and %q", sentences(run), run.Notices)
	}
}

func TestALowBudgetIsToldToTheOutlineAndATopUpWritesTheRest(t *testing.T) {
	t.Parallel()
	c := creation(matrixStudy(1, "a"), "m")
	c.Limits = limits(8000, 1e9, 1e6)
	d := drive(t, c)
	d.researchUntilTheOutline()
	if task := d.task(KindReport); !task.Brief.Writing.LowBudget {
		t.Fatalf("with %v, the outline is told %v", budget.Of(task.Grant), task.Brief.Writing)
	}
	d.report(KindReport, &forayv1.Result{Output: &forayv1.Output{Written: &forayv1.WrittenBrief{}}})
	more := Resumption{Limits: limits(1e6, 1e9, 1e6), Model: "m"}
	if d.Resumable(Resumption{Limits: d.limits, Model: "m"}) || !d.Resumable(more) {
		t.Fatal("only a higher cap should reopen the run")
	}
	d.step(func(b *Batch) { b.Resume(more) })
	d.expect(KindReport)
	if d.task(KindReport).Brief.Writing.LowBudget {
		t.Error("the budget is still called low")
	}
}
