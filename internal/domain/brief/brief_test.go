package brief_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/ledger"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	price = &forayv1.Aspect{Question: "Price?", Type: forayv1.AspectType_ASPECT_TYPE_PRICE}
	sso   = &forayv1.Aspect{Question: "SSO?", Type: forayv1.AspectType_ASPECT_TYPE_YES_NO}
	names = []string{"Acme", "Birch", "Cedar", "Dune", "Elm"}
)

// column gives each subject an answer to an aspect, or none for "".
func column(findings []*forayv1.Finding, aspect *forayv1.Aspect, answers ...string) []*forayv1.Finding {
	for i, answer := range answers {
		f := &forayv1.Finding{
			Id: fmt.Sprint("f", len(findings)+1), Subject: names[i], Aspect: aspect.Question, Value: answer,
			Status: forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, TypedValue: value.Parse(aspect, answer),
		}
		if answer == "" {
			f.Status = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
		}
		findings = append(findings, f)
	}
	return findings
}

func described(all []*forayv1.Derived) string {
	var lines []string
	for _, d := range all {
		lines = append(lines, brief.Describe(d))
	}
	return strings.Join(lines, "\n")
}

func TestDerive(t *testing.T) {
	t.Parallel()
	const unlike = "left out, as code compares only plain amounts in one unit: "
	partial := column(nil, price, "$1 a month", "$9 a month", "$12 a month")
	partial[0].Partial = true
	for _, c := range []struct {
		findings []*forayv1.Finding
		want     []string
	}{
		{
			column(nil, sso, "Yes", "No", "Yes", "", "Yes"),
			[]string{"yes for 3 of 5 (Acme, Cedar, Elm); no for 1 of 5 (Birch); not known for 1 (Dune)"},
		},
		{
			column(nil, price, "$20 a month", "$9 a month", "$12 a month", "€5 a month", "$2 a month for 3 months, then $30"),
			[]string{"3 of 5 can be compared", "up: Birch 9 USD per month · Cedar 12", "median 12", unlike + "Dune, Elm"},
		},
		{
			column(nil, price, "$10 a month", "$8 a month", "$1 a month, introductory"),
			[]string{"the difference is 2 USD", "Acme is 25% higher, and Birch 20% lower", unlike + "Cedar"},
		},
		{partial, []string{"up: Birch 9", "not known for 1 (Acme)"}},
	} {
		got := described(brief.Derive(c.findings))
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%q lacks %q", got, want)
			}
		}
	}
	if got := brief.Derive(column(nil, price, "$10 a month", "$10 per user per month")); got != nil {
		t.Errorf("unlike prices are ranked: %s", described(got))
	}
}

func TestAGapHasOurPriceFirst(t *testing.T) {
	t.Parallel()
	for _, theirs := range []string{"$0", "$8 a month", "$20 a month"} {
		for _, us := range []string{"Acme", "Birch"} {
			gaps := brief.Gaps(column(nil, price, theirs, "$10 a month"), us)
			if len(gaps) != 1 || len(gaps[0].Members) != 2 || gaps[0].Members[0].Subject != us {
				t.Errorf("%s, for %s: %v", theirs, us, gaps)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	findings := column(nil, price, "$20 a month", "$9 a month", "$12 a month")
	findings = column(findings, sso, "Yes", "No", "Yes", "", "Yes")
	findings[3].Evidence = []*forayv1.Evidence{{Quote: "Sign in with Okta."}}
	findings[5].Value = "Yes, with 1GB of logs"
	l := ledger.New(&forayv1.Brief{
		Goal: "Choose a tool for a 25-person team in Lyon.", Findings: findings, Writing: &forayv1.Writing{Subjects: names},
	})
	// Each case is the ids, the sentence, and a word of its fault.
	for _, c := range [][3]string{
		{"f2", "For a 25-person team in Lyon, Birch costs $9 a month."},
		{"d1", "The cheapest is Birch, at $9 a month, and the median is $12 a month."},
		{"d2", "Three of five offer SSO, and for Dune it is not known."},
		{"f4", "Acme offers SSO through Okta."},
		{"f2", "For a 30-person team, Birch costs $9 a month.", "a number"},
		{"f2", "Birch costs $25 a month.", "currency"},
		{"f2", "Birch costs $9 a year.", "does not match"},
		{"f1 f2", "Acme costs $9 a month.", "does not match"},
		{"f2", "Birch costs less than Acme.", "no finding about it"},
		{"d1", "The median is $13 a month.", "a number"},
		{"d2", "Four of five offer SSO.", "does not match"},
		{"f4", "Acme offers SSO through Keycloak.", "Keycloak"},
		{"f4", "Acme offers SSO and SCIM.", "SCIM"},
		{"f4", "Zorblatt offers SSO too.", "Zorblatt"},
		{"f4", "Globex dominates the market.", "Globex"},
		{"f4", "Initech and Acme offer SSO.", "Initech"},
		{"f4", "Larger teams get SSO from Acme."},
		{"f4", "However, Acme offers SSO."},
		{"f6", "Cedar offers SSO with 1GB of logs."},
		{"f7", "Dune has no SSO.", "does not have"},
		{"", "All is well.", "no finding"},
	} {
		err := l.Check(&ledger.Draft{IDs: strings.Fields(c[0]), Text: c[1]})
		if (err == nil) != (c[2] == "") || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q [%s]: %v", c[1], c[0], err)
		}
	}
}

func TestAFlatPlanBelowAPricePerUserIsSurelyTheCheapest(t *testing.T) {
	t.Parallel()
	plans := &forayv1.Aspect{Question: "Plans?", Type: forayv1.AspectType_ASPECT_TYPE_PLANS}
	const table = "Solo (Billed monthly: %s); Team (Billed monthly: %s)"
	findings := column(nil, plans, fmt.Sprintf(table, "$7 a month", "$12 per user per month"),
		fmt.Sprintf(table, "$5 a month", "$9 per user per month"), fmt.Sprintf(table, "$4 per user per month", "$30 a month"))
	for _, f := range findings {
		f.TypedValue = value.ParsePin(plans, f.Value)
	}
	got := described(brief.Derive(findings))
	if !strings.Contains(got, "Birch (Solo) 5 USD per month · Acme (Solo) 7") ||
		!strings.Contains(got, "one unit: Cedar") {
		t.Errorf("got %s", got)
	}
}
