package main

import (
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers/workertest"
)

const (
	supported = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED
	excerpt   = forayv1.FindingStatus_FINDING_STATUS_EXCERPT
	failed    = forayv1.FindingStatus_FINDING_STATUS_FAILED
)

func TestFactcheck(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]forayv1.FindingStatus{
		`{"quote": "We pay Acme $12 per seat per month", "answer": "$12 per seat"}`: supported,
		`{"quote": "We pay Acme $12 per seat per month", "answer": "$9 per seat"}`:  excerpt,
		`{"quote": "Acme gives it to us for $9 per seat", "answer": "$9 per seat"}`: failed,
		`{"quote": "", "answer": ""}`: forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND,
	} {
		got := workertest.Run(t, spec, workertest.Goal("What do we pay Acme?"), workertest.Says(reply))
		if len(got.Findings) != 1 || got.Findings[0].Status != want {
			t.Errorf("for the reply %s the findings are %v; want one that is %v", reply, got.Findings, want)
		}
		if !strings.Contains(got.Prompts[0], "supplier since 2019") {
			t.Errorf("the model was not shown the record: %s", got.Prompts[0])
		}
	}
}

func TestEachAspectIsAskedInTheFormOfItsType(t *testing.T) {
	t.Parallel()
	aspects := []*forayv1.Aspect{
		{Question: "Did they pass?", Type: forayv1.AspectType_ASPECT_TYPE_YES_NO},
		{Question: "What do we pay?"},
	}
	task := &forayv1.Task{Brief: &forayv1.Brief{Subject: &forayv1.Subject{Name: "Birch"}, Aspects: aspects}}
	got := workertest.Run(t, spec, task,
		workertest.Says(`{"quote": "Birch failed our audit", "answer": "No, they failed"}`),
		workertest.Says(`{"quote": "", "answer": ""}`))
	if len(got.Findings) != 2 || got.Findings[0].TypedValue == nil ||
		!strings.Contains(got.Prompts[0], `begin with "Yes"`) {
		t.Errorf("the findings are %v, after %q", got.Findings, got.Prompts)
	}
}
