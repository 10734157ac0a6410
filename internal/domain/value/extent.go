package value

import (
	"regexp"
	"slices"
	"strings"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Bound says that a figure is a limit. It is empty for one that is not said to be.
type Bound string

// The bounds.
const (
	AtMost  Bound = "at most"
	AtLeast Bound = "at least"
)

// Only words that no "not" nearby would reverse are listed: "more than" is left out.
var (
	atMost  = regexp.MustCompile(`(?i)(?:\b(?:up to|at most|max\.?|maximum(?: of)?|not? more than|bis zu) |≤ ?)$`)
	atLeast = regexp.MustCompile(
		`(?i)(?:\b(?:at least|minimum(?: of)?|not? (?:less|fewer) than|mindestens) |≥ ?)$`)
)

// BoundBefore returns the bound that directly precedes a figure of a folded text.
func BoundBefore(text string, f Figure) Bound {
	before := text[max(0, f.Start-maxClauseBytes):f.Start]
	switch {
	case atMost.MatchString(before):
		return AtMost
	case atLeast.MatchString(before):
		return AtLeast
	}
	return ""
}

// Agrees reports whether two bounds are not opposite.
func (b Bound) Agrees(other Bound) bool { return agree(b, other) }

// openEnded matches the other words that make a figure only a start or a guess.
var openEnded = regexp.MustCompile(
	`(?i)(?:\b(?:from|start(?:s|ing)?(?: at)?|as low as|(?:more|less) than|over|under|about|around|ab|desde|` +
		`partir de|dès) |[~<>] ?)$`)

var (
	// priceCondition matches the words by which a price holds only for some, for a time, or as part of a larger bill.
	priceCondition = regexp.MustCompile(`(?i)(?:^|\PL)(?:promo\pL*|intro(?:ductory)?|limited[ -]time|early[ -]bird|` +
		`discount\pL*|sale|(?:launch|special) (?:offer|price)|first (?:year|month|term)|new customers?|students?|` +
		`non-?profits?|and up|or more|plus (?:an? )?\p{Ll}+|on top|surcharges?|overages?|(?:setup|platform|base) fees?|` +
		`multi-?year|commit\pL*|contract|minimum|unless|only (?:if|for|when|with)|` +
		`aktion\pL*|ersten (?:jahr|monat)|rabatt\pL*|neukunden|zzgl|zuzüglich|mindest\pL+|` +
		`première année|remise|nouveaux clients|engagement|primer año|descuento|nuevos clientes|permanencia)(?:\PL|$)|` +
		`キャンペーン|初年度|割引|から|[〜～]|限时|首年|优惠|折扣|起`)
	// usualTerms matches what goes with most prices, and is no condition.
	usualTerms = regexp.MustCompile(`(?i)(?:plus|zzgl\.?|zuzüglich) (?:applicable |sales )?` +
		`(?:tax(?:es)?|vat|gst|mwst|ust)|(?:no|without(?: an?)?) (?:\pL+ )?(?:contract|commitment|minimum|fees?)|(?-i:Plus)`)
)

// hasCondition reports whether an answer puts a condition on its price that the question did not.
func hasCondition(answer, given string) bool {
	given = strings.ToLower(given)
	isNew := func(words string) bool {
		return !strings.Contains(given, strings.ToLower(strings.TrimFunc(words, func(r rune) bool { return r < '0' })))
	}
	return slices.ContainsFunc(priceCondition.FindAllString(usualTerms.ReplaceAllString(answer, ""), -1), isNew)
}

// Qualified reports whether an answer says more of its amount than its typed value can hold: a bound,
// a condition or another figure, as in "from $20" and "$3 a month for 12 months, then $15". Such an amount must not be
// shown without its text. The figures of given, such as the question and the formula, qualify nothing.
func Qualified(answer string, v *forayv1.TypedValue, given string) bool {
	if Show(v).Quantity == nil {
		return false
	}
	if v.GetPrice() != nil && hasCondition(answer, given) {
		return true
	}
	answer = Fold(answer)
	known := Figures(Fold(Format(v) + DocumentBreak + given))
	return slices.ContainsFunc(Figures(answer), func(f Figure) bool {
		if f.InName || f.Incidental {
			return false
		}
		before := answer[max(0, f.Start-maxClauseBytes):f.Start]
		bounded := BoundBefore(answer, f) != "" || openEnded.MatchString(before) || strings.HasPrefix(answer[f.End:], "+")
		return bounded || !slices.ContainsFunc(known, f.Equal)
	})
}

// extent is what a text says of an amount that a typed value has no field for.
type extent struct {
	bound Bound
	// rangeEnd is the 20 of "$10 to $20".
	rangeEnd string
	// count and measure are those of its rate.
	count, measure string
}

func (e extent) differs(other extent) bool {
	return !e.bound.Agrees(other.bound) || e.rangeEnd != other.rangeEnd || e.count != other.count ||
		!agree(e.measure, other.measure)
}

// extentIn reads the first mention of an amount in a text.
func extentIn(text string, amount float64) (e extent, found bool) {
	text = Fold(text)
	figures := Figures(text)
	i := slices.IndexFunc(figures, func(f Figure) bool {
		written, ok := f.Float()
		return ok && written == amount
	})
	if i < 0 {
		return e, false
	}
	f := figures[i]
	rateFrom := f
	if i+1 < len(figures) {
		next := figures[i+1]
		link := strings.ToLower(strings.Trim(text[min(f.UnitEnd, next.Start):next.Start], " "))
		if (rangeDashes[link] || rangeWords[link]) && next.Counts == f.Counts {
			e.rangeEnd = next.String()
			rateFrom = next
		}
	}
	rate := RateAfter(text, rateFrom)
	e.bound = BoundBefore(text, f)
	e.count = rate.Count
	e.measure = rate.Measure
	return e, true
}

// ExtentsDiffer reports whether two findings of the same amount differ in its range, its bound or what it is
// counted by: "$10 to $20" and "$10 to $50". Both their answers and their quotes must, since either is often reworded.
func ExtentsDiffer(a, b *forayv1.Finding) bool {
	x, y := Show(a.GetTypedValue()).Quantity, Show(b.GetTypedValue()).Quantity
	if x == nil || y == nil || x.Amount != y.Amount {
		return false
	}
	differ := func(first, second string) bool {
		p, inFirst := extentIn(first, x.Amount)
		q, inSecond := extentIn(second, x.Amount)
		return inFirst && inSecond && p.differs(q)
	}
	return differ(a.Value, b.Value) && differ(quotesOf(a), quotesOf(b))
}

func quotesOf(f *forayv1.Finding) string {
	var quotes []string
	for _, e := range f.Evidence {
		quotes = append(quotes, e.GetQuote())
	}
	return strings.Join(quotes, DocumentBreak)
}
