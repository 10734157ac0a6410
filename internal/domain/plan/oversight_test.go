package plan

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestWhoeverShapesARunIsAnAuthor(t *testing.T) {
	c := creation(reviewed(matrixStudy(1, "a"), &forayv1.Review{Plan: true}), "m")
	c.User = "ann"
	c.Labels = map[string]string{LabelStartedBy: "bo"}
	d := drive(t, c)
	d.step(func(b *Batch) { _ = b.Steer("in Europe", "cy") })
	d.step(func(b *Batch) { _ = b.Pause("not an author") })
	d.step(func(b *Batch) { b.Resume(Resumption{User: "nor this", Model: "m", Limits: d.limits}) })
	if err := d.answer(&forayv1.AnswerWaitRequest{Verdict: approved, Edit: Editable(d.View())}); err != nil {
		t.Fatal(err)
	}
	d.step(func(b *Batch) { _ = b.Pin(&forayv1.Pin{Subject: "S1", Aspect: "a", Value: "1", User: "di"}) })
	if got := d.Summary().Authors; !slices.Equal(got, []string{"ann", "bo", "cy", "kim", "di"}) {
		t.Errorf("the authors are %q", got)
	}
}

func TestExpiryDoesNotOverruleARejection(t *testing.T) {
	review := &forayv1.Review{Kinds: []string{KindSearch}, Expire: durationpb.New(time.Hour), ApproveOnExpiry: true}
	c := creation(reviewed(matrixStudy(1, "a"), review), "m")
	c.User = "ann"
	d := drive(t, c)
	d.say("w1", rejected, "not that site")
	d.finish()
	d.step(func(b *Batch) { b.Resume(Resumption{User: "ann", Model: "m", Limits: d.limits}) })
	w, kim := d.View().Waits[0], []string{"kim"}
	if !slices.Equal(w.RejectedBy, kim) || w.OnExpiry != rejected || !slices.Equal(d.Objectors(), kim) {
		t.Fatalf("after the resume it waits for %v, and the objectors are %q", w, d.Objectors())
	}
	d.say("w2", approved, "")
	if got := d.Objectors(); got != nil {
		t.Errorf("after the approval, the objectors are %q", got)
	}
}
