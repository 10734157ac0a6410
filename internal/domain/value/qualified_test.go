package value

import (
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var priceAspect = &forayv1.Aspect{Type: forayv1.AspectType_ASPECT_TYPE_PRICE}

func TestAPriceKeepsWhatItIsPaidFor(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{
		"9 USD per full-time employee per month":       "full-time employee",
		"5 USD per monthly active user per month":      "monthly active user",
		"$12 a seat a month":                           "seat",
		"$8 per user monthly":                          "user",
		"$7 per month, per user":                       "user",
		"$7/user/month":                                "user",
		"$0.02 for each booking":                       "booking",
		"$30 per 1,000 emails":                         "1,000 emails",
		"$9 per agent on the Team plan":                "agent",
		"$99 a month":                                  "",
		"$60 every 6 months":                           "",
		"$49 per month plus $6 per user per month":     "",
		"$10 per month, with 5 GB of storage per user": "",
	} {
		if got := Parse(priceAspect, answer).GetPrice().GetUnit(); got != want {
			t.Errorf("%s: paid for %q", answer, got)
		}
	}
}

func TestPartsThatDifferHaveNoOneAmount(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		first, second string
		want          float64
	}{
		{"$49 per month", "$6 per user per month", 0},
		{"$10 per month", "$40 per month", 0},
		{"$10 per month", "$200 one-time", 0},
		{"$25 per month", "$20 per month, billed annually", 25},
		{"$10 per month", "$10 a month", 10},
		{"Cancel at any time", "$10 a month", 10},
	} {
		if got := Merge(Parse(priceAspect, c.first), Parse(priceAspect, c.second)); got.GetPrice().GetAmount() != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAnAmountWithConditionsIsQualified(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]bool{
		"$3.67 per month for the first 12 months, then $15": true,
		"from $20 per month":                      true,
		"up to $20 per month":                     true,
		"$20+ per month":                          true,
		"$10-$50 per month":                       true,
		"$0 per month plus 2.9% per transaction":  true,
		"$14 per seat per month, billed annually": false,
		"$30 per 1,000 emails":                    false,
		"$4,200 per year for 25 seats":            false,
	} {
		if got := Qualified(answer, Parse(priceAspect, answer), "What do 25 seats cost?"); got != want {
			t.Errorf("%s: got %v", answer, got)
		}
	}
}

func TestAConditionInWordsQualifiesAPrice(t *testing.T) {
	t.Parallel()
	price := Parse(priceAspect, "5 USD per user per month")
	for answer, want := range map[string]bool{
		"Discounted to $5 per user per month during the sale": true,
		"$5 per user per month plus a platform fee":           true,
		"À partir de $5 par utilisateur et par mois":          true,
		"$5 per user per month and up":                        true,
		"$5 per user per month with a multi-year contract":    true,
		"每用户每月 $5 起":                                          true,
		"$5 per user per month plus VAT":                      false,
		"$5 per user per month, with no annual contract":      false,
		"The Plus plan is $5 per user per month":              false,
		"$5 per user per month for students":                  false,
	} {
		if got := Qualified(answer, price, "What does it cost for students?"); got != want {
			t.Errorf("%s: qualified is %t", answer, got)
		}
	}
}
