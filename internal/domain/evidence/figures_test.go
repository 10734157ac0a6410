package evidence

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// supportCase holds answers that a quote does and does not support.
type supportCase struct {
	quote string
	// The answers are separated by bars.
	right, wrong string
}

func checkSupport(t *testing.T, cases []supportCase) {
	t.Helper()
	t.Parallel()
	for _, c := range cases {
		g := NewGrounds([]string{c.quote}, nil)
		for answer := range strings.SplitSeq(c.right, "|") {
			if err := g.Support(answer); err != nil {
				t.Errorf("%q does not support %q: %v", c.quote, answer, err)
			}
		}
		for answer := range strings.SplitSeq(c.wrong, "|") {
			if g.Support(answer) == nil {
				t.Errorf("%q supports %q", c.quote, answer)
			}
		}
	}
}

func TestAFigureIsItsWholeValue(t *testing.T) {
	checkSupport(t, []supportCase{
		{"$5k per month", "$5k per month|$5,000 per month|5000 USD|five thousand dollars", "$5 per month|$5M|5"},
		{"We raised $40 million.", "$40M|$40m|$40,000,000|40 Mio. USD|$0.04 billion", "$40|40|$40 billion|$40k"},
		{"We raised $40 million.Then we grew", "$40M", "$40"},
		{"$1 500", "$1,500|$1.5k|$1 500", "$500|$1|500"},
		{"1\u202f500 users", "1,500 users|1500 seats", "500 users|1 user"},
		{"CHF 1'500", "1500 CHF", "CHF 500|CHF 1"},
		{"₹1,50,000", "₹150,000|₹1.5 lakh", "₹50,000|₹1.50"},
		{"Nur 12,99 € im Monat", "€12.99 per month", "€12|€99|€1,299"},
		{"Ab 1.299 € pro Jahr", "€1,299|1.299 €", "€1.30|€299|€1.2990"},
		{"$1.299 per hour", "$1.299 per hour", "$1,299|$1299"},
		{"€1.299 for the year", "€1.299", "€1,299|€1.2990"},
		{"5 m of cable", "5 m|5m", "5 million|5M rows|5,000,000|5 minutes"},
		{"5 MB in 5 min", "5 megabytes|5 minutes", "5 million|5 GB|5 hours"},
		{"3万円", "¥30,000|30000 JPY", "¥3|3万ドル"},
		{"1億2000万円", "¥120 million", "¥100 million|¥20 million|¥2,000"},
		{"Growth was -5%", "-5%|−5 percent|minus 5%", "5%|5"},
		{"Growth was 5%", "5 per cent|5", "-5%|5 regions|$5"},
		{"Growth was -5% after the one-off charge", "-5%", "5%"},
		{"Margin was -5% in the year, in spite of savings", "-5%", "5%"},
		{"Annual discount: -20%", "20%", "25%"},
		{"Team\t$9\t-20%\n\nPlan\tPrice\tYearly discount", "20%", "9%"},
		{"Growth was negative 5%", "-5%", "5%"},
		{"Growth was (5.2)%, for a result of $(3) million", "-5.2%|-$3 million", "5.2%|$3 million|$3"},
		{"VAT (20%) is extra", "20%", "-20%"},
		{"Yearly -20%", "20% off|a discount of 20%|-20%", "20%|20% more"},
		{"20 seats", "20 users", "20%|$20|20 GB"},
		{"Uptime (%)\t99.9", "99.9%", "99%|99.99%"},
		{"1e6 rows", "1,000,000 rows|10^6 rows|a million rows", "1 row|6 rows"},
		{"2⁴⁸ bytes", "2^48 bytes|281,474,976,710,656 bytes", "248 bytes|2 bytes|48 bytes"},
		{"$24⁹⁹", "$24.99", "$2499|$24|$99"},
		{"$24¹", "$24", "$241"},
		{"$5-10 million", "$5 million to $10 million|$5–10M", "$5|$10|$5-10|$5 to $10"},
		{"1/2 GB", "0.5 GB|½ GB", "1 GB|2 GB"},
		{"Only $.99", "$0.99|99¢|99 cents", "$99"},
		{"50 cents a seat", "$0.50", "$50|50"},
		{"two hundred and fifty seats", "250 seats", "2 seats|200 seats|50 seats|fifty seats"},
		{"two million rows", "2M rows", "one million rows|two rows"},
		{"a term of two years", "2 years|one of 2 years", "one year"},
		{"＄１，５００", "$1,500", "$500"},
		{"Needs version 3.10", "3.10|v3.10", "3.1|version 3.1|3|10"},
		{"9007199254740993 rows", "9,007,199,254,740,993 rows", "9007199254740992 rows"},
		{"$3 per 1K tokens", "$3 per thousand tokens", "$3 per million tokens"},
		{"$12.10 March 2026", "$12.10", "$12|10 March 2026"},
		{"Out on 03/04/2026", "03/04/2026|in 2026", "3 April 2026|March 4, 2026|2026-03-04|April 2026"},
	})
}

func TestAFigureTakesTheScaleOfItsLabel(t *testing.T) {
	checkSupport(t, []supportCase{
		{"Revenue in millions: $40", "$40 million", "$40"},
		{"Revenue (millions) $40", "$40M", "$40"},
		{"It made $40 (in millions)", "$40M", "$40"},
		{"Sales ($000)\t1,250", "$1.25 million", "$1,250"},
		{"Umsatz in Mio. EUR\t40", "€40 million", "€40"},
		{"It is used in millions of homes, and costs $40", "$40", "$40 million"},
		{"Acme\t$40\t$9\n\nCompany\tRevenue (in millions)\tPrice", "$40 million|$9", "$40|$9 million"},
		{"Acme\t120\t4.5\n\nCompany\tStaff\tFunding, $bn", "120 staff|$4.5 billion", "$4.5|120 billion"},
		{"Revenue\t$40\t$35\n\n(in thousands)\t2025\t2024", "$40,000 in 2025", "$40|$35"},
		{"Net income\t$1.25\n\nResults (in millions, except per share data)", "Net income", "$1.25|$1.25 million"},
		{"$40\t$9\n\nCompany\tRevenue (in millions)\tPrice", "Revenue", "$40|$9 million"},
	})
}

func TestAHeadersScaleStaysWithItsOwnQuote(t *testing.T) {
	t.Parallel()
	g := Of(
		&forayv1.Evidence{Quote: "Acme\t$40", Context: "Results\nCompany\tRevenue (in millions)"},
		&forayv1.Evidence{Quote: "Team\t$9", Context: "Plan\tPrice"},
	)
	for answer, want := range map[string]bool{"$40 million": true, "$9": true, "$40": false, "$9 million": false} {
		if err := g.Support(answer); (err == nil) != want {
			t.Errorf("%q: %v", answer, err)
		}
	}
}

func TestAFigureKeepsItsMeasure(t *testing.T) {
	checkSupport(t, []supportCase{
		{"Notice is due in thirty (30) days", "30 days|thirty days", "30 months|thirty years"},
		{"within five (5) business days", "5 business days|five days", "5 months|5 working weeks"},
		{"within 5 months", "5 calendar months", "5 business days"},
		{"12 consecutive months a year", "12 months", "12 years"},
		{"a term of 12\nmonths", "12 months", "12 days"},
		{"3,000 CI/CD minutes", "3,000 minutes|3,000 build minutes", "3,000 hours"},
		{"Up to 5 projects", "5 projects|5", "5 GB|5 days"},
		{"900 minutes of 2 virtual machines", "900 minutes|2 machines", "2 minutes"},
		{"Storage of the plans\t10 GB\t5", "5 GB", "5 TB"},
		{"Up to 5 teammates", "5 users", "5 GB"},
		{"Storage of the plan (GB)\t5", "5 GB", "5 TB"},
		{"It is for 5 projects", "5 projects", "5 users|millions of users"},
		{"It is used by 3M teams", "3 million teams|millions of teams", "billions of teams"},
		{"It weighs 5 kg and goes 500 km", "5 kilograms|500 kilometres", "5 g|5 lbs|500 miles"},
		{"100 Mb/s", "100 Mbps", "100 MB/s"},
		{"CDN$ 12, Can$13, $CA 14 or 15 $ CA", "12 CAD|13 CAD|14 CAD|15 CAD", "12 USD|13 USD|14 USD|15 USD"},
		{"AU $12, NZ $13, HK $14 or SG$15", "12 AUD|13 NZD|14 HKD|15 SGD", "12 USD|13 USD|14 USD|15 USD"},
		{"ARS $500", "500 ARS|$500", "500 USD"},
		{"Up to 5 users", "5 users|a maximum of 5 users", "at least 5 users"},
		{"A minimum of $500", "at least $500|$500", "up to $500"},
		{"It launched on 5 March 2024", "in 2024|5. maaliskuuta 2024", "2024 customers|5 customers|5 paying users"},
		{"S3 storage", "S3", "3 GB|3 users"},
		{"Kokeilu kestää 30 päivää", "30 days", "31 days"},
		{"The term is one year", "one year|1 year", "one month|two years"},
		{"The term is twelve (12) months", "one year", "one week|one month"},
		{"An annual term, with 30 days' notice", "one year", "one day"},
	})
}

func TestAFigureKeepsItsRate(t *testing.T) {
	checkSupport(t, []supportCase{
		{"$0.07/GB per month", "$0.07 per gigabyte a month|$0.07", "$0.07 per TB|$0.07 per user|$0.07 per GB per year"},
		{"$5 per user", "$5 per seat|$5 a head", "$5 per GB"},
		{"$0.008 per minute", "$0.008/min", "$0.008 per second|$0.008 per hour"},
		{"3,000 CI/CD minutes/month", "3,000 minutes a month", "3,000 minutes per day|3,000 minutes a year"},
		{"500 emails per day", "500 emails a day|500 emails", "500 emails per month"},
		{"Monthly: $10. Yearly price: $100.", "$10 per month|$100 per year", "$100 per month|$10 per year"},
		{"Prices per month. Monthly: $12. Annual: $10.", "$10 per month, billed annually", "$12 per year"},
		{"$3 per million tokens", "$3 per 1M tokens|$3/MTok|$3", "$3 per token|$3 for each token|$3/token"},
		{"$0.40 per 1,000 API calls", "$0.40 per thousand requests|$0.40/1K calls", "$0.40 per call|$0.40 per request"},
		{"$10 per 100 users per month", "$10 a month per 100 seats|$10 a month", "$10 per user|$10 a seat a month"},
		{"9 € pro 100 Nutzer", "€9 per 100 users", "€9 per user"},
		{"Large\t$3\n\nModel\tPrice per 1M input tokens", "$3 per million tokens|$3", "$3 per token"},
		{"$8 per user on the Pro plan, or $500 per 100 users", "$8 per user|$8 on a Pro plan", "$8 per 100 users"},
		{"$30 every 6 months", "$30 per 6 months|$30 semi-annually|$30", "$30 per month|$30 monthly|$30 a year"},
		{"$30 for 6 months", "$30 for six months|$30 every 6 months", "$30 per month"},
		{"$200 every two years", "$200 per 2 years|$200, billed biennially", "$200 per year|$200, billed annually"},
		{"$30 semi-annually", "$30 twice a year", "$30 per year|$30 annually|$30 biennially"},
		{"$9 bi-weekly", "$9 biweekly", "$9 per week"},
		{"$3.67 a month for the first 12 months", "$3.67/mo for 12 months", "$3.67 per year|$3.67 per 12 months"},
		{"100 requests per 10 seconds", "100 requests every ten seconds", "100 requests per second|100 requests/s"},
		{"100 requests/s", "100 requests per second", "100 requests/min"},
		{"$10\nper user/month\nBilled annually", "$10 per user per month, billed annually", "$10 per user per year"},
		{"$120\n/year\nMonthly reports", "$120 a year", "$120 a month"},
		{"$14\nper clinician\nper month\n1 year of history", "$14 a month", "$14 a year"},
		{"Per month\n$10\nPer year\n$100", "$10 a month|$100 a year", "$10 a week"},
		{"per month\n$10\nper year\n$100", "$10 a month|$100 a year", "$10 a week"},
		{"£10 p/m, billed annually", "£10 a month", "£10 a year"},
		{"$6 per monthly active user per year", "$6 a year", "$6 a month"},
		{"月額1,000円、年額10,000円", "¥1,000 per month|¥10,000 per year", "¥10,000 per month"},
	})
}

// spellAmount writes a whole number of dollars in one of many ways that all mean it.
func spellAmount(random *rand.Rand, amount int64) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	digits := strconv.FormatInt(amount, 10)
	switch {
	case amount%1e6 == 0 && amount < 1e9 && random.IntN(2) == 0:
		digits = strconv.FormatInt(amount/1e6, 10) + pick("M", " million", " Mio.", "e6")
	case amount%1e3 == 0 && amount < 1e6 && random.IntN(2) == 0:
		digits = strconv.FormatInt(amount/1e3, 10) + pick("k", " thousand")
	default:
		digits = tidy.Thousands(digits, pick("", ",", " ", "\u202f", "'")) + pick("", ".00")
	}
	return fmt.Sprintf(pick("$%s", "US$%s", "%s USD", "USD %s"), digits)
}

func TestOnlyAnEqualAmountIsSupportedHoweverBothAreSpelt(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 400 {
		lead := 1 + random.Int64N(999)
		amount := lead * []int64{1, 1e3, 1e6}[random.IntN(3)]
		amount += random.Int64N(2) * random.Int64N(amount)
		quote := "The plan costs " + spellAmount(random, amount) + " per month."
		g := NewGrounds([]string{quote}, nil)
		// The wrong amounts are those that a dropped scale or group would give.
		for _, claimed := range []int64{amount, lead, amount % 1e3, amount / 1e3, amount * 1e3, amount + 1} {
			answer := spellAmount(random, claimed) + " a month"
			if err := g.Support(answer); (err == nil) != (claimed == amount) {
				t.Fatalf("%q on %q: %v", answer, quote, err)
			}
		}
	}
}

func TestAnUnsureFigureSaysSo(t *testing.T) {
	t.Parallel()
	if err := NewGrounds([]string{"5m users"}, nil).Support("5 million users"); !errors.Is(err, errUnsure) {
		t.Errorf("got %v", err)
	}
}

func TestNeitherANameNorAContextChangesAFigure(t *testing.T) {
	t.Parallel()
	if NewGrounds([]string{"It costs $5"}, nil).Support("$5 Million", "Million") == nil {
		t.Error("a subject's name hid a scale")
	}
	if Of(&forayv1.Evidence{Quote: "It costs $5", Context: "million\n$7\nbillion"}).Support("$5 million") == nil {
		t.Error("a context lent a scale")
	}
}

func TestAQuoteCannotCutAFigure(t *testing.T) {
	t.Parallel()
	// The sentence is too long to be taken whole, so only the figure's own extent protects it.
	filler := strings.Repeat(" and so on", 70)
	for _, c := range [][3]string{
		{"costs $5", " thousand", "$5"},
		{"costs $5", ".99", "$5"},
		{"costs $1", " 500", "$1"},
		{"costs $5", "-10 million", "$5"},
		{"costs $40", "\nmillion", "$40"},
		{"costs 3", "万円", "3"},
		{"holds 2", "⁴⁸", "2"},
	} {
		checkCut(t, filler+" it "+c[0]+c[1]+filler, c[0], c[2])
	}
	for _, c := range [][3]string{
		{"1 ", "500 users", "500 users"},
		{"1,", "500 users", "500 users"},
		{"-", "40 degrees", "40 degrees"},
		{"$0.", "99 a seat", "99"},
		{"twenty-", "five seats", "5 seats"},
	} {
		checkCut(t, filler+" for "+c[0]+c[1]+filler, c[1], c[2])
	}
	got, _ := Locate("500 users", "Team is for 1 500 users. Solo is for 500 users.")
	if got != "Solo is for 500 users." {
		t.Errorf("a quote that stands whole on the page was found as %q", got)
	}
}

func checkCut(t *testing.T, page, quote, answer string) {
	t.Helper()
	if own, _ := Locate(quote, page); NewGrounds([]string{own}, nil).Support(answer) == nil {
		t.Errorf("%q was found as %q, which supports %q", quote, own, answer)
	}
	if Intact(&forayv1.Evidence{Quote: quote}, []byte(page)) == nil || standsWhole(page, quote) {
		t.Errorf("%q passes as whole", quote)
	}
}
