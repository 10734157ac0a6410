// Package value is the one reader of figures, units, prices and dates, and holds
// the table of aspect types. Checking, comparing, sorting and charting all use it.
//
// A figure is its whole value, with sign, grouping, exponent and scale. Where a
// spelling can mean two amounts, the reader gives neither.
package value

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/foray/foray/internal/text/cut"
)

// Figure is one mention of a number.
type Figure struct {
	// Start and End delimit it in the text, with its sign, scale and currency.
	Start, End int
	// UnitEnd is where the measure that follows it ends, or else End.
	UnitEnd int
	// Amount is its exact value. It is nil if the reader is unsure, as of "5m",
	// and for what has no value, such as 1.2.3.
	Amount *big.Rat
	// Unit is a currency, a measure that this package knows, or empty.
	Unit string
	// Counts is Unit, or else a measure that follows within a few words, as in "5 business days".
	Counts string
	// Incidental marks a word that is mostly no number, such as "one" or 一.
	Incidental bool
	// InName marks digits that are joined to the letters before them, as in S3.
	InName bool

	// spelling is how it is written, apart from its unit.
	spelling string
	// unsure marks a spelling that can mean two amounts.
	unsure bool
	// version marks what may be a version, where 3.10 is not 3.1.
	version bool
	// needsNext marks the start of a range that takes a scale or unit from its end.
	needsNext bool
}

// Equal reports whether two figures state the same number, whatever their
// units. One without an amount equals only the same spelling.
func (f Figure) Equal(g Figure) bool {
	versions := (f.version || g.version) && f.Unit == "" && g.Unit == ""
	if f.Amount == nil || g.Amount == nil || versions {
		return f.spelling == g.spelling
	}
	return f.Amount.Cmp(g.Amount) == 0
}

// Is reports whether the figure is surely the given whole number.
func (f Figure) Is(n int) bool { return f.Amount != nil && f.Amount.Cmp(ratio(n, 1)) == 0 }

// Resembles reports whether the reader is unsure of g, and f has the same digits.
func (f Figure) Resembles(g Figure) bool {
	return g.unsure && f.significantDigits() == g.significantDigits()
}

func (f Figure) significantDigits() string {
	runs := strings.FieldsFunc(f.spelling, func(r rune) bool { return !isDigit(r) })
	return strings.Trim(strings.Join(runs, ""), "0")
}

// Negative reports whether it has a minus sign.
func (f Figure) Negative() bool { return strings.HasPrefix(f.spelling, "-") }

// Negated returns the figure with the other sign.
func (f Figure) Negated() Figure {
	if f.Amount != nil {
		f.Amount = new(big.Rat).Neg(f.Amount)
	}
	f.spelling = "-" + f.spelling
	return f
}

// String spells equal amounts alike, without their unit.
func (f Figure) String() string {
	if f.Amount == nil || f.version {
		return f.spelling
	}
	return decimal(f.Amount)
}

// Float returns the amount for a typed value. It fails unless the float's
// shortest decimal form is exactly the amount.
func (f Figure) Float() (float64, bool) {
	if f.Amount == nil {
		return 0, false
	}
	amount, _ := f.Amount.Float64()
	back, ok := exact(amount)
	return amount, ok && back.Cmp(f.Amount) == 0
}

// Mentions holds the figures and dates of a text, each in order. The numbers of
// a date are not among the figures.
type Mentions struct {
	Figures []Figure
	Dates   []Date
}

// Read finds the figures and dates of a text.
func Read(text string) Mentions {
	f := fold(text)
	r := newReader(f.text)
	drafts := r.scan()
	dates := findDates(f.text, drafts)
	if len(dates) > 0 {
		drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return covers(dates, d.Start) })
	}
	m := Mentions{Dates: dates}
	for _, d := range r.relate(drafts) {
		figure := d.finish()
		figure.Counts = cmp.Or(d.Unit, describedMeasure(r.rest(cmp.Or(d.restated, d))))
		figure.Start = f.source(d.Start)
		figure.End = f.source(d.End)
		figure.UnitEnd = f.source(d.UnitEnd)
		m.Figures = append(m.Figures, figure)
	}
	for i, d := range dates {
		dates[i].Start = f.source(d.Start)
		dates[i].End = f.source(d.End)
	}
	return m
}

// Figures returns the figures of a text, without those of its dates.
func Figures(text string) []Figure { return Read(text).Figures }

// HasMoney reports whether any figure of a text has a currency.
func HasMoney(text string) bool {
	// Most texts have none, and are spared the search for dates.
	if !slices.ContainsFunc(newReader(fold(text).text).scan(), func(d *draft) bool { return IsCurrency(d.Unit) }) {
		return false
	}
	return slices.ContainsFunc(Figures(text), func(f Figure) bool { return IsCurrency(f.Unit) })
}

// margin is how many bytes around a cut are read to find a figure that crosses it.
const margin = 160

// Widen moves the ends of text[start:end] outwards until they cut no figure or
// date. "$5" is not whole in "$5k", in "$5 000" or in "$5-10 million".
func Widen(text string, start, end int) (int, int) {
	start, _ = enclosing(text, start)
	_, end = enclosing(text, end)
	return start, end
}

// Prefix returns the longest start of text that has at most n bytes and cuts no figure or date.
func Prefix(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	end, _ := enclosing(text, n)
	return text[:end]
}

// PrefixChars is Prefix for a number of characters.
func PrefixChars(text string, n int) string { return Prefix(text, len(cut.Chars(text, n))) }

// enclosing returns the extent of the figure or date that a cut falls inside, or else the cut twice.
func enclosing(text string, at int) (start, end int) {
	if at == 0 || at == len(text) {
		return at, at
	}
	offset := max(0, at-margin)
	m := Read(text[offset:min(len(text), at+margin)])
	cuts := func(start, end int) bool { return offset+start < at && at < offset+end }
	for i, f := range m.Figures {
		end := f.UnitEnd
		if f.needsNext {
			end = m.Figures[i+1].UnitEnd
		}
		if cuts(f.Start, end) {
			return offset + f.Start, offset + end
		}
	}
	for _, d := range m.Dates {
		if cuts(d.Start, d.End) {
			return offset + d.Start, offset + d.End
		}
	}
	return at, at
}
