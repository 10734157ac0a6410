package evidence

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
)

func (g *Grounds) supportFigures(said reading) error {
	priced := false
	for _, f := range said.Figures {
		if f.Incidental && !g.statesFigure(f) {
			continue
		}
		err := g.hasFigure(f, said)
		// A former price may follow the current one.
		if err != nil && (!priced || !errors.Is(err, errStruck)) {
			return err
		}
		priced = priced || value.IsCurrency(f.Unit)
	}
	if !priced {
		return nil
	}
	stated := append(value.Periods(g.text), g.derived.periods()...)
	for _, period := range value.Periods(said.text) {
		billed := period == "month" || period == "year" || value.IsMultiple(period)
		if billed && !slices.Contains(stated, period) && !g.hasLength(period) {
			return errPeriod
		}
	}
	return nil
}

// hasFigure looks for one of a statement's figures, and says how near the grounds came.
func (g *Grounds) hasFigure(claimed value.Figure, said reading) error {
	if g.derived.gives(claimed) {
		return nil
	}
	err := errNumber
	if slices.ContainsFunc(g.struck, claimed.Equal) {
		err = errStruck
	} else if slices.ContainsFunc(g.Figures, claimed.Resembles) {
		err = errUnsure
	}
	discount := g.discount || discountWord.MatchString(said.text)
	for _, written := range g.Figures {
		dropsSign := !claimed.Negative() && claimed.Negated().Equal(written) && g.isReduction(written, discount)
		if !claimed.Equal(written) && !dropsSign {
			continue
		}
		switch {
		case !g.sameUnit(claimed, written, said):
			err = errUnit
		case value.IsCurrency(claimed.Unit) && !g.samePeriod(value.PeriodAfter(said.text, claimed), written):
			err = errPeriod
		case !g.sameRate(value.RateAfter(said.text, claimed), written):
			err = errUnit
		case g.lacksPayer(claimed, value.RateAfter(said.text, claimed)):
			err = errPayer
		case !value.BoundBefore(said.text, claimed).Agrees(value.BoundBefore(g.text, written)):
			err = errBound
		default:
			return nil
		}
	}
	if claimed.Unit == "" && g.hasPartOfDate(claimed, said) {
		return nil
	}
	return err
}

var discountWord = regexp.MustCompile(`(?i)(?:^|[^\pL-])(?:off|discounts?|discounted|saves?|savings?|cheaper|` +
	`rabatt|sparen|remise|réduction|descuento|ahorra)\b|割引|折扣`)

// wordReach is about how many bytes a word beside a figure takes up, with the words that join them.
const wordReach = 16

// isReduction reports whether a negative figure is a discount, which an answer may give without its sign.
func (g *Grounds) isReduction(written value.Figure, calledDiscount bool) bool {
	if written.Unit != value.Percent && !value.IsCurrency(written.Unit) {
		return false
	}
	near := g.text[max(0, written.Start-wordReach):min(len(g.text), written.UnitEnd+wordReach/2+1)]
	// A cell's label may be as far away as its table's header.
	if strings.HasSuffix(g.text[:written.Start], "\t") {
		near = g.text
	}
	return calledDiscount || discountWord.MatchString(near)
}

// plural matches an English plural after a figure, but not "was" or "has".
var plural = regexp.MustCompile(`^ \p{Ll}{3,}s\b`)

// hasPartOfDate allows a date's year or day, because a date in a language that
// is not known here reads as bare numbers. A year that counts something is none.
func (g *Grounds) hasPartOfDate(claimed value.Figure, said reading) bool {
	if claimed.Counts != "" {
		return false
	}
	return slices.ContainsFunc(g.Dates, func(date value.Date) bool {
		d, certain := date.Day()
		isYear := func(f value.Figure) bool { return d.Year > 0 && f.Is(d.Year) }
		counts := plural.MatchString(said.text[claimed.End:])
		isDay := certain && d.Day > 0 && claimed.Is(d.Day)
		return isYear(claimed) && !counts || isDay && (!counts || slices.ContainsFunc(said.Figures, isYear))
	})
}

var magnitude = regexp.MustCompile(`(?i)\b(hundred|thousand|million|billion)s of\b`)

// hasMagnitudes reports whether each "millions of" in a statement has those words, or a figure that large, behind it.
func (g *Grounds) hasMagnitudes(statement string) bool {
	for _, m := range magnitude.FindAllStringSubmatch(statement, -1) {
		least := value.Figures("a " + m[1])[0].Amount
		reaches := func(f value.Figure) bool { return f.Amount != nil && f.Amount.Cmp(least) >= 0 }
		if !g.Has(m[1]) && !slices.ContainsFunc(g.Figures, reaches) {
			return false
		}
	}
	return true
}
