package markup

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// markVariants gives a view to the children of parent that the switch shows in turn.
func (s *billingSwitch) markVariants(parent *node) {
	for c := range parent.elements() {
		switch {
		case c.narrowOnly, c.view != nil, c.size == 0:
		case c.hidden:
			s.markHidden(c)
		case len(s.labels) == 2 && c.has(hasDigit):
			s.markMirrored(c)
		}
	}
}

func (s *billingSwitch) markHidden(n *node) {
	period := periodOfName(n)
	if period == 0 && n.traits.any(namedOld) {
		return
	}
	twin := priceTwin(n)
	if twin != nil && periodOfName(twin) == period {
		period = 0 // a name that both have, such as "per-month", does not tell them apart
	}
	if twin != nil && len(s.labels) > 0 {
		period = cmp.Or(period, s.periodOfTwin(n, twin))
	}
	other := counterpart(n, period)
	if other == nil && twin != nil && twin.view == nil && periodOfName(twin) == periodOfName(n) {
		other = twin
	}
	switch {
	case period != 0 && other != nil:
		s.show(n, period)
		s.show(other, period^bothPeriods)
		s.pairs = append(s.pairs, [2]*node{n, other})
	case period != 0 && len(s.labels) > 0 && (n.has(hasBlock) || n.mayHavePrice()):
		s.show(n, period)
	case len(s.labels) > 0 && (twin != nil || isAmongPrices(n)):
		n.view = &view{tab: true}
	}
}

// scriptedPrice stands for a figure that is not the one a visitor would see.
const scriptedPrice = " [set by a script] "

// dropStalePrices takes out the hidden figures, and reports that it has, if the switch promises a
// saving and yet every price is the same on both sides. A script then writes the real ones on a click.
func (s *billingSwitch) dropStalePrices() bool {
	var stale []*node
	for _, pair := range s.pairs {
		hidden, shown := firstFigure(pair[0]), firstFigure(pair[1])
		switch {
		case hidden == nil || shown == nil || amountOf(hidden) == 0:
		case amountOf(hidden) != amountOf(shown), pair[0].size > maxPriceBytes:
			return false
		case pair[0].closest(2, (*node).mayHavePrice) != nil:
			stale = append(stale, hidden)
		}
	}
	if !s.saves {
		return false
	}
	for _, n := range stale {
		n.leaveToScript()
	}
	return len(stale) > 0
}

// leaveToScript takes the first figure out of a text, if it still has one.
func (n *node) leaveToScript() {
	text := n.source.Data
	if at := digits.FindStringIndex(text); at != nil {
		n.source = &html.Node{Type: html.TextNode, Data: text[:at[0]] + scriptedPrice + text[at[1]:]}
	}
}

var digits = regexp.MustCompile(`\d+(?:[.,]\d+)*`)

// firstFigure returns the first text in n that has a digit and is not struck out, or nil.
func firstFigure(n *node) (figure *node) {
	n.walk(func(c *node) bool {
		if figure == nil && c.isText() && c.is(hasDigit) {
			figure = c
		}
		return figure == nil && !c.struck
	})
	return figure
}

// periodOfTwin returns the period of a hidden price that has no name, or 0 if that cannot be told.
func (s *billingSwitch) periodOfTwin(hidden, shown *node) contents {
	isThird := func(c *node) bool { return c != nil && c != shown && c != hidden && c.hidden && arePrices(c, shown) }
	hasThird := slices.ContainsFunc([]*node{hidden.before(), hidden.after(), shown.before(), shown.after()}, isThird)
	own, other := periodOfTerms(hidden), periodOfTerms(shown)
	switch {
	case s.further, hasThird, currencyOf(hidden) != currencyOf(shown), own != 0 && own == other:
		return 0
	case own != 0:
		return own
	case other != 0:
		return other ^ bothPeriods
	case s.chosen != 0:
		return s.chosen ^ bothPeriods
	}
	return 0
}

var billingTerms = regexp.MustCompile(`(?i)\b(?:billed|paid|charged) (monthly|yearly|annually)`)

// periodOfTerms returns the one period that a price says it is billed for, or 0.
func periodOfTerms(n *node) (period contents) {
	if n.size > maxCardBytes {
		return 0
	}
	for _, match := range billingTerms.FindAllStringSubmatch(n.text(), -1) {
		period |= periodOfOption(match[1], len(match[1]))
	}
	if period == bothPeriods {
		return 0
	}
	return period
}

// currencyOf returns the first sign or code of a currency in n.
func currencyOf(n *node) string {
	return strings.Trim(pricePattern.FindString(n.text()), "0123456789 ,-")
}

// markMirrored labels two prices that both show only because the script or the sheet that
// hides one was not read. Their names are the same but for the period, as price-monthly and price-yearly are.
func (s *billingSwitch) markMirrored(n *node) {
	next := n.after()
	if next == nil || next.isText() || next.hidden || next.view != nil || !next.has(hasDigit) || n.tag != next.tag {
		return
	}
	name, other := periodName(n), periodName(next)
	if name == "" || other == "" || anyPeriod.ReplaceAllString(name, "") != anyPeriod.ReplaceAllString(other, "") {
		return
	}
	// Cells with such names are two columns.
	if n.is(hasCell) || n.parent.across && n.block {
		return
	}
	period := periodOfName(n)
	if period == 0 || periodOfName(next) != period^bothPeriods {
		return
	}
	// One price may be shown both by the month and by the year.
	amounts := map[contents]float64{period: amountOf(n), period ^ bothPeriods: amountOf(next)}
	if math.Abs(amounts[hasYearly]/12-amounts[hasMonthly]) >= 0.5 {
		s.show(n, period)
		s.show(next, period^bothPeriods)
	}
}

var anyPeriod = regexp.MustCompile(`(?i)!|monthly|yearly|annual(?:ly)?`)

// periodName returns the condition or the first class of n that names a period, or "".
func periodName(n *node) string {
	namesPeriod := func(name string) bool { return traitsOf(name).any(namedMonthly | namedYearly) }
	if condition := cmp.Or(n.attr("x-show"), n.attr("v-show")); namesPeriod(condition) {
		return condition
	}
	if i := slices.IndexFunc(n.classes.names, namesPeriod); i >= 0 {
		return n.classes.names[i]
	}
	return ""
}

func (s *billingSwitch) show(n *node, period contents) {
	n.view = &view{label: s.labels[period], tab: true, period: period}
}

// counterpart returns the visible sibling that stands for the other period, or nil.
func counterpart(hidden *node, period contents) *node {
	var unnamed *node
	for _, step := range []func(*node) *node{(*node).before, (*node).after} {
		for c, distance := step(hidden), 0; c != nil && distance < 4; c, distance = step(c), distance+1 {
			if c.isText() || c.hidden || c.view != nil {
				continue
			}
			named := periodOfName(c)
			if named == period^bothPeriods {
				return c
			}
			if named == 0 && distance == 0 && unnamed == nil && arePrices(hidden, c) {
				unnamed = c
			}
		}
	}
	return unnamed
}

// priceTwin returns the visible price beside a hidden one that is like it, or nil.
func priceTwin(hidden *node) *node {
	for _, c := range []*node{hidden.before(), hidden.after()} {
		if c != nil && !c.hidden && arePrices(hidden, c) {
			return c
		}
	}
	return nil
}

// isAmongPrices reports whether a hidden price is in a row of prices, of which one shows.
func isAmongPrices(hidden *node) bool {
	for _, step := range []func(*node) *node{(*node).before, (*node).after} {
		c := step(hidden)
		for distance := 0; c != nil && c.hidden && distance < 4; distance++ {
			c = step(c)
		}
		if c != nil && !c.hidden && (arePrices(hidden, c) || c.tag == hidden.tag && c.isPrice() && hidden.isPrice()) {
			return true
		}
	}
	return false
}

// arePrices reports whether two elements are alike, and each has a price or the figure of one.
func arePrices(hidden, shown *node) bool {
	alike := hidden.resembles(shown) || hidden.tag == shown.tag && shown.classes == noClasses
	isFigure := !hidden.block && hidden.parent.has(hasCurrency)
	priced := isFigure || hidden.has(hasCurrency) && shown.has(hasCurrency)
	return alike && priced && hidden.has(hasDigit) && shown.has(hasDigit) && hidden.struck == shown.struck
}

// splitByAttributes reads a price such as <b data-monthly="30" data-yearly="24">30</b>,
// which a script rewrites, as if the page held an element for each period.
func (s *billingSwitch) splitByAttributes(n *node) {
	if len(s.labels) == 0 || n.size == 0 || n.size > maxCardBytes || n.is(hasControl) {
		return
	}
	values := valuesByPeriod(n)
	for _, period := range []contents{hasMonthly, hasYearly} {
		shown, other := values[period], values[period^bothPeriods]
		if shown == "" || other == "" || shown == other {
			continue
		}
		// The attributes may be on the card, and the figure somewhere within it.
		target := n.find(func(c *node) bool { return c.isText() && showsValue(c, shown, c.parent == n) })
		if target == nil {
			continue
		}
		box := wrapSiblings(target, target)
		box.block = false
		box.own = 0
		visible := newSpan(box, target.source.Data)
		hidden := newSpan(box, strings.Replace(target.source.Data, shown, other, 1))
		hidden.hidden = true
		s.show(visible, period)
		s.show(hidden, period^bothPeriods)
		box.adopt(visible, hidden)
		return
	}
}

// showsValue reports whether a text is a value, with no other figure. Unless the
// value is that of the text's own element, it must be a price.
func showsValue(text *node, value string, isOwn bool) bool {
	before, after, found := strings.Cut(text.source.Data, value)
	if !found || text.parent.view != nil && text.parent.source.Data == "" {
		return false
	}
	isPriced := text.closest(2, (*node).isPrice) != nil
	return (isOwn || isPriced) && !strings.ContainsFunc(before+after, unicode.IsDigit)
}

// choice matches an expression such as "annual ? 16 : 20". Its groups are the condition and the two values.
var choice = regexp.MustCompile(`^([^?]+)\? *['"]?([^'"?:]+?)['"]? *: *['"]?([^'"?:]+?)['"]?$`)

// valuesByPeriod returns the texts that an element's attributes give it for each period.
func valuesByPeriod(n *node) (values map[contents]string) {
	for _, a := range n.source.Attr {
		if len(a.Val) > maxPriceBytes || a.Key != "x-text" && !strings.HasPrefix(a.Key, "data-") {
			continue
		}
		if a.Key == "x-text" {
			if match := choice.FindStringSubmatch(a.Val); match != nil {
				period := periodOfTraits(periodTraits(strings.TrimSpace(match[1])))
				return map[contents]string{period: match[2], period ^ bothPeriods: match[3]}
			}
			continue
		}
		period := periodOfTraits(traitsOf(a.Key))
		if period == 0 {
			continue
		}
		if values == nil {
			values = map[contents]string{}
		}
		// Of several, such as a price and its id, the first is taken.
		values[period] = cmp.Or(values[period], strings.TrimSpace(a.Val))
	}
	return values
}
