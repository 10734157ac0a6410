package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// defaultQuotes is how many quotes are shown at first if a study has no max_quotes.
const defaultQuotes = 3

// part is one statement of an answer, or one field of a table, with its own quotes.
type part struct {
	// Label names the column of a field.
	Label, Value, Formula string
	Quotes                folded[*quote]
	// Open says that its quotes are shown at first.
	Open bool

	cell *cell
	// suffix follows the anchor of its cell.
	suffix, column string
	typed          value.Display
	// qualified is as in a cell.
	qualified bool
}

// Href leads to the part on the web page. It is empty in a file.
func (p *part) Href() string {
	if p.cell.Href == "" {
		return ""
	}
	return p.cell.Href + "#" + p.Anchor()
}

// Anchor is made by code, so it is safe as an element's id.
func (p *part) Anchor() string { return p.cell.Anchor + p.suffix }

func (p *part) quotes() []*quote { return slices.Concat(p.Quotes.First, p.Quotes.Rest) }

// record is a row of a table. It has only the fields that are filled, and the first names it.
type record struct{ Fields []*part }

func (r record) name() string { return r.Fields[0].Value }

func (r record) quotes() []*quote { return slices.Concat(each(r.Fields, (*part).quotes)...) }

// field returns nil if the row leaves a column open.
func (r record) field(column string) *part {
	i := slices.IndexFunc(r.Fields, func(p *part) bool { return p.column == column })
	if i < 0 {
		return nil
	}
	return r.Fields[i]
}

// refusal is an answer that failed a check.
type refusal struct {
	Value, Reason string
	Quotes        []*quote
}

// searched says where an answer was looked for.
type searched struct {
	Read, Unread []unreadPage
	// MoreRead counts the pages that Read leaves out.
	MoreRead, Words string
}

func (r *report) foldQuotes(quotes []*quote) folded[*quote] {
	if len(quotes) <= r.quotesShown {
		return folded[*quote]{First: quotes}
	}
	more := r.labels.pair("more_quotes", r.labels.count(len(quotes)-r.quotesShown))
	return folded[*quote]{quotes[:r.quotesShown], quotes[r.quotesShown:], more}
}

// addParts gives a cell's quotes to the parts or fields that cite them, and keeps the others in Loose.
func (r *report) addParts(c *cell) {
	f := c.finding
	switch table := f.GetTypedValue().GetTable(); {
	case len(table.GetRows()) > 0:
		r.addRecords(c, table)
	case len(f.GetParts()) > 1:
		shown := 0
		for i, p := range f.Parts {
			out := r.newPart(c, p, fmt.Sprintf("-%d", i+1))
			out.back(r.withFormula(out.Value, out.Formula))
			shown += len(out.Quotes.First)
			out.Open = shown <= r.quotesShown
			c.Parts = append(c.Parts, out)
		}
	}
	c.Loose = r.foldQuotes(slices.DeleteFunc(slices.Clone(c.Quotes), func(q *quote) bool { return q.backs != nil }))
}

// addRecords makes the names of a table's rows the cell's value. The rows have a section of their own.
func (r *report) addRecords(c *cell, table *forayv1.TypedValue_Table) {
	var lines []string
	for i, row := range table.Rows {
		var out record
		for j, p := range row.GetCells()[:min(len(row.GetCells()), len(table.Columns))] {
			if j > 0 && p.GetValue() == "" {
				continue
			}
			field := r.newPart(c, p, fmt.Sprintf("-%d-%d", i+1, j+1))
			field.column = table.Columns[j]
			field.Label = r.columnLabel(table, j)
			if value.BillingUnstated(table, j, p) {
				field.Value += " (" + r.labels["plans_billing_unstated"] + ")"
			}
			out.Fields = append(out.Fields, field)
			text := r.labels.format("pair", field.Label, r.withFormula(field.Value, field.Formula))
			if j > 0 {
				text = out.name() + " · " + text
			}
			field.back(text)
		}
		if out.Fields != nil {
			c.Records = append(c.Records, out)
			lines = append(lines, display.Line(value.FormatRow(table, row)))
		}
	}
	c.Value = strings.Join(each(c.Records, record.name), " · ")
	c.rows = strings.Join(lines, "; ")
}

// columnLabel translates the columns that foray itself names.
func (r *report) columnLabel(table *forayv1.TypedValue_Table, i int) string {
	if value.IsPlans(table) {
		return r.labels.planColumn(table.Columns[i])
	}
	return display.Line(table.Columns[i])
}

func (l labels) planColumn(name string) string {
	return l.get("plans_" + strings.ReplaceAll(strings.ToLower(name), " ", "_"))
}

func (r *report) newPart(c *cell, p *forayv1.Part, suffix string) *part {
	var quotes []*quote
	for _, i := range p.GetEvidence() {
		if i >= 0 && int(i) < len(c.Quotes) && !slices.Contains(quotes, c.Quotes[i]) {
			quotes = append(quotes, c.Quotes[i])
		}
	}
	return &part{
		Value: display.Line(p.GetValue()), Formula: display.Line(p.GetFormula()), Quotes: r.foldQuotes(quotes),
		cell: c, suffix: suffix, typed: value.Show(p.GetTypedValue()),
		qualified: value.Qualified(p.GetValue(), p.GetTypedValue(), c.Aspect+"\n"+p.GetFormula()),
	}
}

// back tells the part's quotes what they back.
func (p *part) back(statement string) {
	for _, q := range p.quotes() {
		q.backs = append(q.backs, statement)
	}
}

func (r *report) withFormula(text, formula string) string {
	if formula == "" {
		return text
	}
	return text + " (" + r.labels.pair("formula", formula) + ")"
}

// addMissing says what was refused, and where an answer was looked for.
func (r *report) addMissing(c *cell) {
	f := c.finding
	for _, refused := range f.GetRefused() {
		c.Refused = append(c.Refused, refusal{
			Value: display.Line(refused.GetValue()), Reason: display.Line(refused.GetReason()),
			Quotes: each(refused.GetEvidence(), r.newQuote),
		})
	}
	s := f.GetSearched()
	if s == nil {
		return
	}
	page := func(address string) (p unreadPage) {
		p.URL, p.Link = pageLink(address)
		return p
	}
	c.Searched = searched{
		Read: each(s.Read, page), Unread: each(s.Unread, page), Words: display.Join("; ", each(s.Words, display.Line)...),
	}
	if more := int(f.GetPagesRead()) - len(s.Read); more > 0 && len(s.Read) > 0 {
		c.Searched.MoreRead = r.labels.format("more", r.labels.count(more))
	}
}
