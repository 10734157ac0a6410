package summarize_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const cards = `<h1>Pricing</h1><div class="plans">
<div><h3>Free</h3><p>$0 a month</p><ul><li>One board</li></ul></div>
<div><h3>Solo</h3><p>$7 a month</p><ul><li>Ten boards</li></ul></div>
<div><h3>Team</h3><p>$14 a seat a month</p><ul><li>$11 a seat a month, billed annually</li></ul></div>
<div><h3>Max</h3><p>$30 a month</p><ul><li>Audit log</li></ul></div></div>`

var (
	allPlans  = &forayv1.Aspect{Question: "What are all the plans and their prices?"}
	fourPlans = []said{
		{quotes: "$0", value: "Free $0/month"},
		{quotes: "$7", value: "Solo $7/month"},
		{quotes: "$14", value: "Team $14/seat/month"},
		{quotes: "$30", value: "Max $30/month"},
	}
	wrongMax = append(fourPlans[:3:3], said{quotes: "$30", value: "Max $35/month"})
)

// inTurn gives the first request for answers to one script, and all else to another.
func inTurn(first, later demomodel.Script) demomodel.Script {
	var asked atomic.Bool
	return func(r llmtest.Request) llmtest.Response {
		if demomodel.KindOf(r) == demomodel.Extract && !asked.Swap(true) {
			return first(r)
		}
		return later(r)
	}
}

func TestAnAnswerKeepsAllItsPartsEachWithItsOwnQuote(t *testing.T) {
	t.Parallel()
	f := start(t, says(fourPlans...)).ask(allPlans, []string{cards})
	if status(f) != "supported" || f.Partial || len(f.Parts) != 4 || len(f.Evidence) != 4 {
		t.Fatalf("got %v", f)
	}
	for i, p := range f.Parts {
		name, _, _ := strings.Cut(p.Value, " ")
		if e := f.Evidence[p.Evidence[0]]; !strings.Contains(e.Quote, fourPlans[i].quotes) || e.Place.Card != name {
			t.Errorf("%q rests on %v", p.Value, e)
		}
	}
}

func TestARefusedPartGetsOneMoreTry(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		second  demomodel.Script
		parts   int
		partial bool
	}{
		"mended":    {says(fourPlans...), 4, false},
		"repeated":  {says(wrongMax...), 3, true},
		"left out":  {says(fourPlans[:3]...), 3, true},
		"replaced":  {says(append(fourPlans[:3:3], said{quotes: "$11", value: "Team $11/month"})...), 4, true},
		"made less": {says(fourPlans[:1]...), 3, true},
		"no reply":  {replacing(demomodel.Extract, llmtest.Response{Text: "?"}, says()), 3, true},
	} {
		b := start(t, inTurn(says(wrongMax...), c.second))
		f := b.ask(allPlans, []string{cards})
		if status(f) != "supported" || len(f.Parts) != c.parts || f.Partial != c.partial || strings.Contains(f.Value, "35") {
			t.Errorf("%s: got %v", name, f)
		}
		if c.partial && (len(f.Refused) != 1 || f.Refused[0].Evidence[0].Quote != "$30 a month") {
			t.Errorf("%s: the refusals are %v", name, f.Refused)
		}
		if again := b.server.Requests()[2].Text(); !strings.Contains(again, "Max $35/month: a number of the answer") {
			t.Errorf("%s: the second try was not told why:\n%s", name, again)
		}
	}
}

func TestARefusalIsNotUndoneBySayingTheSameAgain(t *testing.T) {
	t.Parallel()
	against := llmtest.Response{Text: `{"verdicts":[{"claim":1,"supported":false,"why":"another plan"}]}`}
	b := start(t, replacing(demomodel.Check, against, says(fourPlans[0])))
	f := b.ask(allPlans, []string{cards})
	requests := b.server.Requests()
	if status(f) != "excerpt" || len(requests) != 3 || !strings.Contains(requests[2].Text(), "(another plan)") {
		t.Errorf("after %d calls, got %v", len(requests), f)
	}
}

func TestAnAnswerThatTheModelCallsIncompleteIsPartial(t *testing.T) {
	t.Parallel()
	f := start(t, edited(says(fourPlans...), `"complete":true`, `"complete":false`)).ask(allPlans, []string{cards})
	if status(f) != "supported" || !f.Partial || f.Reason == "" {
		t.Errorf("got %v", f)
	}
}

func TestAListFromAPageThatDidNotFitIsPartialAndAskedAgain(t *testing.T) {
	t.Parallel()
	b := start(t, demomodel.Answering(func(q demomodel.Question) (parts []demomodel.Part) {
		for _, l := range q.Lines {
			if strings.HasPrefix(l.Text, "Plan ") {
				parts = append(parts, demomodel.Part{Lines: []int{l.Number}, Value: l.Text})
			}
		}
		return parts
	}))
	long := strings.Repeat("<p>Some words about other things.</p>", 400)
	pages := []string{"<p>Plan prices: Solo is $7.</p><p>Plan Duo is $9.</p>" + long + "<p>Plan Max is $30.</p>"}
	b.server.SetWindow(3500)
	cut := b.ask(allPlans, pages)
	b.server.SetWindow(0)
	if whole := b.ask(allPlans, pages, cut); !cut.Partial || whole.Partial || whole.Reused || len(whole.Parts) != 3 {
		t.Errorf("got %v, then %v", cut, whole)
	}
}

func TestARefusedAnswerIsShownWithItsOwnQuote(t *testing.T) {
	t.Parallel()
	aspect := &forayv1.Aspect{Question: "What does the Team plan cost?"}
	f := start(t, says(said{quotes: "Audit log", value: "$99"})).ask(aspect, []string{cards})
	if status(f) != "excerpt" || f.Evidence[0].Quote != "Audit log" || len(f.Refused) != 1 || f.Refused[0].Value != "$99" {
		t.Errorf("got %v", f)
	}
}

func TestCodeDoesTheSums(t *testing.T) {
	t.Parallel()
	aspect := &forayv1.Aspect{Question: "What would 25 seats cost a year?", Type: forayv1.AspectType_ASPECT_TYPE_PRICE}
	b := start(t, says(said{quotes: "$14", value: "${} per year", formula: "14 * 25 * 12"}))
	f := b.ask(aspect, []string{cards})
	if f.Value != "$4,200 per year" || f.Formula != "14 * 25 * 12" || f.Origin != forayv1.Origin_ORIGIN_DERIVED ||
		f.TypedValue.GetPrice().GetAmount() != 4200 || status(f) != "supported" {
		t.Errorf("got %v", f)
	}
	if check := b.server.Requests()[1].Text(); !strings.Contains(check, "by the formula 14 * 25 * 12") {
		t.Errorf("the check was not shown the formula:\n%s", check)
	}
	if again := b.ask(aspect, []string{cards}, f); !again.Reused || again.Formula != f.Formula {
		t.Errorf("an unchanged page gave %v", again)
	}
}

func TestTheChecksSeeAFootnoteAndALeadIn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ page, quote, value, context string }{
		{
			`<p>Team is $3.67 a month for the first 12 months*</p><p>Try it.</p><p>* When you pay yearly.</p>`,
			"$3.67", "$3.67 per month for the first 12 months, billed yearly", "When you pay yearly",
		},
		{
			`<p>Only the Licensor may:</p><ul><li>audit the books;</li><li>assign this agreement.</li></ul>`,
			"assign this", "The Licensor may assign it", "Only the Licensor may:",
		},
	} {
		b := start(t, says(said{quotes: c.quote, value: c.value}))
		f := b.ask(&forayv1.Aspect{Question: "What are the terms?"}, []string{c.page})
		if status(f) != "supported" || !strings.Contains(b.server.Requests()[1].Text(), c.context) {
			t.Errorf("got %v", f)
		}
	}
}

func TestEachFieldOfAPlanHasItsEvidence(t *testing.T) {
	t.Parallel()
	b := start(t, says(
		said{quotes: "$7", value: "$7 a month", row: "Solo", column: "Billed monthly"},
		said{quotes: "$14", value: "$14 a seat a month", row: "Team", column: "billed monthly"},
		said{quotes: "$11", value: "$11 a seat a month", row: "Team", column: "Billed annually"},
		said{quotes: "$30", value: "$30 a month", row: "Solo", column: "Billed annually"},
		said{quotes: "$30", value: "$30 a month", row: "Max", column: "Colour"},
	))
	f := b.ask(&forayv1.Aspect{Question: "Plans?", Type: forayv1.AspectType_ASPECT_TYPE_PLANS}, []string{cards})
	rows := f.TypedValue.GetTable().GetRows()
	if len(rows) != 2 || !f.Partial || len(f.Refused) != 2 || rows[0].Cells[2].Value != "" {
		t.Fatalf("got %v", f)
	}
	annual := rows[1].Cells[2]
	if rows[1].Cells[0].Value != "Team" || annual.TypedValue.GetPrice().GetAmount() != 11 ||
		!strings.HasPrefix(f.Evidence[annual.Evidence[0]].Quote, "$11") {
		t.Errorf("got %v", rows[1])
	}
}

func TestAFieldCannotComeFromAnotherPlansCardOrColumn(t *testing.T) {
	t.Parallel()
	const table = `<table><tr><th>Plan<th>Solo<th>Max<tr><td>Price<td>$7 a month<td>$30 a month</table>`
	for _, source := range []string{cards, table} {
		b := start(t, says(
			said{quotes: "$30||$7", value: "$30 a month", row: "Solo", column: "Billed monthly"},
			said{quotes: "$30", value: "$30 a month", row: "Max", column: "Billed monthly"},
		))
		f := b.ask(&forayv1.Aspect{Question: "Plans?", Type: forayv1.AspectType_ASPECT_TYPE_PLANS}, []string{source})
		if rows := f.TypedValue.GetTable().GetRows(); len(rows) != 1 || rows[0].Cells[0].Value != "Max" || !f.Partial {
			t.Errorf("got %v", f)
		}
		// Nor if the answer leaves that plan out.
		b = start(t, says(said{quotes: "$30||$7", value: "$30 a month", row: "Solo", column: "Billed monthly"}))
		f = b.ask(&forayv1.Aspect{Question: "Plans?", Type: forayv1.AspectType_ASPECT_TYPE_PLANS}, []string{source})
		if f.TypedValue != nil || len(f.Refused) != 1 {
			t.Errorf("without the other plan, got %v", f)
		}
	}
}

func TestTwoPagesThatDisagreeOnAFieldConflict(t *testing.T) {
	t.Parallel()
	b := start(t, says(
		said{quotes: "$30", value: "$30 a month", row: "Max", column: "Billed monthly"},
		said{quotes: "$45", value: "$45 a month", row: "Max", column: "Billed monthly"},
	))
	plans := &forayv1.Aspect{Question: "Plans?", Type: forayv1.AspectType_ASPECT_TYPE_PLANS}
	if f := b.ask(plans, []string{cards, "<p>Max is $45 a month.</p>"}); status(f) != "conflicting" {
		t.Errorf("got %v", f)
	}
}

func TestAResultWithoutAFormulaIsRefused(t *testing.T) {
	t.Parallel()
	if f := start(t, says(said{quotes: "$14", value: "{}% off"})).ask(allPlans, []string{cards}); status(f) != "excerpt" {
		t.Errorf("got %v", f)
	}
}

func TestPricesThatTradePlacesAreAskedAgain(t *testing.T) {
	t.Parallel()
	const layout = "<p>Team</p><p>For all</p><p>Only %s a month</p><p>Max</p><p>For all</p><p>Only %s a month</p>"
	b := start(t, says(said{quotes: "$14", value: "$14 a month"}))
	before := b.ask(allPlans, []string{fmt.Sprintf(layout, "$14", "$30")})
	if after := b.ask(allPlans, []string{fmt.Sprintf(layout, "$30", "$14")}, before); after.Reused {
		t.Errorf("got %v", after)
	}
}

func TestAListOnALongPage(t *testing.T) {
	t.Parallel()
	b := start(t, demomodel.Answering(func(q demomodel.Question) (parts []demomodel.Part) {
		for _, l := range q.Lines {
			if strings.HasPrefix(l.Text, "Town") {
				parts = append(parts, demomodel.Part{Lines: []int{l.Number}, Value: l.Text})
			}
		}
		return parts
	}))
	regions := &forayv1.Aspect{Question: "Which regions are offered?"}
	withTowns := func(n int) []string {
		text := "<h1>Manual</h1><h2>Hosting</h2><p>These regions are offered.</p>"
		for i := range n {
			text += fmt.Sprintf("<p>Town %d has racks. %s</p>", i, strings.Repeat("It is a fine place. ", 20))
		}
		return []string{text + "<h2>Other</h2>" + strings.Repeat("<p>Some words about other things.</p>", 2500)}
	}
	if f := b.ask(regions, withTowns(30)); !f.Partial || len(f.Parts) == 30 {
		t.Errorf("a list that was cut has %d parts, and partial is %t", len(f.Parts), f.Partial)
	}
	two := b.ask(regions, withTowns(2))
	if same := b.ask(regions, withTowns(2), two); two.Partial || !same.Reused {
		t.Errorf("got %v, then %v", two, same)
	}
	if grown := b.ask(regions, withTowns(3), two); len(grown.Parts) != 3 {
		t.Errorf("a list that grew is %q", grown.Value)
	}
}

func TestEveryPassageThatTheAgentFoundIsRead(t *testing.T) {
	t.Parallel()
	b := start(t, says(said{quotes: "$15", value: "$15 per seat per month"}))
	d := b.site(nil, strings.Repeat("<p>Some words about other things.</p>", 2500))
	var passages []*forayv1.Evidence
	for i := range 40 {
		passages = append(passages, b.page(fmt.Sprint(i), strings.Repeat("Nothing here. ", 40)))
	}
	d.Selections = dossier(append(passages, b.page("pricing", teamPrice))...).Selections
	d.Selections[0].Picked = true
	if f := b.one(b.task(priceBrief(), d)); status(f) != "supported" {
		t.Errorf("got %v", f)
	}
}

func TestAPassageThatWasCrowdedOutIsNewOnlyToAFollowUp(t *testing.T) {
	t.Parallel()
	b := start(t, says())
	d := b.site(nil, strings.Repeat("<p>Some words about other things.</p>", 2500))
	var passages []*forayv1.Evidence
	for i := range 16 {
		passages = append(passages, b.page(fmt.Sprint(i), fmt.Sprint(i, strings.Repeat("料金について", 90))))
	}
	d.Selections = dossier(passages...).Selections
	brief := priceBrief(b.one(b.task(priceBrief(), d)))
	if f := b.one(b.task(brief, d)); !f.Reused {
		t.Errorf("a rerun gave %v", f)
	}
	brief.FollowUp = true
	b.one(b.task(brief, d))
	if b.server.Bill().Calls != 2 {
		t.Errorf("with the follow-up there were %d calls", b.server.Bill().Calls)
	}
}

func TestShortSourcesAreReadWholeAndAnyEditIsSeen(t *testing.T) {
	t.Parallel()
	aspect := &forayv1.Aspect{Question: "Can staff sign in with company accounts?", Words: []string{"OIDC"}}
	b := start(t, demomodel.Answering(func(q demomodel.Question) []demomodel.Part {
		if n := q.Lines.With("SAML"); n > 0 {
			return []demomodel.Part{{Lines: []int{n}, Value: "Yes"}}
		}
		return nil
	}))
	before := []string{cards, "<p>We are fond of boards.</p>"}
	silent := b.ask(aspect, before)
	if status(silent) != "not_found" || len(silent.Searched.GetRead()) != 2 || silent.Searched.Words[0] != "OIDC" {
		t.Errorf("got %v", silent)
	}
	if same := b.ask(aspect, before, silent); !same.Reused {
		t.Errorf("unchanged pages gave %v", same)
	}
	if f := b.ask(aspect, []string{cards, before[1] + "<p>SAML is here.</p>"}, silent); status(f) != "supported" {
		t.Errorf("a new line with none of the question's words gave %v", f)
	}
}

func TestWithoutAModelTheCardOrRowThatMatchedIsShown(t *testing.T) {
	t.Parallel()
	const table = `<table><tr><th>Feature<th>Solo<th>Team<tr><td>Export<td>Yes<td>Yes<tr><td>Sandbox<td>No<td>Yes</table>`
	b := start(t, nil)
	for question, want := range map[string]string{
		"Is there an audit log?": "Max: $30 a month · Audit log",
		"Is there a sandbox?":    "Sandbox | Solo: No | Team: Yes",
	} {
		if f := b.ask(&forayv1.Aspect{Question: question}, []string{cards, table}); f.Value != want {
			t.Errorf("%s: got %q", question, f.Value)
		}
	}
}
