package changes_test

import (
	"testing"

	"github.com/foray/foray/internal/domain/changes"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestAnotherVersionsChoiceOfPassageIsNoChange(t *testing.T) {
	t.Parallel()
	picked := func(extractor int32, text string) *forayv1.Finding {
		return &forayv1.Finding{
			Subject: "Acme", Aspect: "What does the plan cost?", Status: forayv1.FindingStatus_FINDING_STATUS_EXCERPT,
			Value: text, Evidence: []*forayv1.Evidence{{Quote: text, Extractor: extractor}},
		}
	}
	before := picked(0, "The Team plan costs $12 a month.")
	other := picked(5, "The Solo plan costs $5 a week.")
	if changes.Differ(before, other) || changes.Obstacle(before, other) == "" {
		t.Error("another passage is reported as a change, or as compared")
	}
	if raised := picked(5, "The Team plan costs $15 a month."); !changes.Differ(before, raised) {
		t.Error("a new price in the same sentence is not reported")
	}
}
