package value

import (
	"cmp"
	"math/big"
	"regexp"
	"strings"
)

var periods = newLexicon(spellings{
	"hour":    {"hour", "hourly", "hr", "stunde", "heure", "hora"},
	"day":     {"day", "daily"},
	"week":    {"week", "weekly", "woche", "semaine", "semana"},
	"quarter": {"quarter", "quarterly"},
	"once":    {"once", "one-time", "one-off", "lifetime", "perpetual", "einmalig", "買い切り", "一次性"},
	"month": {
		"month", "months", "monthly", "mo", "mth", "monat", "monatlich", "mois", "mensuel", "mes", "mensual", "mês",
		"p/m", "mese", "maand", "月", "월",
	},
	"year": {
		"year", "years", "yearly", "annual", "annually", "annum", "yr", "/y", "p.a.", "jahr", "jährlich", "annuel",
		"jährliche", "jährlicher", "annuelle", "annuellement", "anualmente", "annuale", "jaarlijks",
		"/an", "año", "anual", "ano", "anno", "jaar", "年",
	},
	"2 weeks":  {"fortnight", "fortnightly", "every other week"},
	"2 months": {"every other month"},
	"6 months": {
		"semi-annual", "semi-annually", "semiannual", "semiannually", "half-year", "half year", "half-yearly",
		"half a year", "twice a year", "twice yearly", "halbjährlich", "semestre", "半年",
	},
	"2 years": {"biennial", "biennially", "every other year"},
	"3 years": {"triennial", "triennially"},
	// Some of these mean both twice in a period and once in two, so each equals only itself.
	"biweekly":    {"biweekly", "bi-weekly"},
	"bimonthly":   {"bimonthly", "bi-monthly"},
	"semimonthly": {"semimonthly", "semi-monthly", "twice a month", "twice monthly"},
	"biannual":    {"biannual", "biannually", "bi-annual", "bi-annually"},
})

// Period returns the billing period that a word stands for, such as "month" for "monthly", or "".
func Period(word string) string { return periods.name(word) }

// Periods returns the billing periods that a folded text names, in order. "6 months" does not name the month.
func Periods(text string) []string {
	blanked := []byte(text)
	for _, f := range Figures(text) {
		if isTime(f.Unit) && !f.Is(1) {
			clear(blanked[f.End:f.UnitEnd])
		}
	}
	return periods.all(string(blanked))
}

// IsMultiple reports whether a period is several of another, such as "6 months".
func IsMultiple(period string) bool { return startsWithDigit(period) }

// PeriodAfter returns the billing period that directly follows a price of a folded text, or "".
func PeriodAfter(text string, price Figure) string {
	if every := RateAfter(text, price).Time; IsMultiple(every) {
		return every
	}
	clause := clauseAt(text, price.End)
	return cmp.Or(append(Periods(withoutActivity(clause)), Periods(clause)...)...)
}

// priceLabel matches the "Yearly: ", "Yearly price: " or "年額" that ends a text.
var priceLabel = regexp.MustCompile(`(?:[\pL-]+(?: \pL+)?: ?|[月年][額额费付]:? ?)$`)

// PeriodBefore returns the billing period that labels a price of a folded text, as in "Yearly: $100", or "".
func PeriodBefore(text string, price Figure) string {
	label := priceLabel.FindString(text[max(0, price.Start-maxClauseBytes):price.Start])
	return cmp.Or(periods.all(label)...)
}

var billing = regexp.MustCompile(`(?i)\b(?:billed|paid|pay)(?: [\pL-]+){1,2}|[\pL-]+ (?:billing|contract|commitment)`)

// billingTerms returns how often text says that a price is billed, as in "billed annually".
func billingTerms(text string) []string {
	return periods.all(strings.Join(billing.FindAllString(text, -1), " "))
}

// monthsIn returns the length of a period in months, or nil if it is not made of them.
func monthsIn(period string) *big.Rat {
	if period == "quarter" {
		return ratio(3, 1)
	}
	if !IsMultiple(period) {
		period = "1 " + period
	}
	figures := Figures(period)
	if len(figures) != 1 {
		return nil
	}
	months, base, ok := InBaseUnit(figures[0].Amount, figures[0].Unit)
	if !ok || base != "month" || months.Sign() <= 0 {
		return nil
	}
	return months
}
