package plan

import (
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestLostInputsAreMadeAgainOnceUntilAResume(t *testing.T) {
	d := drive(t, creation(matrixStudy(2, "a"), ""))
	lose := func() {
		d.report("summarize-s2", &forayv1.Result{
			Failure: &forayv1.Failure{Message: "gone", Code: forayv1.CodeInputLost, Permanent: true},
		})
	}
	d.succeed(supported, "search-s1", "search-s2", "summarize-s1")
	lose()
	d.expect("search-s2")
	d.succeed(supported, "search-s2")
	lose()
	if run := d.finish(); run.Status != runPartial {
		t.Fatalf("the run ended as %v", run.Status)
	}

	d.step(func(b *Batch) { b.Resume(Resumption{Limits: d.limits}) })
	lose()
	d.expect("search-s2")
	if run := d.finish(); run.Status != runComplete {
		t.Errorf("the resumed run ended as %v", run.Status)
	}
}
