package evidence

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/sentence"
	"github.com/foray/foray/internal/text/token"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	errNumber    = errors.New("a number of the answer is not in the quote")
	errUnsure    = errors.New("a figure of the quote can be read in two ways, and the answer picks one")
	errDate      = errors.New("a date of the answer is not in the quote")
	errUnit      = errors.New("the quote does not give that figure with the answer's currency or unit")
	errPeriod    = errors.New("the answer's billing period is not the quote's")
	errPayer     = errors.New("the quote does not say what the price is paid for, as the answer does")
	errBound     = errors.New("the answer gives a minimum as a maximum, or the reverse")
	errStruck    = errors.New("the answer gives a figure that the page has struck out")
	errLink      = errors.New("the answer names an address that is not in the evidence")
	errQuotation = errors.New("the answer quotes words that are not in the evidence")
)

// Grounds is what a statement may draw on.
type Grounds struct {
	reading
	squeezed string
	struck   []value.Figure
	links    []string
	stems    []string
	// currencies are all those named.
	currencies []string
	// loose are the units that stand by no figure, as in the header "Price (EUR)".
	loose []string
	// discount says that the answer calls its figure a discount, so that "-20%" is a reduction of 20%.
	discount bool
	// english says that a unit which is not known here is not the translation of one that is.
	english bool
	// derived is set if a formula over these grounds has been checked.
	derived *derivation
}

// reading is a folded text with its figures and dates.
type reading struct {
	value.Mentions
	// text has its dates, and whatever was set aside, blanked.
	text string
}

// read sets aside the figures and dates that lie wholly within some spans, such
// as links. The spans are not cut out first, because that could halve a figure.
func read(text string, aside []sentence.Span) reading {
	within := func(start, end int) bool {
		return slices.ContainsFunc(aside, func(s sentence.Span) bool { return s.Start <= start && end <= s.End })
	}
	m := value.Read(text)
	m.Figures = slices.DeleteFunc(m.Figures, func(f value.Figure) bool { return within(f.Start, f.End) })
	m.Dates = slices.DeleteFunc(m.Dates, func(d value.Date) bool { return within(d.Start, d.End) })
	blanked := []byte(m.WithoutDates(text))
	for _, s := range aside {
		clear(blanked[s.Start:s.End])
	}
	return reading{m, string(blanked)}
}

// apart keeps a figure at the end of one text from taking its scale from the start of the next.
const apart = "\n\n"

var percentWord = regexp.MustCompile(`(?i)%|\bpercent`)

// NewGrounds reads texts. A statement may also name the given URLs.
func NewGrounds(texts, urls []string) *Grounds {
	current, struck := unstruck(value.Fold(strings.Join(texts, value.DocumentBreak)))
	links, spans := findLinks(current)
	g := &Grounds{
		reading: read(current, spans), struck: value.Figures(struck), links: links,
		stems: token.Stems(current), english: value.IsEnglish(current),
	}
	g.squeezed, _ = squeeze(current)
	for _, u := range urls {
		g.links = append(g.links, bareLink(u))
	}
	g.currencies = value.Currencies(g.text)
	if !slices.ContainsFunc(g.Figures, func(f value.Figure) bool { return value.IsCurrency(f.Unit) }) {
		g.loose = slices.Clone(g.currencies)
	}
	if percentWord.MatchString(g.text) && !g.hasUnit(value.Percent) {
		g.loose = append(g.loose, value.Percent)
	}
	return g
}

// Of returns the grounds that quotes and their contexts give.
func Of(quotes ...*forayv1.Evidence) *Grounds {
	var texts, urls []string
	for _, e := range quotes {
		texts = append(texts, e.GetQuote()+apart+strings.ReplaceAll(e.GetContext(), "\n", apart))
		urls = append(urls, e.GetUrl())
	}
	return NewGrounds(texts, urls)
}

// unstruck separates what text says now from what it has crossed out.
func unstruck(text string) (current, struck string) {
	from := 0
	for _, s := range sentence.StruckOut(text) {
		// Two spaces keep the figures on either side from being read as one.
		current += text[from:s.Start] + "  "
		struck += text[s.Start:s.End] + "\n"
		from = s.End
	}
	return current + text[from:], struck
}

var quotation = regexp.MustCompile(`"([^"]+)"|“([^”]+)”|„([^“”]+)[“”]|«([^»]+)»|「([^」]{12,})」|` +
	`(?:^|\s)['‘]([^'‘’]{12,})['’]`)

// Support checks that a statement adds no number, date, currency, billing
// period, address or quotation. The names, such as "37signals", are not read as any of these.
func (g *Grounds) Support(statement string, names ...string) error {
	statement = value.Fold(statement)
	for _, m := range quotation.FindAllStringSubmatch(statement, -1) {
		said, _ := squeeze(strings.Join(m[1:], ""))
		if !strings.Contains(g.squeezed, strings.Trim(said, ".,;:!?")) {
			return errQuotation
		}
	}
	links, spans := findLinks(statement)
	for _, link := range links {
		isName := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, link) })
		if !isName && !g.hasLink(link) {
			return errLink
		}
	}
	said := read(statement, append(spans, NewNames(names).spans(statement)...))
	for _, d := range said.Dates {
		if !g.hasDate(d) {
			return errDate
		}
	}
	if !g.hasMagnitudes(said.text) {
		return errNumber
	}
	return g.supportFigures(said)
}

// hasDate lets 03/04/2026 support only itself. A claim in that form needs one of its readings.
func (g *Grounds) hasDate(claimed value.Date) bool {
	return slices.ContainsFunc(g.Dates, func(written value.Date) bool {
		day, certain := written.Day()
		if !certain {
			return slices.Equal(claimed.Readings, written.Readings)
		}
		return slices.ContainsFunc(claimed.Readings, func(want value.Day) bool { return g.covers(day, want) })
	})
}

// covers reports whether a day of the grounds has every part that is wanted.
func (g *Grounds) covers(day, want value.Day) bool {
	// A heading may give the year of the days under it.
	year := want.Year == 0 || want.Year == day.Year || day.Year == 0 && g.hasYear(want.Year)
	return year && want.Month == day.Month && (want.Day == 0 || want.Day == day.Day)
}

func (g *Grounds) hasYear(year int) bool {
	return slices.ContainsFunc(g.Figures, func(f value.Figure) bool { return f.Is(year) && !value.IsCurrency(f.Unit) }) ||
		slices.ContainsFunc(g.Dates, func(d value.Date) bool { return d.Readings[0].Year == year })
}

// Has reports whether every word of phrase is there, give or take an ending.
func (g *Grounds) Has(phrase string) bool {
	stems := token.Stems(phrase)
	missing := func(stem string) bool { return !slices.Contains(g.stems, stem) }
	return len(stems) > 0 && !slices.ContainsFunc(stems, missing)
}
