package value

import (
	"testing"

	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestAPriceKeepsItsOwnBillingTerm(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{
		"$10/user/mo (billed yearly)":                   "10 USD per user per month, billed annually",
		"$10 per seat billed annually":                  "10 USD per seat, billed annually",
		"With annual billing, €9 a month":               "9 EUR per month, billed annually",
		"$12 a month, month-to-month":                   "12 USD per month, billed monthly",
		"$3 a month, billed every 24 months":            "3 USD per month, billed every 24 months",
		"$5 a month, paid semi-annually":                "5 USD per month, billed every 6 months",
		"Billed monthly: $12, billed annually: $10":     "12 USD, billed monthly",
		"$12 a month, billed annually: $10":             "12 USD per month",
		"$25 a month or $20 billed annually":            "25 USD per month",
		"$25 a month, or less when billed annually":     "25 USD per month",
		"$25 a month, 20% lower when billed annually":   "25 USD per month",
		"$25 a month on an annual contract":             "25 USD per month",
		"$25 a month, billed quarterly and paid yearly": "25 USD per month",
	} {
		v := Parse(aspectOf("PRICE"), answer)
		if Format(v) != want || !proto.Equal(v, Parse(aspectOf("PRICE"), want)) {
			t.Errorf("%q = %q, want %q and the same when read back", answer, Format(v), want)
		}
	}
}

func TestBillingTermsInSameness(t *testing.T) {
	t.Parallel()
	yearly := Parse(aspectOf("PRICE"), "$10 per month, billed annually")
	for answer, want := range map[string]bool{
		"$10 per month": true, "$120 per year": true, "$10 a month, paid yearly": true,
		"$10 per month, billed monthly": false,
	} {
		if same, _ := Same(Parse(aspectOf("PRICE"), answer), yearly); same != want {
			t.Errorf("%q is the same: %t", answer, same)
		}
	}
}

func TestAPagesSignIsNotTakenForACurrencyThatItLeavesOpen(t *testing.T) {
	t.Parallel()
	for sign, want := range map[string]string{"kr": "", "¥": "", "NOK": "NOK", "元": "CNY", "$": "USD"} {
		if got := StatedCode(sign); got != want {
			t.Errorf("%q stands for %q, want %q", sign, got, want)
		}
	}
}

func TestAPriceIsHeldToItsBillingTerm(t *testing.T) {
	t.Parallel()
	const both = "$20 per month billed annually, or $25 billed monthly"
	for _, c := range []struct {
		question, answer, quote, tab string
		passes                       bool
	}{
		{"Billed annually", "$20 per month", both, "", true},
		{"Billed monthly", "$25 per month", both, "Yearly", true},
		{"Billed monthly", "$20 per month", both, "", false},
		{"Billed monthly", "$20 per month, billed annually", "$20", "", false},
		{"Price?", "$25 per month, billed annually", both, "", false},
		{"Price?", "$20 per month", both, "", true},
		{"Price if not billed annually?", "$25 per month", both, "", true},
		{"Billed monthly", "$240", "Team is $240 a year", "", false},
		{"Billed monthly", "$20", "[Monthly] $25 a seat\n[Annual] $20 a seat", "", false},
		{"Billed monthly", "$25", "[Monthly] $25 a seat\n[Annual] $20 a seat", "", true},
		{"Billed annually", "$25", "$25 a seat", "Pay monthly", false},
		{"Billed annually", "$0", "$0 a seat", "Pay monthly", true},
		{"Billed annually", "$20", "$20 a seat", "Teams", false},
		{"Billed annually", "$20 per month", "$20 a month", "", false},
		{"Billed annually", "$20", "$20 a seat", "Yearly", true},
		{"Billed annually", "20 € per month", "20 € pro Monat bei jährlicher Zahlung", "", true},
		{"Billed annually", "$20", "$20 a month, paid for 12 months up front", "", true},
		{"Billed monthly", "$20", "$20 a seat", "Teams", true},
		{"Price?", "$20 per month, billed monthly", "$20\nper user/month\nBilled annually", "", false},
		{"Price?", "$20 per month, billed monthly", "$20/mo\nbilled yearly\n$25/mo\nbilled monthly", "", false},
		{"Price?", "$25 per month, billed monthly", "$20/mo\nbilled yearly\n$25/mo\nbilled monthly", "", true},
		{"Billed annually", "$20 per month", "$20\nper user/month\nBilled annually", "", true},
		{"Billed monthly", "$25 per month", "Billed monthly\n$25\nBilled annually\n$20", "", true},
		{"Billed monthly", "$25 per month", "$25/mo\nBilled annually, you save 20%", "", true},
		{"Billed monthly", "$25 per month", "billed monthly\n$25\nbilled annually\n$20", "", true},
		{"Billed monthly", "$25 per month", "$25/mo\nbilled annually, you save 20%", "", true},
		{"Billed monthly", "$25 per month", "$25/mo\nbilled annually\nbilled monthly", "", true},
		{"Billed monthly", "¥980 per month", "¥980 per month, billed annually", "", false},
		{"Billed monthly", "$25 per month", "$25/mo\nBilled monthly\nBilled annually", "", true},
		{"Billed monthly", "$25 per month", "$25/mo\nBilled annually\nBilled monthly", "", true},
	} {
		f := findingOf("PRICE", c.answer)
		f.Evidence = []*forayv1.Evidence{{Quote: c.quote, Place: &forayv1.Place{Tabs: []string{c.tab}}}}
		aspect := &forayv1.Aspect{Question: c.question, Type: forayv1.AspectType_ASPECT_TYPE_PRICE}
		if err := Check(aspect, f, nil); (err == nil) != c.passes {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
