package web

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// track is the values of a cell, or of one field of its table, over a study's runs.
type track struct {
	// Column is empty for the cell itself.
	Column string
	// Spans has the oldest first.
	Spans []*span
	// next is the index of the entry that would follow without a gap.
	next int
}

// shown is a value as a study's pages show it.
type shown struct {
	Value string
	// Marks are the keys of what must be seen beside the value, such as "stale". One that is supported has none.
	Marks []string
	// Href opens its evidence, unless its run is deleted. Field ends the id of its field there, if it is a table's.
	Href, Field string
}

// shownOf spells a finding as the matrix does.
func shownOf(f *forayv1.Finding) shown {
	cell := render.NewCell(f)
	marks := slices.DeleteFunc(strings.Fields(cell.Keys()), func(key string) bool { return key == "supported" })
	return shown{Value: cell.Value, Marks: marks}
}

// span is some runs in a row that had the same value with the same marks. It opens onto the latest that is kept.
type span struct {
	shown
	From, To *timestamppb.Timestamp
	Runs     int
	// Changed says that its first run reported the cell as changed.
	Changed bool
	// Finding is that of its latest run.
	Finding *forayv1.Finding

	quantity *value.Quantity
	// afterGap says that the run before did not have the track's row.
	afterGap bool
}

// Is reports whether the span has a mark.
func (s *span) Is(mark string) bool { return slices.Contains(s.Marks, mark) }

// Source is the address that the value came from, which outlives its run.
func (s *span) Source() string {
	if len(s.Finding.GetEvidence()) == 0 {
		return ""
	}
	return s.Finding.Evidence[0].Url
}

// continues reports whether s has nothing new to say after last. An amount may be worded anew.
func (s *span) continues(last *span) bool {
	if s.afterGap || s.Changed || !slices.Equal(s.Marks, last.Marks) {
		return false
	}
	if s.quantity == nil || last.quantity == nil {
		return s.quantity == last.quantity && s.Value == last.Value
	}
	return s.quantity.Amount == last.quantity.Amount && unitOf(s) == unitOf(last) &&
		!value.ExtentsDiffer(last.Finding, s.Finding) && (s.Field == "" || s.Value == last.Value)
}

// add takes in the value of the entry with an index.
func (t *track) add(index int, s *span) {
	s.afterGap = index != t.next
	t.next = index + 1
	if len(t.Spans) == 0 || !s.continues(t.Latest()) {
		t.Spans = append(t.Spans, s)
		return
	}
	last := t.Latest()
	last.To = s.To
	last.Runs++
	last.Finding = s.Finding
	if s.Href != "" {
		last.shown = s.shown
	}
}

// Latest is the newest span.
func (t *track) Latest() *span { return t.Spans[len(t.Spans)-1] }

// Varies reports whether the track has had more than one value, whatever the marks.
func (t *track) Varies() bool {
	return slices.ContainsFunc(t.Spans, func(s *span) bool { return s.Value != t.Spans[0].Value })
}

// rowTracks is one row of a cell's table, such as a plan, with a track for each of its fields.
type rowTracks struct {
	Name   string
	Fields []*track
	// Gone says that the cell's latest table does not have the row.
	Gone bool

	key string
}

// Steady lists the fields that have only ever had one value.
func (r *rowTracks) Steady() []*track {
	return slices.DeleteFunc(slices.Clone(r.Fields), (*track).Varies)
}

// cellTracks is a cell's history laid out.
type cellTracks struct {
	*forayv1.CellHistory
	// Whole has the names of the rows, if the cell is a table.
	Whole *track
	Rows  []*rowTracks
}

// tracksOf lays out a history. kept says which runs can still be opened.
func tracksOf(h *forayv1.CellHistory, kept func(run string) bool) cellTracks {
	c := cellTracks{CellHistory: h, Whole: &track{}}
	for i, e := range h.Entries {
		f := e.Finding
		s := span{shown: shownOf(f), From: e.Time, To: e.Time, Runs: 1, Finding: f}
		if kept(e.RunId) {
			s.Href = cellPath(e.RunId, h.Subject, h.Aspect)
		}
		// The typed value of an excerpt, or of answers that conflict, is not the cell's answer.
		if !s.Is("excerpt") && !s.Is("conflicting") && !s.Is("not_found") {
			s.quantity = quantityOf(f.GetTypedValue(), h.Aspect)
		}
		if table := f.GetTypedValue().GetTable(); len(table.GetRows()) > 0 {
			c.addTable(i, table, s)
		}
		s.Changed = e.Changed
		c.Whole.add(i, &s)
	}
	c.Whole.chartExcerpts(h.Aspect)
	for _, row := range c.Rows {
		row.Fields = slices.DeleteFunc(row.Fields, func(t *track) bool { return !t.Varies() && t.Latest().Value == "" })
	}
	return c
}

// addTable adds each field of an entry's table to its track. cell is the entry's span.
func (c *cellTracks) addTable(index int, table *forayv1.TypedValue_Table, cell span) {
	columns := table.Columns
	if value.IsPlans(table) { // the columns after this only repeat parts of the prices
		columns = columns[:slices.Index(columns, value.PlanTerms)+1]
	}
	for _, row := range c.Rows {
		row.Gone = true
	}
	for i, row := range table.Rows {
		if len(row.Cells) == 0 {
			continue
		}
		tracks := c.row(row.Cells[0].GetValue())
		for j := 1; j < min(len(columns), len(row.Cells)); j++ {
			field := row.Cells[j]
			s := cell
			s.Value = display.Line(field.GetValue())
			s.Field = fmt.Sprintf("-%d-%d", i+1, j+1)
			s.quantity = quantityOf(field.GetTypedValue(), columns[j])
			// These two are said of the table if they hold of any of its fields.
			s.Marks = slices.DeleteFunc(slices.Clone(s.Marks), func(m string) bool { return m == "partial" || m == "derived" })
			if field.GetFormula() != "" {
				s.Marks = append(s.Marks, "derived")
			}
			tracks.field(columns[j]).add(index, &s)
		}
	}
}

// row returns the tracks of the next row of a name, since a table may have several.
func (c *cellTracks) row(name string) *rowTracks {
	name = display.Line(name)
	key := strings.ToLower(name)
	i := slices.IndexFunc(c.Rows, func(r *rowTracks) bool { return r.Gone && r.key == key })
	if i < 0 {
		i = len(c.Rows)
		c.Rows = append(c.Rows, &rowTracks{key: key})
	}
	c.Rows[i].Name = name
	c.Rows[i].Gone = false
	return c.Rows[i]
}

func (r *rowTracks) field(name string) *track {
	column := value.ColumnLabel(name)
	i := slices.IndexFunc(r.Fields, func(t *track) bool { return t.Column == column })
	if i < 0 {
		i = len(r.Fields)
		r.Fields = append(r.Fields, &track{Column: column})
	}
	return r.Fields[i]
}

// chartExcerpts charts, as unjudged, a passage in which nothing but its one price has ever changed.
func (t *track) chartExcerpts(question string) {
	if len(t.Spans) < 2 {
		return
	}
	var quantities []*value.Quantity
	for _, s := range t.Spans {
		text := s.Finding.GetValue()
		first := t.Spans[0].Finding.GetValue()
		price := value.Parse(&forayv1.Aspect{Type: forayv1.AspectType_ASPECT_TYPE_PRICE}, text)
		if !s.Is("excerpt") || price == nil || text != first && changes.TextPriceMove(first, text) == nil {
			return
		}
		quantities = append(quantities, quantityOf(price, question))
	}
	for i, s := range t.Spans {
		s.quantity = quantities[i]
	}
}

func quantityOf(v *forayv1.TypedValue, question string) *value.Quantity {
	q := value.Show(v).Quantity
	if q == nil {
		return nil
	}
	return q.Under(question)
}
