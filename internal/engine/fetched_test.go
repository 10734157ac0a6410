package engine_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/fetchdoc"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestAFetchStepShowsItsPage(t *testing.T) {
	t.Parallel()
	a := newArchive(t, "stream")
	a.large.Store(true)
	o := a.serve("default")
	a.research(o, "one", "", "acme")
	entries, err := o.Journal(t.Context(), "one", "search-acme", 1)
	a.must(err)
	i := slices.IndexFunc(entries, func(e *forayv1.JournalEntry) bool { return e.GetOutcome().GetStep() == 1 })
	shown := entries[i].GetOutcome().Response
	var doc fetchdoc.Document
	a.must(json.Unmarshal(shown, &doc))
	if !strings.Contains(doc.Page.Text(), "$12 a month") || len(doc.Page.Links) == 0 || doc.At.IsZero() ||
		!slices.Equal(doc.Sitemaps, []string{"http://acme.test/map.xml"}) {
		t.Errorf("the step shows %.500s", shown)
	}
}
