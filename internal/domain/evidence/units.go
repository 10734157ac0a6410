package evidence

import (
	"regexp"
	"slices"

	"github.com/foray/foray/internal/domain/value"
)

var noun = regexp.MustCompile(`^[ -]\pL`)

// sameUnit compares the units of two equal figures. Money and percentages are always marked.
func (g *Grounds) sameUnit(claimed, written value.Figure, said reading) bool {
	units := []string{written.Unit}
	if written.Unit == "" && !written.InName {
		units = g.loose
	}
	switch {
	case value.IsCurrency(claimed.Unit):
		return slices.ContainsFunc(units, func(u string) bool { return value.SameCurrency(claimed.Unit, u, g.currencies) })
	case claimed.Unit == value.Percent:
		return slices.Contains(units, value.Percent)
	case claimed.Unit == "" && written.Unit == value.Percent:
		return !noun.MatchString(said.text[claimed.End:])
	case claimed.Counts == "":
		return true
	case written.Counts != "":
		return claimed.Counts == written.Counts
	case written.InName:
		return claimed.InName
	}
	// The quote's unit may be in a header, or in a language that is not known here. People are often left unsaid.
	unsaid := claimed.Counts == value.Person && !plural.MatchString(g.text[written.End:])
	return g.hasMeasureFor(claimed.Counts, written) || !g.english || unsaid
}

// hasMeasureFor reports whether the grounds have a measure for a figure that lacks
// one. A figure with a noun of its own takes none from another figure, so
// "1,000 minutes of 1 CPU" holds no single minute.
func (g *Grounds) hasMeasureFor(measure string, f value.Figure) bool {
	mentions := count(value.Measures(g.text), measure)
	if mentions == 0 {
		return g.namesMeasure(measure)
	}
	if noun.MatchString(g.text[f.End:]) {
		for _, other := range g.Figures {
			if other.Counts == measure {
				mentions--
			}
		}
	}
	return mentions > 0
}

func count(names []string, name string) int {
	n := 0
	for _, other := range names {
		if other == name {
			n++
		}
	}
	return n
}

// namesMeasure reports whether a measure stands anywhere in the grounds. "Annual" names the year.
func (g *Grounds) namesMeasure(measure string) bool {
	return slices.Contains(value.Measures(g.text), measure) || slices.Contains(value.Periods(g.text), measure)
}

// samePeriod reports whether a price of the grounds can be for the claimed billing period, which may be empty.
func (g *Grounds) samePeriod(claimed string, written value.Figure) bool {
	if claimed == "" {
		return true
	}
	if after := value.PeriodAfter(g.text, written); after != "" {
		return after == claimed
	}
	if g.hasLength(claimed) {
		return true
	}
	mentions := count(value.Periods(g.text), claimed)
	// In "Monthly: $10. Yearly: $100", the only mention of a month belongs to the other price.
	if label := value.PeriodBefore(g.text, written); label != "" && label != claimed {
		for _, other := range g.Figures {
			if value.PeriodBefore(g.text, other) == claimed {
				mentions--
			}
		}
	}
	return mentions > 0
}

// hasLength reports whether the grounds spell out a period such as "6 months".
func (g *Grounds) hasLength(period string) bool {
	return value.IsMultiple(period) && slices.ContainsFunc(g.Figures, func(f value.Figure) bool {
		return f.String()+" "+f.Unit+"s" == period
	})
}

// sameRate reports whether a figure of the grounds can have the claimed rate. One
// that has no count of its own takes that of a header such as "Price per 1M tokens".
func (g *Grounds) sameRate(claimed value.Rate, written value.Figure) bool {
	own := value.RateAfter(g.text, written)
	if claimed.Count == "" || own.Count != "" || !claimed.Agrees(own) {
		return claimed.Agrees(own)
	}
	others := slices.DeleteFunc(value.Rates(g.text), func(r value.Rate) bool { return !r.SameThings(claimed) })
	return len(others) == 0 || slices.ContainsFunc(others, func(r value.Rate) bool { return r.Count == claimed.Count })
}

// lacksPayer reports whether a price is claimed by a measure, such as per user, that the grounds nowhere speak of.
// Grounds that count by a thing unknown here, or are in another language, may mean that measure.
func (g *Grounds) lacksPayer(price value.Figure, claimed value.Rate) bool {
	if !value.IsCurrency(price.Unit) || price.String() == "0" { // free is free for everyone
		return false
	}
	byThing := func(r value.Rate) bool { return r.Count != "" }
	return claimed.Measure != "" && g.english && !g.namesMeasure(claimed.Measure) &&
		!slices.ContainsFunc(value.Rates(g.text), byThing)
}

// statesFigure reports whether a word that is mostly no number must be checked as
// one. "One of the few" need not be, but "one year" must where the grounds count
// years, or speak only of another measure.
func (g *Grounds) statesFigure(word value.Figure) bool {
	if value.IsCurrency(word.Unit) || g.hasUnit(word.Unit) {
		return true
	}
	amount, base, measured := value.InBaseUnit(word.Amount, word.Unit)
	if !measured || g.namesMeasure(word.Unit) {
		return false
	}
	others := false
	for _, f := range g.Figures {
		written, writtenBase, ok := value.InBaseUnit(f.Amount, f.Unit)
		if ok && writtenBase == base && written.Cmp(amount) == 0 {
			return false
		}
		others = others || ok
	}
	return others
}

func (g *Grounds) hasUnit(unit string) bool {
	return unit != "" && slices.ContainsFunc(g.Figures, func(f value.Figure) bool { return f.Unit == unit })
}
