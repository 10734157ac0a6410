package deliver_test

import (
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/discovery"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const digest = forayv1.SendContent_SEND_CONTENT_DIGEST

func TestADigestLeadsWithWhatIsImportant(t *testing.T) {
	t.Parallel()
	run := matrix("Price?", "$15", "Acme", "Birch", "Cedar")
	run.Changes[0].Kind = forayv1.ChangeKind_CHANGE_KIND_EDIT
	run.Changes[1].Prices = []*forayv1.PriceMove{{Before: 14, After: 15, Currency: "USD"}}
	run.Changes[2].Prices = []*forayv1.PriceMove{{Before: 12, After: 15, Currency: "USD"}}
	run.PageChanges = []*forayv1.PageChange{
		{After: "a new tagline"}, {After: "a setup fee", Important: true}, {After: "a new plan", Watched: true},
	}
	got, _ := newRig(t, "slack", nil).send(task(1, digest, run))
	rest := got.body
	for _, next := range []string{"3 changes, 3 page edits", "a new plan", "Cedar", "Birch", "Acme", "fee", "tagline"} {
		var found bool
		_, rest, found = strings.Cut(rest, next)
		if !found {
			t.Fatalf("%q is missing or out of order in %s", next, got.body)
		}
	}
}

func TestADigestSaysNoChangesOnlyIfAllWasChecked(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*forayv1.Run){
		"No changes":                  func(*forayv1.Run) {},
		"Nothing to compare with yet": func(run *forayv1.Run) { run.Since = "" },
		"1 answer not checked; no change in the rest": func(run *forayv1.Run) {
			run.Findings[0].Stale = true
		},
		"search for new vendors cut short; no change in the rest": func(run *forayv1.Run) {
			run.Discovery = &forayv1.Discovery{StopReason: discovery.StopSearchFailed}
		},
		"1 page not compared; no change in the rest": func(run *forayv1.Run) {
			run.PageCheck = &forayv1.PageCheck{Unchecked: []*forayv1.Unread{{Url: "/terms", Reason: "HTTP 503"}}}
		},
	} {
		run := prices()
		run.Changes = nil
		run.Discovery = &forayv1.Discovery{StopReason: discovery.StopNothingNew}
		spoil(run)
		got, _ := newRig(t, "webhook", nil).send(task(1, digest, run))
		holds(t, got.body, `"type":"run.digest"`, `"summary":"`+want+`"`)
	}
}
