package main

import (
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers/workertest"
)

func TestFactcheck(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]forayv1.FindingStatus{
		`{"quote": "We pay Acme $12 per seat per month", "answer": "$12 per seat"}`: forayv1.FindingStatus_FINDING_STATUS_SUPPORTED,
		`{"quote": "We pay Acme $12 per seat per month", "answer": "$9 per seat"}`:  forayv1.FindingStatus_FINDING_STATUS_EXCERPT,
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
