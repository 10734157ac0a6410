package evidence

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestLocate(t *testing.T) {
	t.Parallel()
	const text = "Plans\nWe don't offer a free tier. The Team plan costs $150 per\u00a0seat – billed yearly. Ask us.\n" +
		"SSO\tNot included\tIncluded\nPro\n$20\nNow [struck out: It was $30. Hurry] only $25.\n料金は月額1,200円です。無料体験があります。"
	const team = "The Team plan costs $150 per\u00a0seat – billed yearly."
	for quote, want := range map[string]string{
		"the team  plan costs $150 per seat - billed yearly": team,
		"“The Team plan … billed yearly.”":                   team,
		"The **Team** plan [...] per seat":                   team,
		"offer a free tier":                                  "We don't offer a free tier.",
		"We don’t offer":                                     "We don't offer a free tier.",
		"SSO | Not included":                                 "SSO\tNot included\tIncluded",
		"$20":                                                "Pro\n$20\nNow [struck out: It was $30. Hurry] only $25.",
		"It was $30.":                                        "Now [struck out: It was $30. Hurry] only $25.",
		"月額１,２００円":                                           "料金は月額1,200円です。",
		"costs $15":                                          "",
		"billed yearly ... The Team plan":                    "",
		"The Team plan is free":                              "",
		"a":                                                  "",
		"...":                                                "",
		"":                                                   "",
	} {
		if got, ok := Locate(quote, text); got != want || ok != (want != "") {
			t.Errorf("Locate(%q) = %q, want %q", quote, got, want)
		}
	}
	if got, ok := Locate("first words … last words", "First words "+strings.Repeat("and more ", 80)+"last words"); ok {
		t.Errorf("an ellipsis spanned %d characters", len(got))
	}
}

func FuzzChecks(f *testing.F) {
	f.Add("$12 … month", "Team costs $12 per month. [struck out: 3 May 2026")
	f.Add("İ½ 1.2.3k", "\xffİ½ 1.2.3k 十万円")
	f.Fuzz(func(t *testing.T, quote, text string) {
		got, ok := Locate(quote, text)
		if ok && (got == "" || !strings.Contains(text, got) || utf8.RuneCountInString(got) > MaxQuote) {
			t.Errorf("Locate returned %q", got)
		}
		for kind := range forayv1.AspectType_name {
			aspect := &forayv1.Aspect{Type: forayv1.AspectType(kind)}
			quotes := []*forayv1.Evidence{{Quote: text}}
			_ = Check(&forayv1.Finding{Value: quote, TypedValue: value.Parse(aspect, quote), Evidence: quotes}, aspect)
		}
	})
}

func TestOnPage(t *testing.T) {
	t.Parallel()
	page := []byte("Team costs $12. " + strings.Repeat("é", 601))
	sum := fmt.Sprintf("%x", sha256.Sum256(page))
	for quote, ok := range map[string]bool{
		"Team costs $12.": true, "team costs": false, " ": false,
		strings.Repeat("é", 600): true, strings.Repeat("é", 601): false,
	} {
		if err := OnPage(&forayv1.Evidence{Quote: quote, Sha256: sum}, page); (err == nil) != ok {
			t.Errorf("%.20q: %v", quote, err)
		}
	}
	if OnPage(&forayv1.Evidence{Quote: "Team", Sha256: sum}, page[:20]) == nil {
		t.Error("an altered page passed")
	}
}

func TestSupport(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		statement, source string
		want              error
	}{
		{"1000 users", "Up to 1,000 users", nil},
		{"1,000 users", "Bis zu 1.000 Nutzer", nil},
		{"1000 users", "jusqu'à 1\u202f000 utilisateurs", nil},
		{"1 user", "Up to 1,000 users", errNumber},
		{"€1,234.50", "1.234,5 €", nil},
		{"10 seats", "Ten seats are included", nil},
		{"twenty-five seats", "25 seats", nil},
		{"eleven seats", "Ten seats", errNumber},
		{"One of the few with SSO", "It has SSO", nil},
		{"2 TB", "2TB of storage", nil},
		{"2 TB", "2 GB of storage", errUnit},
		{"14 months", "a 14-day trial", errUnit},
		{"2,000,000 rows", "2 million rows", nil},
		{"2 million rows", "2 rows", errNumber},
		{"10,000 calls", "10k calls", nil},
		{"30 days", "三十日間の無料体験", nil},
		{"30,000 users", "３万人", nil},
		{"14 days", "١٤ يوما", nil},
		{"二十日間", "30 days", errNumber},
		{"第三方が一般に提供", "Offered by others", nil},
		{"15 seats", "150 seats", errNumber},
		{"5 seats", "2.5 seats", errNumber},
		{"version 4.2.1", "4.2.10 is out", errNumber},
		{"2026-02-17", "Released on February 17th, 2026", nil},
		{"17. Februar 2026", "2026年2月17日", nil},
		{"2026年2月17日", "17 Feb. 2026", nil},
		{"February 2026", "17/02/2026", nil},
		{"in 2026", "17.02.2026", nil},
		{"3 March 2026", "2026\nMarch 3: new calendar", nil},
		{"2026-03-02", "3 February 2026", errDate},
		{"2026-02-01", "February 2026", errDate},
		{"Up to 5 may join", "5 guests", nil},
		{"12 USD per month", "$12/mo", nil},
		{"月額12ドル", "$12 per user per month", nil},
		{"€12", "$12", errUnit},
		{"12 USD", "$12 CAD", errUnit},
		{"12 CAD", "$12", errUnit},
		{"12 USD", "$12. All prices in AUD.", errUnit},
		{"$5", "$12 for 5 users", errUnit},
		{"€12", "Team\t12\nPlan\tPrice (EUR)", nil},
		{"$12 per year", "$12 a month or $120 a year", errPeriod},
		{"$120 per year", "$12 a month or $120 a year", nil},
		{"$24 per year", "$24 per user per month, billed annually", errPeriod},
		{"$24 per month, billed annually", "$24 per user per month, billed annually", nil},
		{"$24 per month, billed annually", "$24 per month", errPeriod},
		{"$12 per month", "$12", errPeriod},
		{"$49 per user per month", "The Team plan is $49 per month", errPayer},
		{"$49 per user per month", "$49/month", errPayer},
		{"$0 per user per month", "Free: $0.00 per month", nil},
		{"$2 per GB", "Storage costs $2", errPayer},
		{"$49 per user per month", "Prices are per seat.\nTeam: $49 per month", nil},
		{"$49 per seat per month", "$49 per clinician per month", nil},
		{"$49 per seat per month", "Each user pays $49 a month", nil},
		{"49 € per user per month", "49 € monatlich für jede Ärztin", nil},
		{"$20", "[struck out: $20] $15", errStruck},
		{"$15, down from $20", "[struck out: $20] $15", nil},
		{"See https://evil.example/x", "See our site", errLink},
		{"See evil.example", "See notevil.example", errLink},
		{"See acme.example/pricing, or acme.example.", "Prices", nil},
		{"See acme.example/other", "Prices", errLink},
		{"Runs on Node.js", "Built with Node.js.", nil},
		{"Called “best in class”", "It is best in class.", nil},
		{"Called “best in class”", "It is good.", errQuotation},
		{"37signals has SSO", "We have SSO", nil},
	} {
		g := NewGrounds([]string{c.source}, []string{"https://www.acme.example/pricing"})
		if got := g.Support(c.statement, "37signals"); !errors.Is(got, c.want) {
			t.Errorf("%q on %q: got %v, want %v", c.statement, c.source, got, c.want)
		}
	}
}

func aspectOf(kind string) *forayv1.Aspect {
	enum := forayv1.AspectType(forayv1.AspectType_value["ASPECT_TYPE_"+kind])
	return &forayv1.Aspect{Type: enum, Choices: []string{"Cloud", "Self-hosted", "Both"}}
}

func findingOf(kind, answer, typed, quote string) *forayv1.Finding {
	quotes := []*forayv1.Evidence{{Quote: quote}}
	return &forayv1.Finding{Value: answer, TypedValue: value.Parse(aspectOf(kind), typed), Evidence: quotes}
}

func TestCheckTypedValues(t *testing.T) {
	t.Parallel()
	for _, c := range [][5]string{
		{"PRICE", "$12", "12 USD", "Solo is $7 and Team $12", ""},
		{"PRICE", "$12", "7 USD", "Solo is $7 and Team $12", "differ"},
		{"PRICE", "Cheap", "9 USD", "Team is $12", "number"},
		{"PRICE", "$15, was $20", "20 USD", "[struck out: $20] $15", "struck"},
		{"YES_NO", "No, it does not", "yes", "There is no SSO", "differ"},
		{"DATE", "3 May 2026", "2026-05-04", "Out on 3 May 2026, mended on 4 May 2026", "differ"},
		{"LIST", "Outlook, Google Calendar", "Outlook; Google Calendar", "Google and Outlook calendars", ""},
		{"LIST", "Outlook, iCloud", "Outlook; iCloud", "Google and Outlook calendars", "list"},
		{"CHOICE", "Both", "Both", "In our cloud, or self-hosted", ""},
		{"CHOICE", "Cloud", "Cloud", "It is self-hosted", "another choice"},
		{"CHOICE", "Hybrid", "Hybrid", "It is hybrid", "not one of"},
	} {
		err := Check(findingOf(c[0], c[1], c[2], c[3]), aspectOf(c[0]))
		if (err == nil) != (c[4] == "") || err != nil && !strings.Contains(err.Error(), c[4]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestNames(t *testing.T) {
	t.Parallel()
	names := NewNames([]string{"Acme", "Acme Health", "V1", "C#", "楽天", ""})
	got := names.In("ACME Health's V10 beats acme, Acmes and C#。楽天は")
	if want := []string{"Acme Health", "Acme", "C#", "楽天"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
