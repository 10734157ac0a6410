package value

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var priceType = &Type{
	Enum: forayv1.AspectType_ASPECT_TYPE_PRICE, Name: "price", Label: "Price",
	field:    "price",
	form:     fixed(priceForm),
	hint:     fixed(figureHint),
	parse:    parsePrice,
	format:   formatPrice,
	check:    checkPrice,
	same:     samePrice,
	conflict: pricesConflict,
	show:     showPrice,
}

const priceForm = "AMOUNT CURRENCY-CODE per UNIT per PERIOD, billed HOW-OFTEN, " +
	"in English, without the parts that the passage lacks"

func parsePrice(_ *forayv1.Aspect, answer string) *forayv1.TypedValue {
	answer = Fold(answer)
	prices := pricesIn(answer)
	if len(prices) == 0 {
		return nil
	}
	f := prices[0]
	amount, ok := f.Float()
	if !ok {
		return nil
	}
	p := &forayv1.TypedValue_Price{Amount: amount, Currency: Code(f.Unit), Period: PeriodAfter(answer, f)}
	p.Billing = billingOf(answer, prices, 0)
	p.Unit = paidFor(answer, f)
	return &forayv1.TypedValue{Value: &forayv1.TypedValue_Price_{Price: p}}
}

var (
	// anotherFee matches where a text turns from one fee to another.
	anotherFee = regexp.MustCompile(`(?i)\+|\b(?:plus|and|then)\b`)
	// paidThing matches the name of what is paid for, as in "full-time employee" and "1,000 emails".
	paidThing = regexp.MustCompile(`^(?:\d[\d,.]*[kKmM]? )?\pL[\pL-]*(?: \pL[\pL-]*){0,2}`)
)

// paidFor returns what a price of a folded text is paid for, or "".
func paidFor(text string, price Figure) string {
	rest := strings.NewReplacer(", per ", " per ", "(per ", "per ").Replace(text[price.UnitEnd:])
	clause := anotherFee.Split(clauseAt(rest, 0), 2)[0]
	pers := perWord.FindAllStringIndex(clause, -1)
	for i, per := range pers {
		end := len(clause)
		if i+1 < len(pers) {
			end = pers[i+1][0]
		}
		words := strings.Fields(paidThing.FindString(clause[per[1]:end]))
		if last := slices.IndexFunc(words, func(w string) bool { return phraseEnds[strings.ToLower(w)] }); last >= 0 {
			words = words[:last]
		}
		if n := len(words); n > 1 && isHowOften(words[n-1]) {
			words = words[:n-1]
		}
		thing := strings.Join(words, " ")
		// "Per monthly active user" begins with a period, and is none.
		described := len(words) > 1 && isHowOften(words[0])
		rate := readRate(clause[per[0]:per[1]], thing)
		switch {
		case rate == Rate{}, rate.Time != "" && !described, Period(thing) != "":
		case startsWithDigit(thing):
			return thing // "1M" is a million, and "1m" may not be
		default:
			return strings.ToLower(thing)
		}
	}
	return ""
}

// isHowOften reports whether a word is such as "monthly".
func isHowOften(word string) bool { return strings.HasSuffix(word, "ly") && Period(word) != "" }

func formatPrice(v *forayv1.TypedValue) string {
	p := v.GetPrice()
	text := formatAmount(p.GetAmount()) + " " + p.GetCurrency()
	for _, per := range []string{p.GetUnit(), p.GetPeriod()} {
		if per == "once" {
			text += " once"
		} else if per != "" {
			text += " per " + per
		}
	}
	return text + billedText(p.GetBilling())
}

func checkPrice(c Claim) error {
	return cmp.Or(checkAmount(c, c.TypedValue.GetPrice().GetAmount()), checkBilling(c))
}

func periodOf(p *forayv1.TypedValue_Price) string {
	return cmp.Or(Period(p.GetPeriod()), tidy.Fold(p.GetPeriod()))
}

// samePrice takes a yearly price for the same as twelve monthly ones. A billing term that only one states is no
// difference.
func samePrice(a, b *forayv1.TypedValue) bool {
	p, q := a.GetPrice(), b.GetPrice()
	x, xFinite := exact(p.GetAmount())
	y, yFinite := exact(q.GetAmount())
	sameCurrency := agree(tidy.Fold(p.GetCurrency()), tidy.Fold(q.GetCurrency()))
	sameTerms := agree(p.GetBilling(), q.GetBilling()) && agree(payer(p.GetUnit()), payer(q.GetUnit()))
	if !xFinite || !yFinite || !sameCurrency || !sameTerms {
		return false
	}
	if xMonths, yMonths := monthsIn(periodOf(p)), monthsIn(periodOf(q)); xMonths != nil && yMonths != nil {
		return product(x, yMonths).Cmp(product(y, xMonths)) == 0
	}
	return agree(periodOf(p), periodOf(q)) && x.Cmp(y) == 0
}

// pricesConflict finds no conflict between prices in different currencies, or for different periods or billing terms.
func pricesConflict(a, b *forayv1.Finding) (conflict, known bool) {
	p, q := a.TypedValue.GetPrice(), b.TypedValue.GetPrice()
	if p.GetCurrency() != q.GetCurrency() || !agree(periodOf(p), periodOf(q)) || !slices.Equal(termsOf(a), termsOf(b)) {
		return false, true
	}
	return p.GetAmount() != q.GetAmount(), agree(parseUnit(p.GetUnit()), parseUnit(q.GetUnit()))
}

// termsOf leaves out monthly billing, which a monthly price implies.
func termsOf(f *forayv1.Finding) []string {
	terms := billingTerms(f.Value)
	if billing := f.TypedValue.GetPrice().GetBilling(); billing != "" {
		terms = []string{billing}
	}
	if terms == nil && len(f.Evidence) > 0 {
		terms = billingTerms(f.Evidence[0].Quote + "\n" + f.Evidence[0].Context)
	}
	period := f.TypedValue.GetPrice().GetPeriod()
	return slices.Compact(slices.DeleteFunc(terms, func(term string) bool { return term == period }))
}

type priceJSON struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
	Unit     string  `json:"unit"`
	Period   string  `json:"period"`
	Billing  string  `json:"billing,omitempty"`
}

// perMonth returns how often a period is paid for in a month. Prices are sorted by what they cost in one.
func perMonth(period string) float64 {
	if months := monthsIn(period); months != nil {
		length, _ := months.Float64()
		return 1 / length
	}
	return cmp.Or(map[string]float64{"week": daysInMonth / 7, "2 weeks": daysInMonth / 14}[period], 1)
}

func showPrice(v *forayv1.TypedValue) Display {
	p := v.GetPrice()
	if !finite(p.GetAmount()) {
		return Display{}
	}
	rank := p.GetAmount() * perMonth(periodOf(p))
	return Display{
		Quantity: priceQuantity(p),
		Rank:     &rank,
		JSON:     priceJSON{p.GetAmount(), p.GetCurrency(), p.GetUnit(), p.GetPeriod(), p.GetBilling()},
	}
}

// priceQuantity leaves out a billing term that the period implies.
func priceQuantity(p *forayv1.TypedValue_Price) *Quantity {
	billing := p.GetBilling()
	if billing == periodOf(p) {
		billing = ""
	}
	parts := []string{p.GetCurrency(), p.GetUnit(), p.GetPeriod()}
	parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" })
	whole := strings.Join(parts, " / ") + billedText(billing)
	q := &Quantity{
		Amount: p.GetAmount(), Unit: whole, Plural: whole, Money: true, Size: 1, price: p,
		Scale: Scale{tidy.Fold(p.GetCurrency()), periodOf(p), billing, payer(p.GetUnit())},
	}
	if q.Scale.period == "year" && billing == "" {
		q.Size = perMonth("year")
		q.Scale.period = "month"
		q.Scale.billing = "year"
	}
	return q
}

// Under returns a quantity with the billing term that its question or column asks for, unless it states its own.
func (q *Quantity) Under(question string) *Quantity {
	if q == nil || q.price == nil || q.price.Billing != "" {
		return q
	}
	p := proto.CloneOf(q.price)
	p.Billing = billingAsked(question)
	return priceQuantity(p)
}
