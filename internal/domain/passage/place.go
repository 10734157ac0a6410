package passage

import (
	"slices"
	"strings"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The most characters of a context's headings, of its header, and of all of it.
const (
	maxContextPart = 400
	maxContext     = 1600
)

// Context returns what explains a passage, for a reader: its headings and tabs,
// then a line for its table's header, and for its list's lead-in and each footnote if it does not hold them.
func (p Passage) Context() string {
	path := slices.Concat(p.Headings, p.Tabs)
	lines := []string{
		shorten(strings.Join(path, " > "), maxContextPart),
		shorten(p.Header, maxContextPart),
	}
	for _, other := range append([]string{p.LeadIn}, p.Notes...) {
		if !strings.Contains(p.Text, other) && !slices.Contains(p.Headings, other) {
			lines = append(lines, other)
		}
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	return shorten(strings.Join(lines, "\n"), maxContext)
}

// Place returns where a passage stands on its page, with each text passed through mask.
func (p Passage) Place(mask func(string) string) *forayv1.Place {
	masked := func(texts []string) (out []string) {
		for _, text := range texts {
			out = append(out, mask(text))
		}
		return out
	}
	place := &forayv1.Place{
		Section: masked(p.Headings), Card: mask(p.Card), Tabs: masked(p.Tabs), LeadIn: mask(p.LeadIn),
		Hidden: p.Hidden, Control: mask(p.Control), Embedded: p.Embedded, Notes: masked(p.Notes),
	}
	for _, row := range p.Rows {
		place.Rows = append(place.Rows, &forayv1.Place_Row{Path: masked(row.Path), Cells: masked(row.Cells)})
	}
	if len(p.Rows) > 0 {
		for _, column := range p.Page.Tables[p.Rows[0].Table].Columns {
			place.Columns = append(place.Columns, &forayv1.Place_Column{Path: masked(column)})
		}
	}
	return place
}
