package render

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
)

const (
	// chartEnds is how many bars a long chart keeps at each end.
	chartEnds = 8
	// maxGroups is how many charts one aspect or column may have.
	maxGroups = 6
	// maxUnitsNamed is how many differing units are enough to say why values have no chart.
	maxUnitsNamed = 3
)

// chart compares the numbers or prices of one aspect, or of one column of a table, that are in like units.
// It has no bars when no two are, and Detail then says so.
type chart struct {
	Title, Detail string
	Bars          []bar
	// Omitted names the values that no chart of the title has.
	Omitted string

	// plain counts the amounts that are not zero and have no condition.
	plain int
}

type bar struct {
	// Name says whose value it is. Anchor is its cell's, and Field is set if it is a table's.
	Name, Anchor    string
	Field           *part
	Value, X, Width string
	// Note gives the value as it was stated if it was converted, and the terms of a plan's price.
	Note  string
	Marks []tag
	// Skipped stands for the bars left out before this one.
	Skipped string

	// length is its share of the chart's width.
	length float64
	// conditional says that its amount holds only as its note says, so it has no rank and is not in the median.
	conditional bool
}

type point struct {
	bar
	*value.Quantity
}

// charts draws each aspect, and each column of a table, that has at least two numbers or prices.
func (r *report) charts() (out []chart) {
	for col, aspect := range r.Matrix.Aspects {
		out = append(out, r.drawGroups(aspect, r.Matrix.series(col))...)
	}
	for _, t := range r.Tables {
		for _, column := range t.Columns {
			out = append(out, r.drawGroups(t.Title+" · "+column.Label, t.series(column.name))...)
		}
	}
	if r.Sections != nil { // beside prose, a chart reads as a comparison, and the tables have these values too
		out = slices.DeleteFunc(out, func(c chart) bool { return c.plain < 2 })
	}
	return out
}

func chartMarks(c *cell) []tag {
	return slices.DeleteFunc(slices.Clone(c.Tags), func(t tag) bool { return t.Key == "supported" || t.Key == "changed" })
}

// series is what one column has to chart.
type series struct {
	points []point
	// worded names the rows whose answer is not one amount.
	worded []string
	rows   int
}

// add counts a row, which has no answer if text is empty.
func (s *series) add(b bar, text string, q *value.Quantity, qualified bool) {
	s.rows++
	if qualified {
		b.Note = display.Join(" · ", text, b.Note)
		b.conditional = true
	}
	if q != nil {
		s.points = append(s.points, point{b, q})
	} else if text != "" {
		s.worded = append(s.worded, b.Name)
	}
}

func (m *matrix) series(col int) (s series) {
	for _, row := range m.Rows {
		c := row.Cells[col]
		b := bar{Name: c.Subject, Anchor: c.Anchor, Marks: chartMarks(c)}
		s.add(b, c.Value, c.typed.Quantity.Under(m.Aspects[col]), c.qualified)
	}
	return s
}

func (t table) series(column string) (s series) {
	for _, c := range t.Cells {
		for _, row := range c.Records {
			p := cmp.Or(row.field(column), &part{})
			b := bar{Name: c.Subject + " · " + row.name(), Field: p, Marks: chartMarks(c)}
			// That another field of the table was worked out says nothing of this one.
			b.Marks = slices.DeleteFunc(b.Marks, func(t tag) bool { return t.Key == "derived" && p.Formula == "" })
			if terms := row.field(value.PlanTerms); t.plans && terms != nil {
				b.Note = terms.Value
				b.conditional = terms.Value != ""
			}
			s.add(b, p.Value, p.typed.Quantity.Under(column), p.qualified)
		}
	}
	return s
}

func quantityOf(p point) *value.Quantity { return p.Quantity }

func (r *report) drawGroups(title string, s series) (charts []chart) {
	if len(s.points) < 2 {
		return nil
	}
	groups := value.GroupByScale(s.points, quantityOf)
	for len(groups) > 0 && len(groups[0]) > 1 && len(charts) < maxGroups {
		charts = append(charts, r.draw(title, groups[0], s.rows))
		groups = groups[1:]
	}
	unit := func(p point) string { return cmp.Or(display.Line(p.Plural), "–") }
	left := slices.Concat(groups...)
	named := left[:min(len(left), maxUnitsNamed)]
	if charts == nil {
		return []chart{{Title: title, Detail: r.labels.pair("units_differ", strings.Join(each(named, unit), "; "))}}
	}
	otherUnits := each(left, func(p point) string { return p.Name + " (" + unit(p) + ")" })
	charts[len(charts)-1].Omitted = display.Join(". ",
		r.labels.pair("other_units", r.someOf(otherUnits)), r.labels.pair("no_amount", r.someOf(s.worded)))
	return charts
}

// someOf lists the first few names, and counts the others.
func (r *report) someOf(names []string) string {
	if more := len(names) - maxUnitsNamed; more > 0 {
		names = append(names[:maxUnitsNamed:maxUnitsNamed], r.labels.format("more", r.labels.count(more)))
	}
	return strings.Join(names, "; ")
}

// convert puts a group in its commonest unit, and returns that. A converted value is rounded, and noted as stated.
func (r *report) convert(points []point) string {
	target := value.Commonest(points, quantityOf)
	for i, p := range points {
		if p.Size == target.Size || p.Amount == 0 {
			continue
		}
		stated := display.Join(" ", r.labels.number(p.Amount, 0), display.Line(p.Unit))
		points[i].Note = display.Join(" · ", stated, p.Note)
		points[i].Quantity = &value.Quantity{Amount: p.In(target), Money: p.Money}
	}
	return display.Line(target.Plural)
}

func (r *report) draw(title string, points []point, total int) chart {
	l := r.labels
	n := len(points)
	unit := r.convert(points)
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(b.Amount, a.Amount) })
	low, high := min(0, points[n-1].Amount), max(0, points[0].Amount)
	plain := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return p.conditional })
	points = slices.Concat(plain, slices.DeleteFunc(points, func(p point) bool { return !p.conditional }))
	decimals := 0
	if slices.ContainsFunc(points, func(p point) bool { return p.Money && p.Amount != math.Trunc(p.Amount) }) {
		decimals = 2
	}
	median := ""
	if n := len(plain); n > 1 {
		median = l.number(plain[(n-1)/2].Amount/2+plain[n/2].Amount/2, decimals)
	}
	charted := l.format("of", l.count(n), l.count(total))
	medianLabel := "median"
	if len(plain) < len(points) {
		medianLabel = "median_plain"
	}
	detail := display.Join(" · ", unit, l.pair(medianLabel, median), l.pair("charted", charted))
	c := chart{Title: title, Detail: detail}
	for _, p := range plain {
		if p.Amount != 0 {
			c.plain++
		}
	}

	span := cmp.Or(high-low, 1)
	skipped := n - 2*chartEnds
	if skipped > chartEnds/2 {
		points = slices.Concat(points[:chartEnds], points[n-chartEnds:])
	}
	for i, p := range points {
		b := p.bar
		b.Value = l.number(p.Amount, decimals)
		b.X = percentage((min(0, p.Amount) - low) / span)
		b.length = math.Abs(p.Amount) / span
		b.Width = percentage(b.length)
		if b.conditional {
			b.Marks = append(slices.Clip(b.Marks), r.tag("conditional"))
		}
		if len(points) < n && i == chartEnds {
			b.Skipped = l.format("more", l.count(skipped))
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}
