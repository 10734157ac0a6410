package value

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	// billedHow matches how often a price is paid. A contract's length is not that.
	billedHow = regexp.MustCompile(`(?i)\b(?:billed|paid|pay|charged|invoiced) ` +
		`(?:(?:per|by the|every|each|once an?|on an?) )?(\d+ (?:week|month|year)s|[\pL-]+)` +
		`|([\pL-]+) (?:billing|payment)\b|\b(month)[ -]to[ -]month\b`)
	// otherOffer matches where a text turns from a price to another way of paying.
	otherOffer = regexp.MustCompile(`(?i)[;|\t\n%]|\b(?:or|save|less|cheaper|off|discount|not|unless|without)\b`)
	// termLine matches a line that says only how a price is billed.
	termLine = regexp.MustCompile(`(?i)^[(*]?(?:billed|paid) [\pL-]+[).]?\s*$`)
	// tabLabel matches the label of a tab in stored text.
	tabLabel = regexp.MustCompile(`^\[[^\]]+\]`)
)

// billingIn returns the one billing term that a text states, or "".
func billingIn(text string) string {
	var terms []string
	for _, m := range billedHow.FindAllStringSubmatchIndex(text, -1) {
		word := string(billedHow.ExpandString(nil, "$1$2$3", text, m))
		if IsMultiple(word) {
			terms = append(terms, strings.ToLower(word))
		} else if period := Period(word); period != "" {
			terms = append(terms, period)
		}
	}
	return only(terms)
}

// only returns the text that all of a list are, or "".
func only(texts []string) string {
	if distinct := slices.Compact(texts); len(distinct) == 1 {
		return distinct[0]
	}
	return ""
}

func pricesIn(text string) []Figure {
	return slices.DeleteFunc(Figures(text), func(f Figure) bool { return !IsCurrency(f.Unit) })
}

// billingOf returns how one of the prices of a folded line is said to be billed, or "".
func billingOf(line string, prices []Figure, i int) string {
	start, end := 0, len(line)
	if i > 0 {
		start = prices[i-1].End
	}
	if i+1 < len(prices) {
		end = prices[i+1].Start
	}
	before := line[min(start, prices[i].Start):prices[i].Start]
	after := line[prices[i].End:max(end, prices[i].End)]
	// Between two prices, a term belongs to the first unless it labels the second.
	labels := func(text string) bool { return strings.HasSuffix(strings.TrimSpace(text), ":") }
	if i > 0 && !labels(before) {
		before = ""
	}
	if labels(after) {
		after = after[:strings.LastIndexAny(after, ",.")+1]
	}
	if cuts := otherOffer.FindAllStringIndex(before, -1); cuts != nil {
		before = before[cuts[len(cuts)-1][1]:]
	}
	after = otherOffer.Split(after, 2)[0]
	return cmp.Or(billingIn(after), billingIn(before[strings.LastIndex(strings.TrimRight(before, ", "), ",")+1:]))
}

// billingAsked returns the billing term that a question or a column's name asks for, or "".
func billingAsked(question string) string {
	if otherOffer.MatchString(question) {
		return ""
	}
	return billingIn(question)
}

// billedText spells a billing term as billingIn reads it.
func billedText(term string) string {
	adverbs := map[string]string{"year": "annually", "month": "monthly", "quarter": "quarterly", "week": "weekly"}
	switch {
	case term == "":
		return ""
	case adverbs[term] != "":
		return ", billed " + adverbs[term]
	case isTime(term) || IsMultiple(term):
		return ", billed every " + term
	}
	return ", billed " + term
}

// checkBilling refuses a price whose billing term is not the one asked for, or not the one that its quotes give it.
func checkBilling(c Claim) error {
	price := c.TypedValue.GetPrice()
	asked := billingAsked(c.question)
	if !agree(asked, price.GetBilling()) {
		return errors.New("the price is for another billing term than was asked for")
	}
	claimed := cmp.Or(price.GetBilling(), asked)
	var quoted []string
	for _, e := range c.Evidence {
		quoted = append(quoted, billingsQuoted(e, price.GetAmount())...)
	}
	agrees := func(term string) bool { return agree(term, claimed) }
	// Free is free on every term.
	if price.GetAmount() == 0 {
		return nil
	}
	if quoted != nil && !slices.ContainsFunc(quoted, agrees) {
		return errors.New("the quote gives that price for another billing term")
	}
	// A price with no term is taken to be paid month by month, so only a yearly one must be stated.
	if claimed == "year" && !slices.ContainsFunc(c.Evidence, speaksOfYear) {
		return errors.New("the quote does not say that this price is billed annually")
	}
	return nil
}

func speaksOfYear(e *forayv1.Evidence) bool {
	text := Fold(strings.Join(append([]string{e.GetQuote(), e.GetContext()}, e.GetPlace().GetTabs()...), "\n"))
	periods := Periods(text)
	return slices.Contains(periods, "year") || strings.Contains(text, "12 months")
}

// billingsQuoted returns the billing term of each mention of an amount in a quote, and "" for one that has none.
func billingsQuoted(e *forayv1.Evidence, amount float64) []string {
	var terms []string
	quote := Fold(e.GetQuote())
	lines := slices.Collect(strings.Lines(joinRunOns(quote, quote)))
	for n, line := range lines {
		prices := pricesIn(line)
		for i, f := range prices {
			if written, ok := f.Float(); !ok || written != amount {
				continue
			}
			term := billingOf(line, prices, i)
			if term == "" && PeriodAfter(line, f) == "year" {
				term = "year"
			}
			// A tab says nothing sure of a line that has both prices.
			if term == "" && len(prices) == 1 {
				tabs := cmp.Or(tabLabel.FindString(line), strings.Join(e.GetPlace().GetTabs(), " "))
				term = cmp.Or(only(Periods(tabs)), billingUnder(lines, n))
			}
			terms = append(terms, term)
		}
	}
	return terms
}

// billingUnder returns the term that stands by itself under the price on line n, or "". Before another
// price it may be that one's label, and beside another term it may be half of a switch.
func billingUnder(lines []string, n int) string {
	if n+1 == len(lines) || !termLine.MatchString(lines[n+1]) || slices.ContainsFunc(lines[n+1:], HasMoney) {
		return ""
	}
	return billingIn(strings.Join(lines, ""))
}

// billedOtherwise reports whether two prices are for one thing, and differ in how it is paid.
func billedOtherwise(a, b *forayv1.TypedValue) bool {
	p, q := a.GetPrice(), b.GetPrice()
	term := func(p *forayv1.TypedValue_Price) string { return cmp.Or(p.GetBilling(), periodOf(p)) }
	return term(p) != "" && term(q) != "" && term(p) != term(q) && term(p) != "once" && term(q) != "once" &&
		payer(p.GetUnit()) == payer(q.GetUnit())
}
