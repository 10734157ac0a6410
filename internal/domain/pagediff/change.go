package pagediff

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// maxTextBytes is the most of one side of an edit. A cut is marked with "…".
	maxTextBytes = 1200
	maxStepChars = 80
)

func (e edit) change() *forayv1.PageChange {
	c := &forayv1.PageChange{Before: textOf(e.before), After: textOf(e.after), Kind: e.kind()}
	c.Important = c.Kind != forayv1.PageChange_KIND_WORDING
	c.Price = e.priceMove()
	c.Before, c.After = clip(c.Before, c.After)
	var names []string
	for _, s := range e.units()[0].place {
		if s.name != "" {
			names = append(names, cut.Ellipsis(cut.OneLine(s.name), maxStepChars))
		}
	}
	c.Context = strings.Join(slices.Compact(names), " › ")
	return c
}

// textOf writes units on one line. The cells of a row or a column are named by the other of the two.
func textOf(units []*unit) string {
	var text strings.Builder
	for i, u := range units {
		if i > 0 && u.block == units[i-1].block && !u.isCell && !u.isOpener() {
			text.WriteString(" ")
		} else if i > 0 {
			text.WriteString(" · ")
		}
		name := u.innermost(levelColumn)
		if units[0].opens.level == levelColumn {
			name = u.innermost(levelRow)
		}
		if i > 0 && name != "" {
			text.WriteString(cut.OneLine(name) + ": ")
		}
		text.WriteString(u.text)
	}
	return text.String()
}

// clip shortens long texts around their first difference.
func clip(before, after string) (string, string) {
	const lead = 200
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	if max(len(before), len(after)) > maxTextBytes && same > lead {
		from := len(value.Prefix(before, same-lead))
		before = "…" + before[from:]
		after = "…" + after[from:]
	}
	end := func(text string) string {
		if len(text) <= maxTextBytes {
			return text
		}
		return value.Prefix(text, maxTextBytes) + "…"
	}
	return end(before), end(after)
}

// changedTerms returns the terms that only one side has, or has in another order.
func (e edit) changedTerms() (changed []term) {
	var sides [2][]term
	var spellings [2][]string
	for i, units := range [][]*unit{e.before, e.after} {
		for _, u := range units {
			sides[i] = append(sides[i], u.read()...)
			spellings[i] = append(spellings[i], u.each(term.steady)...)
		}
	}
	for _, d := range differences(spellings[0], spellings[1]) {
		changed = slices.Concat(changed, sides[0][d.Start:d.End], sides[1][d.ReplStart:d.ReplEnd])
	}
	return changed
}

// priceMove is nil unless one price, in one currency, is all that changed. With
// any other word changed, such as its period, the two amounts may not be alike.
func (e edit) priceMove() *forayv1.PriceMove {
	changed := e.changedTerms()
	if len(e.before) != 1 || len(e.after) != 1 || len(changed) != 2 || len(e.before[0].read()) != len(e.after[0].read()) {
		return nil
	}
	old, now := changed[0].figure, changed[1].figure
	before, sureBefore := old.Float()
	after, sureAfter := now.Float()
	if changed[0].shape != shapePrice || old.Unit != now.Unit || !sureBefore || !sureAfter || before == after {
		return nil
	}
	return &forayv1.PriceMove{Before: before, After: after, Currency: value.StatedCode(now.Unit)}
}

// decisive matches the words that turn a statement round, or give or take a feature.
var decisive = anyWord(`✓|✗|not?|never|without|cannot|unlimited|free|paid|included|excluded|only|beta|` +
	`deprecated|discontinued|removed|required|optional|nicht|kein\pL*`)

func (e edit) kind() forayv1.PageChange_Kind {
	u := e.units()[0]
	changed := e.changedTerms()
	has := func(shape string) bool {
		return slices.ContainsFunc(changed, func(t term) bool { return t.shape == shape })
	}
	paired := len(e.before) > 0 && len(e.after) > 0
	namesPlan := u.opens.level == levelHeading && u.inPlan ||
		u.isOpener() && u.role == Pricing && (u.opens.level == levelColumn || !paired && has(shapePrice))
	switch {
	case namesPlan && (!paired || !has(shapePrice)):
		return forayv1.PageChange_KIND_PLAN
	case has(shapePrice), paired && isPriceLine(u.text):
		return forayv1.PageChange_KIND_PRICE
	case u.role == Releases && len(e.before) == 0:
		return forayv1.PageChange_KIND_RELEASE
	case u.role == Releases && len(e.after) == 0: // mostly an old note that has left the page
		return forayv1.PageChange_KIND_WORDING
	case has(shapeFigure):
		return forayv1.PageChange_KIND_FIGURE
	case has(shapeDate):
		return forayv1.PageChange_KIND_DATE
	case u.isCell, u.opens.level == levelRow, u.inPlan && isFragment(u.text), paired && len(prices(u.text)) > 0,
		!paired && !u.isOpener() && isFragment(u.text) && u.role != Terms,
		slices.ContainsFunc(changed, func(t term) bool { return decisive.MatchString(t.spelling) }):
		return forayv1.PageChange_KIND_FEATURE
	}
	return forayv1.PageChange_KIND_WORDING
}
