package summarize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestReuse(t *testing.T) {
	t.Parallel()
	b := start(t, demomodel.Reader())
	const text = teamPrice + "\nSupport is included.\nLast updated 3 January 2026"
	first := b.one(b.task(priceBrief(), dossier(b.page("pricing", text))))
	first.Stale = true
	for name, c := range map[string]struct {
		text   string
		change func(*forayv1.Brief)
		reused bool
	}{
		"the same page":  {text, nil, true},
		"a new date":     {strings.Replace(text, "3 January", "10 February", 1), nil, true},
		"another order":  {"Support is included.\n" + teamPrice, nil, true},
		"a new price":    {strings.Replace(text, "$15", "$18", 1), nil, false},
		"a new sentence": {text + "\nPrices rise soon.", nil, false},
		"the quote gone": {"Support is included.", nil, false},
		"another type": {text, func(b *forayv1.Brief) {
			b.Aspects[0].Type = forayv1.AspectType_ASPECT_TYPE_NUMBER
		}, false},
		"another language": {text, func(b *forayv1.Brief) { b.Language = "de" }, false},
	} {
		brief := priceBrief(first)
		p := b.page("pricing", c.text)
		calls := b.server.Bill().Calls
		if c.change != nil {
			c.change(brief)
		}
		f := b.one(b.task(brief, dossier(p)))
		called := b.server.Bill().Calls > calls
		if f.Reused != c.reused || called == c.reused || f.Stale || f.Evidence[0].Sha256 != p.Sha256 {
			t.Errorf("%s: called the model: %v; got %v", name, called, f)
		}
	}
}

func TestNotFoundIsReusedAcrossAFollowUp(t *testing.T) {
	t.Parallel()
	b := start(t, says())
	one, two := b.page("a", "We like teams."), b.page("b", "Plans change.")
	brief := priceBrief(b.one(b.task(priceBrief(), dossier(one))))
	brief.FollowUp = true
	followed := b.one(b.task(brief, dossier(two)))
	f := b.one(b.task(priceBrief(followed), dossier(two, one)))
	if !f.Reused || status(f) != "not_found" || b.server.Bill().Calls != 2 {
		t.Errorf("after %d calls, got %v", b.server.Bill().Calls, f)
	}
}

func TestNotFoundIsNotReusedAfterASearchThatWasCutShort(t *testing.T) {
	t.Parallel()
	b := start(t, says())
	d := dossier(b.page("a", "We like teams."))
	first := b.one(b.task(priceBrief(), d))
	d.CutShort = "tool_calls"
	f := b.one(b.task(priceBrief(first), d))
	if status(first) != "not_found" || status(f) != "out_of_budget" || b.server.Bill().Calls != 1 {
		t.Errorf("after %d calls, got %v", b.server.Bill().Calls, f)
	}
}

func TestPassagesThatWereNotShownAreNotJudged(t *testing.T) {
	t.Parallel()
	b := start(t, says())
	var passages []*forayv1.Evidence
	for i := range 8 {
		passages = append(passages, b.page("p", fmt.Sprint("Page ", i, strings.Repeat(" words", 90))))
	}
	b.server.SetWindow(2600)
	narrow := b.one(b.task(priceBrief(), dossier(passages...)))
	b.server.SetWindow(0)
	f := b.one(b.task(priceBrief(narrow), dossier(passages...)))
	if status(narrow) != "not_found" || f.Reused || len(f.Judged) <= len(narrow.Judged) {
		t.Errorf("got %v, then %v", narrow, f)
	}
}
