package service

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// A new operation that changes something fails this test until someone has looked at who may call it.
func TestWhoMayCallEachOperationThatChangesSomething(t *testing.T) {
	type access struct {
		Needs right
		Owned bool
	}
	want := map[string]access{
		"SubmitRun":       {toRun, false},
		"ForkRun":         {toRun, false},
		"SaveStudy":       {toRun, false},
		"DeleteStudy":     {toRun, false},
		"PauseStudy":      {toRun, false},
		"RunStudy":        {toAskForStudies, false},
		"SetStudyAddress": {toRun, false},
		"RemovePerson":    {toChangeAny, false},
		"GetAccessAudit":  {toChangeAny, false},
		"CancelRun":       {toRun, true},
		"DeleteRun":       {toRun, true},
		"PauseRun":        {toRun, true},
		"ResumeRun":       {toRun, true},
		"SteerRun":        {toRun, true},
		"AnswerWait":      {toRun, true},
		"PinCell":         {toRun, true},
		"ForgetMemory":    {toChangeAny, false},
		"ReceiveWebhook":  {toSendWebhooks, false},
	}
	got := map[string]access{}
	methods := forayv1.File_foray_v1_api_proto.Services().ByName("ForayService").Methods()
	for i := range methods.Len() {
		method := methods.Get(i)
		if r := ruleOf(method); r.needs != toRead {
			got[string(method.Name())] = access{r.needs, len(r.owners) > 0}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for name := range exceptions {
		if methods.ByName(name) == nil {
			t.Errorf("%s is no operation", name)
		}
	}
}
