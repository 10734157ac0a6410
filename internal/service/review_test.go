package service

import (
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestWhoMayApprove(t *testing.T) {
	run := &forayv1.Run{Authors: []string{"ann", "bo"}}
	chosen, required := &forayv1.Wait{}, &forayv1.Wait{Required: true}
	objected := &forayv1.Wait{RejectedBy: []string{"bo"}}
	for _, c := range []struct {
		Caller
		chosen, required, objected bool
	}{
		{Caller{Name: "ann", Role: Admin}, true, false, false},
		{Caller{Name: "ann", Role: Admin, SelfReview: true}, true, true, true},
		{Caller{Name: "Ann", Role: Admin}, true, false, false},
		{Caller{Name: "bo", Role: Review}, true, false, true},
		{Caller{Name: "cy", Role: Review}, true, true, true},
		{Caller{Name: "webhook", Role: Webhook}, true, true, true},
		{Caller{Name: "webhook", Role: Webhook, Studies: []string{"weekly"}}, true, false, false},
	} {
		for w, want := range map[*forayv1.Wait]bool{chosen: c.chosen, required: c.required, objected: c.objected} {
			if err := c.mayApprove(run, w); (err == nil) != want {
				t.Errorf("%+v, approving {%v}: %v", c.Caller, w, err)
			}
		}
	}
}
