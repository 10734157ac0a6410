package plan

import (
	"slices"
	"strings"
	"testing"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// driveWithWords is drive in a pool whose planner has a model.
func driveWithWords(t *testing.T, c *forayv1.Event_Created) *driver {
	d := &driver{State: &State{}, t: t, env: Env{Now: epoch, Kinds: kinds(8), RetryDelay: time.Second}}
	d.env.Kinds[KindPlan].Models = []*forayv1.Announcement_Model{{Name: "m"}}
	d.step(func(b *Batch) { b.Create(c) })
	return d
}

func wordsFor(question string, words ...string) *forayv1.Result {
	aspects := []*forayv1.Aspect{{Question: question, Words: words}}
	return &forayv1.Result{Output: &forayv1.Output{Proposal: &forayv1.Proposal{Aspects: aspects}}}
}

func (d *driver) wantWords(id string, want ...string) {
	d.t.Helper()
	var got []string
	for _, a := range d.task(id).Brief.Aspects {
		got = append(got, strings.Join(a.Words, "+"))
	}
	if !slices.Equal(got, want) {
		d.t.Fatalf("%s has the words %q, want %q", id, got, want)
	}
}

func TestWordsAreWrittenOnceForAspectsThatHaveNone(t *testing.T) {
	st := matrixStudy(2, "SSO?", "Price?")
	st.Aspects[1].Words = []string{"own"}
	d := driveWithWords(t, creation(st, "m"))
	d.expect("plan_words")
	d.wantWords("plan_words", "")
	result := wordsFor("SSO?", " SAML ", "saml", strings.Repeat("x", 500), "OIDC")
	proposal := result.Output.Proposal
	proposal.Aspects = append(proposal.Aspects, &forayv1.Aspect{Question: "Price?", Words: []string{"not asked for"}})
	d.report("plan_words", result)
	d.expect("search-s1", "search-s2")
	d.wantWords("search-s2", "SAML+OIDC", "own")
	if run := d.finish(); run.Status != runComplete || len(run.Notices) > 0 || len(st.Aspects[0].Words) > 0 {
		t.Errorf("the run is %v with notices %q, and the submitted study %v", run.Status, run.Notices, st)
	}

	again := creation(matrixStudy(1, "sso?", "Price?"), "m")
	again.Words = d.Words()
	rerun := driveWithWords(t, again)
	// The study no longer has the words that it gave itself.
	rerun.report("plan_words", wordsFor("Price?", "cost"))
	rerun.expect("search-s1")
	rerun.wantWords("search-s1", "SAML+OIDC", "cost")

	if kept := d.Inheritance(creation(matrixStudy(2, "SSO?", "Price?"), "m")); len(kept.Done) != 2 {
		t.Errorf("a fork that leaves the words out keeps %v", kept.Done)
	}
}

func TestNoWordsAreAskedForWithoutAModel(t *testing.T) {
	driveWithWords(t, creation(matrixStudy(1, "SSO?"), "")).expect("search-s1")
	drive(t, creation(matrixStudy(1, "SSO?"), "m")).expect("search-s1")
}

func TestRunGoesOnWithoutWords(t *testing.T) {
	for why, result := range map[string]*forayv1.Result{
		"no usable answer": {Output: &forayv1.Output{Text: "no usable answer"}},
		"crashed":          {Failure: &forayv1.Failure{Message: "crashed", Permanent: true}},
		"cap on cost":      {Output: &forayv1.Output{Text: "cap on cost"}, StopReason: "cost", Capped: true},
	} {
		d := driveWithWords(t, creation(matrixStudy(1, "SSO?"), "m"))
		d.report("plan_words", result)
		d.wantWords("search-s1", "")
		run := d.finish()
		if run.Status != runComplete || run.StopReason != "" || !strings.Contains(strings.Join(run.Notices, ""), why) {
			t.Errorf("%s: the run is %v (%s) with notices %q", why, run.Status, run.StopReason, run.Notices)
		}
	}
}

func TestReviewShowsWordsAndTakesEdits(t *testing.T) {
	st := matrixStudy(1, "SSO?")
	st.Review = &forayv1.Review{Plan: true}
	d := driveWithWords(t, creation(st, "m"))
	d.report("plan_words", wordsFor("SSO?", "SAML"))
	d.expect()
	if shown := Editable(d.View()).Aspects[0].Words; !slices.Equal(shown, []string{"SAML"}) {
		t.Fatalf("the review shows %q", shown)
	}
	edit := matrixStudy(1, "SSO?", "Price?", "Trial?")
	edit.Aspects[1].Words = []string{"typed"}
	d.step(func(b *Batch) {
		if _, err := b.Answer("", &forayv1.AnswerWaitRequest{Verdict: approved, Edit: edit}); err != nil {
			t.Fatal(err)
		}
	})
	d.report("plan_words-2", wordsFor("Trial?", "14 days"))
	d.wantWords("search-s1", "SAML", "typed", "14 days")
}

func TestPlannerGivesWordsWithItsPlan(t *testing.T) {
	d := driveWithWords(t, creation(&forayv1.Study{Goal: "Why tides?"}, "m"))
	proposal := searches("moon")
	proposal.Tasks[0].Words = []string{"gravity"}
	d.report("plan", &forayv1.Result{Output: &forayv1.Output{Proposal: proposal}})
	d.wantWords("moon", "gravity")
	d.succeed(supported, "moon")
	d.succeed(forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND, "moon_summary")
	d.wantWords("again-moon_summary-search", "gravity")
}

func TestExhaustedSourcesGetNoFollowUp(t *testing.T) {
	d := drive(t, creation(matrixStudy(1, "SSO?"), "m"))
	d.report("search-s1", &forayv1.Result{Output: &forayv1.Output{Artifact: "dossier", Exhausted: true}})
	d.succeed(forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND, "summarize-s1")
	d.expect("report")
}
