package pagediff

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/sentence"
	"github.com/foray/foray/internal/text/tidy"
)

// level is what a step of a place stands for.
type level byte

const (
	levelHeading level = 'h'
	levelTab     level = 't'
	levelLeadIn  level = 'i'
	// levelLabel is the line above a bare value, which says what it is of.
	levelLabel  level = 'l'
	levelGroup  level = 'g'
	levelRow    level = 'r'
	levelColumn level = 'c'
)

// step is one name in a place.
type step struct {
	level level
	name  string
	// key identifies it in both readings, even if it was renamed.
	key string
}

func newStep(l level, name string) step {
	return step{level: l, name: name, key: string(l) + tidy.Fold(name)}
}

// unit is the smallest stretch of a page that is compared.
type unit struct {
	text string
	// place is outermost first.
	place []step
	// opens is set for a heading, a row's name and a column's: it is the step that they give to other units.
	opens step
	// block is all of the paragraph that holds it.
	block string
	// inPlan says that it is in a card, or under a heading with a price of its own. A plan's name is in the plan.
	inPlan bool
	isCell bool

	index, count   int
	previous, next *unit
	// nextHeading is the first heading after it, or nil.
	nextHeading *unit
	role        Role
	readAt      time.Time
	// terms is filled on demand, since most units cancel out without it.
	terms []term
}

func (u *unit) isOpener() bool { return u.opens.key != "" }

func (u *unit) placeKey() string {
	var key strings.Builder
	for _, s := range u.place {
		key.WriteString(s.key + "\x00")
	}
	return key.String()
}

func (u *unit) exactKey() string { return u.placeKey() + u.text }

// innermost returns the name of the last step at a level, or "".
func (u *unit) innermost(l level) string {
	for _, s := range slices.Backward(u.place) {
		if s.level == l {
			return s.name
		}
	}
	return ""
}

// maxFragmentWords is the most words of a line that is a label or an item, and no prose.
const maxFragmentWords = 10

func isFragment(text string) bool {
	return len(strings.Fields(text)) <= maxFragmentWords && !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "。")
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

func prices(text string) []value.Figure {
	if !hasDigit(text) {
		return nil
	}
	return slices.DeleteFunc(value.Figures(text), func(f value.Figure) bool { return !value.IsCurrency(f.Unit) })
}

func isPriceLine(text string) bool { return isFragment(text) && len(prices(text)) > 0 }

// cutter cuts a page into units.
type cutter struct {
	page  *page.Page
	units []*unit
	// headers holds the texts of the tables' headers, and opened the tables whose columns have units.
	headers map[string]bool
	opened  map[int]bool
	// label is the latest line that could say what a bare value is of.
	label string
	// pricedCard is the card whose own price has been passed.
	pricedCard string
}

func unitsOf(r Reading, role Role) []*unit {
	c := cutter{page: r.Page, headers: map[string]bool{"": true}, opened: map[int]bool{}}
	for _, t := range r.Page.Tables {
		for _, name := range slices.Concat(t.Columns...) {
			c.headers[name] = true
		}
	}
	for i, section := range r.Page.Sections() {
		c.addBlock(r.Page.Blocks[i], section)
	}
	markPlans(c.units)
	var heading *unit
	for i, u := range slices.Backward(c.units) {
		u.index = i
		u.count = len(c.units)
		u.role = role
		u.readAt = r.At
		u.nextHeading = heading
		if u.opens.level == levelHeading {
			heading = u
		}
		if i > 0 {
			u.previous = c.units[i-1]
			u.previous.next = u
		}
	}
	return c.units
}

func (c *cutter) addBlock(b page.Block, section []string) {
	opens := len(section) > 0 && section[len(section)-1] == b.Text && (b.Level > 0 || b.Text == b.Card)
	if opens {
		section = section[:len(section)-1]
	}
	var place []step
	for _, name := range section {
		place = append(place, newStep(levelHeading, name))
	}
	for _, name := range b.Tabs {
		place = append(place, newStep(levelTab, name))
	}
	switch {
	case opens:
		c.label = ""
		c.add(b, &unit{text: b.Text, place: place, opens: newStep(levelHeading, b.Text)})
	case b.Row != nil && b.Row.Table < len(c.page.Tables):
		c.addRow(b, place)
	case !c.isHeader(b.Text):
		c.addText(b, place)
	}
}

func (c *cutter) add(b page.Block, u *unit) {
	u.text = cut.OneLine(u.text)
	u.block = b.Text
	u.inPlan = b.Card != ""
	c.units = append(c.units, u)
}

func (c *cutter) isHeader(text string) bool {
	cells := strings.Split(text, "\t")
	return len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return !c.headers[cell] })
}

var (
	// bareValue matches a line that means nothing without the one above it.
	bareValue = regexp.MustCompile(`(?i)^(?:[✓✗—–-]|yes|no|unlimited|(?:not )?included|[\d.,]+ ?(?:[kmgt]b?|%|\+)?)$`)
	badge     = regexp.MustCompile(`(?i)^(?:most popular|popular|recommended|best value|new|from|starting at)$`)
)

func (c *cutter) addText(b page.Block, place []step) {
	if b.LeadIn != "" {
		place = with(place, newStep(levelLeadIn, b.LeadIn))
	}
	isPrice := isPriceLine(b.Text) && prices(b.Text)[0].Start == 0
	switch {
	case isPrice && b.Card != c.pricedCard:
		c.pricedCard = b.Card
	case c.label != "" && (isPrice || bareValue.MatchString(b.Text)):
		place = with(place, newStep(levelLabel, c.label))
	case !isFragment(b.Text):
		c.label = ""
	case !hasDigit(b.Text) && !badge.MatchString(b.Text):
		c.label = b.Text
	}
	for _, text := range sentence.Split(b.Text) {
		c.add(b, &unit{text: tidy.Cells(text), place: place})
	}
}

func (c *cutter) addRow(b page.Block, place []step) {
	c.label = ""
	cells := c.page.Cells(b.Row)
	labels := 0
	for labels < len(cells) && slices.Contains(b.Row.Path, cells[labels].Text) && labels < len(b.Row.Path) {
		labels++
	}
	column := func(i int) step { return newStep(levelColumn, strings.Join(cells[i].Column, " ")) }
	if !c.opened[b.Row.Table] {
		c.opened[b.Row.Table] = true
		for i := range cells {
			if s := column(i); s.name != "" {
				c.add(b, &unit{text: s.name, place: place, opens: s})
			}
		}
	}
	path := b.Row.Path
	if labels == 0 && len(cells) > 1 && len(cells[1].Column) > 0 && len(words(cells[0].Text)) > 0 {
		// The first cell has the row's name and more, such as a description.
		labels = 1
		path = []string{cells[0].Text}
	}
	if labels == 0 {
		c.add(b, &unit{text: strings.Join(b.Row.Cells, " | "), place: place, isCell: true})
		return
	}
	groups := len(path) - labels
	for _, name := range path[:groups] {
		place = with(place, newStep(levelGroup, name))
	}
	row := newStep(levelRow, strings.Join(path[groups:], " · "))
	c.add(b, &unit{text: row.name, place: place, opens: row})
	for i := labels; i < len(cells); i++ {
		s := column(i)
		if s.name == "" {
			s.key += strings.Repeat("|", i) // a column without a header goes by its position
		}
		if cells[i].Text != "" {
			c.add(b, &unit{text: cells[i].Text, place: with(place, row, s), isCell: true})
		}
	}
}

// with leaves place as it is, since units share it.
func with(place []step, more ...step) []step { return append(slices.Clip(place), more...) }

// markPlans marks what is under a heading that has a price among its first lines, as a plan without a card does.
func markPlans(units []*unit) {
	const firstLines = 3
	for i, heading := range units {
		if heading.opens.level != levelHeading || len(heading.place) == 0 || !isFragment(heading.text) {
			continue
		}
		end := i + 1
		for end < len(units) && !units[end].isOpener() {
			end++
		}
		if slices.ContainsFunc(units[i:min(end, i+1+firstLines)], func(u *unit) bool { return isPriceLine(u.text) }) {
			for _, u := range units[i:end] {
				u.inPlan = true
			}
		}
	}
}
