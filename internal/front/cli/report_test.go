package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foray/foray/internal/runtime/journal"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestASummaryCountsWhatItDoesNotSpellOut(t *testing.T) {
	t.Parallel()
	run := &forayv1.Run{Id: "now", Since: "before"}
	for i := range mostChangesShown + 3 {
		cell := &forayv1.Finding{Subject: fmt.Sprint("Vendor ", i), Value: "$1"}
		run.Changes = append(run.Changes, &forayv1.Change{Before: cell, After: cell})
	}
	for i := range mostGapsShown + 2 {
		gap := &forayv1.Finding{Subject: fmt.Sprint("Vendor ", i), Status: forayv1.FindingStatus_FINDING_STATUS_BLOCKED}
		run.Findings = append(run.Findings, gap, gap)
	}
	var said strings.Builder
	r := newReporter(newInvocation(&said, &said), run, outputFlags{})
	r.showChanges()
	r.explainGaps()
	wantText(t, said.String(), "3 more changes: see the report.", "2 more gaps: see the report.")
}

// A run is read before its journals, which may by then hold later attempts.
func TestATraceTakesAnAttemptThatIsNewerThanItsRun(t *testing.T) {
	t.Parallel()
	var root branch
	pending := &forayv1.TaskState{Spec: &forayv1.TaskSpec{Id: "search-acme", Kind: "search"}}
	root.addTask(pending, &journal.Journal{Deliveries: []*journal.Delivery{{Attempt: 1}}})
	wantText(t, root.children[0].text, "search-acme", "running")
}
