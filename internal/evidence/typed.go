package evidence

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/foray/foray/internal/passage"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	yesOrNo = regexp.MustCompile(`(?i)^\W*(?:(yes|true)\b|(?:no|false)\s*(?:$|[,.;:(—–-]))`)
	perWhat = regexp.MustCompile(`(?i)(?:\bper |/ ?)(\pL+(?: \pL+)??)(?: per\b| ?/| a\b|[,.;(]|$)`)
	year    = regexp.MustCompile(`\b(?:19|20)\d\d\b`)
)

// Parse reads a short answer, such as "12 USD per seat per month", as the type
// that aspect asks for. It returns nil for a text aspect, and for an answer
// that has no such shape.
func Parse(aspect *forayv1.Aspect, text string) *forayv1.TypedValue {
	text = strings.TrimSpace(text)
	v := &forayv1.TypedValue{}
	switch aspect.GetType() {
	case forayv1.AspectType_ASPECT_TYPE_YES_NO:
		if m := yesOrNo.FindStringSubmatch(text); m != nil {
			v.Value = &forayv1.TypedValue_Yes{Yes: m[1] != ""}
		}
	case forayv1.AspectType_ASPECT_TYPE_NUMBER:
		if n := parseNumber(plain(text)); n != nil {
			v.Value = &forayv1.TypedValue_Number_{Number: n}
		}
	case forayv1.AspectType_ASPECT_TYPE_PRICE:
		if p := parsePrice(plain(text)); p != nil {
			v.Value = &forayv1.TypedValue_Price_{Price: p}
		}
	case forayv1.AspectType_ASPECT_TYPE_DATE:
		if d := parseDate(plain(text)); d != "" {
			v.Value = &forayv1.TypedValue_Date{Date: d}
		}
	case forayv1.AspectType_ASPECT_TYPE_CHOICE:
		if i := slices.IndexFunc(aspect.Choices, func(c string) bool { return sameWords(c, text) }); i >= 0 {
			v.Value = &forayv1.TypedValue_Choice{Choice: aspect.Choices[i]}
		}
	case forayv1.AspectType_ASPECT_TYPE_LIST:
		if items := parseList(text); len(items) > 0 {
			v.Value = &forayv1.TypedValue_List_{List: &forayv1.TypedValue_List{Items: items}}
		}
	}
	if v.Value == nil {
		return nil
	}
	return v
}

func sameWords(a, b string) bool { return slices.Equal(passage.Tokens(a), passage.Tokens(b)) }

func parseNumber(text string) *forayv1.TypedValue_Number {
	found := numbers(text, false)
	if len(found) == 0 {
		return nil
	}
	amount, err := strconv.ParseFloat(found[0].readings[0], 64)
	if err != nil {
		return nil
	}
	if before := strings.TrimSpace(text[:found[0].start]); before == "-" || before == "−" {
		amount = -amount
	}
	unit := strings.Trim(text[found[0].end:], " -.")
	if len(unit) > 32 || len(found) > 1 {
		unit = found[0].unit
	}
	return &forayv1.TypedValue_Number{Amount: amount, Unit: cmp.Or(unit, found[0].unit)}
}

func parsePrice(text string) *forayv1.TypedValue_Price {
	for _, n := range numbers(text, false) {
		amount, err := strconv.ParseFloat(n.readings[0], 64)
		if err != nil || !isCurrency(n.unit) {
			continue
		}
		p := &forayv1.TypedValue_Price{Amount: amount, Currency: n.unit, Period: periodAfter(text, n)}
		if codes := signs[n.unit]; codes != nil {
			p.Currency = codes[0]
		}
		if m := perWhat.FindStringSubmatch(text[n.end:]); m != nil && periods.all(m[1]) == nil {
			p.Unit = strings.ToLower(m[1])
		}
		return p
	}
	return nil
}

func parseDate(text string) string {
	dates, _ := cutDates(text)
	switch {
	case len(dates) == 0:
		return year.FindString(text)
	case dates[0][0].y == 0 || dates[0][0] != dates[0][len(dates[0])-1]:
		return ""
	}
	return dates[0][0].String()
}

var listComma = regexp.MustCompile(`, |、|，`)

func parseList(text string) (items []string) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' || r == '；' })
	if len(parts) == 1 {
		parts = listComma.Split(text, -1)
	}
	for _, item := range parts {
		item = strings.TrimRight(strings.TrimPrefix(strings.Trim(item, ` "[]`), "and "), ".")
		if item != "" && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// Format writes a typed value in the form that Parse reads.
func Format(v *forayv1.TypedValue) string {
	amount := func(f float64) string {
		s := strconv.FormatFloat(f, 'f', -1, 64)
		if grouped.MatchString(s) { // 1.125 must not read as 1,125
			s += "0"
		}
		return s
	}
	switch v := v.GetValue().(type) {
	case *forayv1.TypedValue_Yes:
		if v.Yes {
			return "yes"
		}
		return "no"
	case *forayv1.TypedValue_Number_:
		return strings.TrimSpace(amount(v.Number.GetAmount()) + " " + v.Number.GetUnit())
	case *forayv1.TypedValue_Price_:
		text := amount(v.Price.GetAmount()) + " " + v.Price.GetCurrency()
		for _, per := range []string{v.Price.GetUnit(), v.Price.GetPeriod()} {
			if per == "once" {
				text += " once"
			} else if per != "" {
				text += " per " + per
			}
		}
		return text
	case *forayv1.TypedValue_Date:
		return v.Date
	case *forayv1.TypedValue_Choice:
		return v.Choice
	case *forayv1.TypedValue_List_:
		return strings.Join(v.List.GetItems(), "; ")
	}
	return ""
}

// Check holds a finding's value and typed value to its quotes and their
// contexts. The aspect may be nil. OnPage checks the quotes themselves.
func Check(f *forayv1.Finding, aspect *forayv1.Aspect) error {
	if len(f.GetEvidence()) == 0 {
		return errNoEvidence
	}
	g := Of(f.Evidence...)
	if err := cmp.Or(g.Support(f.Value, f.Subject), g.Support(Format(f.TypedValue), f.Subject)); err != nil {
		return err
	}
	differs := false
	switch v := f.TypedValue.GetValue().(type) {
	case *forayv1.TypedValue_Yes:
		m := yesOrNo.FindStringSubmatch(f.Value)
		differs = m != nil && v.Yes != (m[1] != "")
	case *forayv1.TypedValue_Number_, *forayv1.TypedValue_Price_:
		said, typed := numbers(plain(f.Value), false), numbers(Format(f.TypedValue), false)
		differs = len(typed) == 0 || len(said) > 0 && !slices.ContainsFunc(said, typed[0].equals)
	case *forayv1.TypedValue_Date:
		said := NewGrounds([]string{f.Value}, nil)
		differs = len(said.dates) > 0 && said.Support(v.Date) != nil
	case *forayv1.TypedValue_Choice:
		return g.choice(v.Choice, aspect.GetChoices())
	case *forayv1.TypedValue_List_:
		if slices.ContainsFunc(v.List.GetItems(), func(item string) bool { return !g.mentions(item) }) {
			return errors.New("an item of the answer's list is not in the quote")
		}
	case nil:
		if aspect.GetType() == forayv1.AspectType_ASPECT_TYPE_CHOICE && f.Status != forayv1.FindingStatus_FINDING_STATUS_CONFLICTING {
			return errChoice
		}
	}
	if differs {
		return errors.New("the answer and its typed value differ")
	}
	return nil
}

var (
	errNoEvidence = errors.New("the answer has no evidence")
	errChoice     = errors.New("the answer is not one of the choices")
)

// choice cannot demand the choice's own words, which are the user's and not the page's.
func (g *Grounds) choice(chosen string, choices []string) error {
	named := slices.DeleteFunc(slices.Clone(choices), func(c string) bool { return !g.mentions(c) })
	switch {
	case len(choices) == 0 && !g.mentions(chosen), len(choices) > 0 && !slices.Contains(choices, chosen):
		return errChoice
	case len(named) == 1 && named[0] != chosen:
		return errors.New("the quote names another choice than the answer")
	}
	return nil
}

// Conflict reports whether two answers to one question contradict each other.
// Where their types cannot settle it, known is false. Prices in different
// currencies, or for different units, periods or billing terms, do not conflict.
func Conflict(a, b *forayv1.Finding) (conflict, known bool) {
	x, y := a.GetTypedValue(), b.GetTypedValue()
	differ := func(p, q string) bool { return p != "" && q != "" && !sameWords(p, q) }
	switch {
	case x == nil || y == nil || x.GetList() != nil:
		return false, sameWords(a.Value, b.Value)
	case x.GetPrice() != nil && y.GetPrice() != nil:
		p, q := x.GetPrice(), y.GetPrice()
		apart := p.Currency != q.Currency || differ(p.Period, q.Period) || !slices.Equal(termsOf(a), termsOf(b))
		return !apart && p.Amount != q.Amount, apart || !differ(p.Unit, q.Unit)
	case x.GetNumber() != nil && y.GetNumber() != nil:
		p, q := x.GetNumber(), y.GetNumber()
		return p.Amount != q.Amount, !differ(p.Unit, q.Unit)
	}
	p, q := Format(x), Format(y)
	if x.GetDate() != "" {
		return !strings.HasPrefix(p, q) && !strings.HasPrefix(q, p), true
	}
	return p != q, true
}

// termsOf leaves out monthly billing, which a monthly price implies.
func termsOf(f *forayv1.Finding) []string {
	found := terms(f.Value)
	if found == nil && len(f.Evidence) > 0 {
		found = terms(f.Evidence[0].Quote + "\n" + f.Evidence[0].Context)
	}
	return slices.Compact(slices.DeleteFunc(found, func(t string) bool { return t == f.TypedValue.GetPrice().GetPeriod() }))
}
