package plan

import (
	"fmt"
	"slices"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestNoticesBeyondTheLimitAreCounted(t *testing.T) {
	d := drive(t, creation(matrixStudy(1, "a"), "m"))
	d.step(func(b *Batch) {
		for i := range maxNotices + 3 {
			b.Notice(fmt.Sprint(i))
		}
	})
	if got := d.View().Notices[maxNotices:]; !slices.Equal(got, []string{"Further notices left out: 3."}) {
		t.Errorf("the list ends with %q", got)
	}
}

func TestTheNoticesOfAReplacedSectionGoWithIt(t *testing.T) {
	d := drive(t, creation(&forayv1.Study{Goal: "g"}, "m"))
	d.report("plan", &forayv1.Result{Output: &forayv1.Output{Proposal: searches("one")}})
	d.researchUntilTheOutline()
	d.outline(&forayv1.SectionPlan{Opening: true})
	d.step(func(b *Batch) { _ = b.Steer("and more", "u") })
	d.report("report_1", &forayv1.Result{Output: &forayv1.Output{Notices: []string{"The answer was not checked."}}})
	d.report("plan-2", &forayv1.Result{Output: &forayv1.Output{Proposal: searches("two")}})
	if run := d.finish(); len(run.Notices) > 0 {
		t.Errorf("the run still says %q", run.Notices)
	}
}
