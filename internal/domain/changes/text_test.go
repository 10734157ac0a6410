package changes_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// judged returns after as a run would store it, with a model that gives one verdict for each earlier answer.
func judged(before, after *finding, same func(earlier string) bool) *finding {
	after = proto.CloneOf(after)
	verdicts := map[*finding]bool{}
	for _, earlier := range changes.ToJudge(before, after) {
		verdicts[earlier] = same(earlier.Value)
	}
	after.Comparison = changes.Record(before, after, verdicts)
	return after
}

func always(string) bool { return true }

func said(answer string) *finding { return cell(supported, "Details?", answer, "We say: "+answer) }

func changeOf(before, after *finding) *forayv1.Change {
	if all := changes.Between([]*finding{before}, []*finding{after}); len(all) > 0 {
		return all[0]
	}
	return nil
}

func TestWhoComparesTextAnswers(t *testing.T) {
	t.Parallel()
	const same, differs, model = "code: same", "code: changed", "model"
	for _, c := range []struct{ a, aQuote, b, bQuote, want string }{
		{"Frankfurt", "Hosted in Frankfurt.", "In the EU", "Hosted in  Frankfurt.", same},
		{"Frankfurt.", "Hosted in Frankfurt.", "frankfurt", "Our Frankfurt servers host it.", same},
		{"Raised $2 million", "We raised $2 million.", "Raised $2,000,000", "We raised $2,000,000.", same},
		{"$5k", "It is $5k.", "5 000 USD", "It is 5 000 USD.", same},
		{"3 Feb 2026", "Out on 3 Feb 2026.", "2026-02-03", "Shipped February 3rd, 2026.", same},
		{"Frankfurt", "Hosted in Frankfurt.", "Germany (Frankfurt)", "Our Frankfurt servers host it.", model},
		{"Frankfurt", "Hosted in Frankfurt.", "Dublin", "Hosted in Dublin.", model},
		{"Pro", "SSO is in Pro.", "Pro+", "SSO is in Pro+.", model},
		{"Up to 1,000 rows", "Up to 1,000 rows.", "1000 rows at most", "At most 1k rows.", model},
		{"12 USD monthly", "It is 12 USD monthly.", "$12.00/mo", "Pay $12.00/mo.", model},
		{"Supported", "Export is supported.", "Not supported", "Export isn't supported.", model},
		{"Team", "Team, at $12, has SSO.", "Team ($12)", "SSO comes with Team for $12.", model},
		{"Team", "Team has SSO.", "Team ($12)", "SSO comes with Team for $12.", differs},
		{"Enterprise", "SSO\t✗\t✗\t✓", "Team", "SSO\t✗\t✓\t✓", differs},
		{"A small quota", "You get 100 calls.", "A limited quota", "You get 50 calls.", differs},
		{"$12 a month", "It is $12 a month.", "Costs $12 a year", "It is $12 a year.", differs},
		{"Solo $5, Crew $9", "Solo $5, Crew $9", "Solo $9, Crew $5", "Solo $9, Crew $5", differs},
		{"Raised $2 million", "We raised $2 million.", "Raised $2 billion", "We raised $2 billion.", differs},
		{"30 days", "Notice is thirty (30) days.", "30 months", "Notice is thirty (30) months.", differs},
		{"$1 500", "It is $1 500.", "$2 500", "It is $2 500.", differs},
		{"$12", "It is $12.", "€12", "It is €12.", differs},
		{"-5%", "It grew -5%.", "5%", "It grew 5%.", differs},
		{"3.1", "It needs version 3.1.", "3.10", "It needs version 3.10.", differs},
		{"SOC 2", "We hold SOC 2.", "Has SOC 1", "We hold SOC 1.", differs},
		{"Up to 5 users", "Up to 5 users.", "At least 5 users", "At least 5 users.", differs},
	} {
		a, b := cell(supported, "Details?", c.a, c.aQuote), cell(supported, "Details?", c.b, c.bQuote)
		bothWays(t, "with no model: "+c.a+" / "+c.b, a, b, c.want != same)
		if asked := changes.ToJudge(a, b) != nil; asked != (c.want == model) {
			t.Errorf("%s / %s: a model is asked: %t; want %s", c.a, c.b, asked, c.want)
		}
		if got := changed(a, judged(a, b, always)); got != (c.want == differs) {
			t.Errorf("%s / %s: with a model that sees no difference, changed is %t", c.a, c.b, got)
		}
	}
}

func TestTheSameQuoteElsewhereIsOtherEvidence(t *testing.T) {
	t.Parallel()
	columns := func(names ...string) *forayv1.Place {
		place := &forayv1.Place{}
		for _, name := range names {
			place.Columns = append(place.Columns, &forayv1.Place_Column{Path: []string{name}})
		}
		return place
	}
	for name, pair := range map[string][2]*forayv1.Evidence{
		"heading": {{Context: "Enterprise"}, {Context: "Team"}},
		"card":    {{Place: &forayv1.Place{Card: "Enterprise"}}, {Place: &forayv1.Place{Card: "Team"}}},
		"column":  {{Place: columns("Team", "Enterprise")}, {Place: columns("Enterprise", "Team")}},
	} {
		a, b := cell(supported, "Which plan has SSO?", "Enterprise"), cell(supported, "Which plan has SSO?", "Team")
		pair[0].Quote = "SSO"
		pair[1].Quote = "SSO"
		a.Evidence = pair[:1]
		b.Evidence = pair[1:]
		bothWays(t, name, a, b, true)
	}
}

func TestAVerdictHoldsForItsOwnPair(t *testing.T) {
	t.Parallel()
	before := said("By email")
	after := judged(before, said("Through email"), always)
	if changed(before, after) {
		t.Error("a rewording is a change")
	}
	if c := changeOf(said("By post"), after); c.GetKind() != forayv1.ChangeKind_CHANGE_KIND_EDIT {
		t.Errorf("beside another run the change is %v", c)
	}
	other := said("By phone")
	other.Comparison = after.Comparison
	if !changed(before, other) {
		t.Error("a verdict was used for another answer")
	}
	if kept := judged(after, after, always); changed(before, kept) {
		t.Error("a finding that was reused lost its verdict")
	}
	differs := judged(before, said("By phone"), func(string) bool { return false })
	if c := changeOf(before, differs); c.GetKind() != forayv1.ChangeKind_CHANGE_KIND_JUDGED || c.DriftedFrom != "" {
		t.Errorf("the judged change is %v", c)
	}
}

func TestSlowDriftIsReportedOnce(t *testing.T) {
	t.Parallel()
	// The model takes neighbours for the same.
	steps := []string{"Always", "Nearly always", "Usually", "Often", "Sometimes"}
	place := map[string]int{}
	for i, step := range steps {
		place[step] = i
	}
	var reported []string
	last := said(steps[0])
	for i, step := range steps[1:] {
		// A week in which nothing is edited must not lose the first wording.
		last = judged(last, last, always)
		next := judged(last, said(step), func(earlier string) bool { return place[earlier] == i })
		if c := changeOf(last, next); c != nil {
			reported = append(reported, c.DriftedFrom+" → "+c.After.Value)
		}
		last = next
	}
	if got := strings.Join(reported, "; "); got != "Always → Usually; Usually → Sometimes" {
		t.Errorf("reported %q", got)
	}
}

func priced(texts ...string) *finding {
	f := cell(supported, "Price", strings.Join(texts, "; "), texts...)
	for _, text := range texts {
		typed := value.Parse(&forayv1.Aspect{Type: forayv1.AspectType_ASPECT_TYPE_PRICE}, text)
		f.Parts = append(f.Parts, &forayv1.Part{Value: text, TypedValue: typed})
	}
	f.TypedValue = f.Parts[0].TypedValue
	return f
}

func TestEveryPriceOfAnAnswerCounts(t *testing.T) {
	t.Parallel()
	before := priced("$12 per month", "$120 per year")
	bothWays(t, "the second price", before, priced("$12 per month", "$130 per year"), true)
	bothWays(t, "another order", before, priced("$120 a year", "$12 a month"), false)
}

func TestTheSizeOfAPriceChange(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		before, after *finding
		want          string
	}{
		{priced("$12 per seat per month"), priced("$15/user/mo"), "12 15 USD"},
		{priced("€30"), priced("€0"), "30 0 EUR"},
		{priced("$12 per month"), priced("€15 per month"), ""},
		{priced("$12 per month"), priced("$150 per year"), ""},
		{priced("$12 per month"), priced("$15 per seat per month"), ""},
		{priced("$12 per month, billed monthly"), priced("$10 per month, billed annually"), ""},
		{priced("$10 per 100 users"), priced("$15 per 1,000 users"), ""},
		{priced("$10-$20 per month"), priced("$12-$15 per month"), ""},
		{priced("$12 per month", "$120 per year"), priced("$12 per month", "$130 per year"), "120 130 USD"},
		{said("Team costs $3,600 a year"), said("Team costs $4,200 a year"), "3600 4200 USD"},
		{said("Team costs $12"), said("Solo costs $7"), ""},
		{said("$12 for 5 users"), said("$15 for 10 users"), ""},
		{said("14 days"), said("21 days"), ""},
		{priceList("a", "Solo $5", "Crew $9"), priceList("b", "Solo $5", "Crew $11", "Fleet $30"), "Crew Price 9 11 USD"},
	} {
		got := ""
		for _, m := range changeOf(c.before, c.after).Prices {
			got += strings.TrimSpace(fmt.Sprintln(m.Row, m.Column, m.Before, m.After, m.Currency))
		}
		if got != c.want {
			t.Errorf("%q → %q: got %q, want %q", c.before.Value, c.after.Value, got, c.want)
		}
	}
}
