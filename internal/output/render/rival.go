package render

import (
	"slices"
	"strconv"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// rivalPage sets our own product beside one rival. A model writes the leads, and code the rest.
type rivalPage struct {
	Anchor, Heading string
	// Leads is empty if no model wrote them.
	Leads   []lead
	Prices  *grid
	Unknown []openQuestion
}

type lead struct {
	Heading  string
	Passages []passage
	// None stands in place of the passages if there are none.
	None string
}

func (r *report) addRivals(written map[string]*forayv1.BriefSection) {
	us := subject.Fold(r.run.GetStudy().GetUs())
	if r.Matrix == nil || us == "" {
		return
	}
	at := slices.IndexFunc(r.Matrix.Rows, func(row row) bool { return subject.Fold(row.Name) == us })
	answers := func(c *cell) bool { return brief.IsAnswer(c.finding) }
	if at < 0 || !slices.ContainsFunc(r.cells, answers) {
		return
	}
	ours := r.Matrix.Rows[at]
	for i, theirs := range r.Matrix.Rows {
		if i == at {
			continue
		}
		page := rivalPage{
			Anchor:  "r" + strconv.Itoa(len(r.Rivals)+1),
			Heading: r.labels.format("against", ours.Name, theirs.Name),
		}
		if s := written[theirs.Cells[0].finding.Subject]; s != nil {
			page.Leads = []lead{r.lead(s, brief.WeLead, ours.Name), r.lead(s, brief.TheyLead, theirs.Name)}
		}
		page.Prices = r.priceGap(ours, theirs)
		if len(r.Matrix.Rows) > 2 { // with one rival, the open questions are the same list
			page.Unknown = r.openCells([]row{ours, theirs})
		}
		if page.Leads != nil || page.Prices != nil || page.Unknown != nil {
			r.Rivals = append(r.Rivals, page)
		}
	}
}

func (r *report) lead(in *forayv1.BriefSection, paragraph int32, name string) lead {
	out := lead{Heading: r.labels.format("leads", name), None: r.labels["no_lead"]}
	if slices.Contains(in.Thinned, paragraph) {
		out.None = r.labels["lead_left_out"]
	}
	for _, s := range in.Sentences {
		if s.Paragraph == paragraph {
			out.Passages = append(out.Passages, r.passage(in, s))
		}
	}
	return out
}

// priceGap returns nil if the two have no price for the same question.
func (r *report) priceGap(ours, theirs row) *grid {
	findings := each(slices.Concat(ours.Cells, theirs.Cells), func(c *cell) *forayv1.Finding { return c.finding })
	gaps := brief.Gaps(findings, findings[0].Subject)
	if gaps == nil {
		return nil
	}
	// Two cheapest plans that are not alike say little beside a price that the study asked for.
	if slices.ContainsFunc(gaps, func(d *forayv1.Derived) bool { return d.Column == "" }) {
		gaps = slices.DeleteFunc(gaps, func(d *forayv1.Derived) bool { return d.Column != "" && d.Members == nil })
	}
	g := &grid{Columns: []string{ours.Name, theirs.Name, r.labels["difference"]}}
	for _, d := range gaps {
		row := gridRow{Name: r.derivedTitle(d)}
		for _, m := range slices.Concat(d.Members, d.Unlike) {
			p := passage{Text: display.Join(": ", display.Line(m.Row), display.Line(m.Value))}
			if c := r.cite(m.Citation); c != nil {
				p.Cites = []*citation{c}
			}
			row.Cells = append(row.Cells, []passage{p})
		}
		difference := r.whyUnlike(d)
		if d.Members != nil {
			difference = r.difference(d) + " · " + display.Line(d.Unit)
		}
		row.Cells = append(row.Cells, []passage{{Text: difference}})
		g.Rows = append(g.Rows, row)
	}
	return g
}

// whyUnlike says why two prices have no difference.
func (r *report) whyUnlike(d *forayv1.Derived) string {
	var names []string
	for _, m := range d.Unlike {
		if m.Conditional {
			names = append(names, m.Subject)
		}
	}
	if names == nil {
		return r.labels["unlike_prices"]
	}
	return r.labels.format("conditional_prices", r.names(names))
}
